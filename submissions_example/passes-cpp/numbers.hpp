// Lists of numbers: making them at random, and reading and writing them as text.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

using Numbers = std::vector<double>;

// A random number that is at least 0 and less than 1.
inline double chance() { return std::rand() / (RAND_MAX + 1.0); }

// A random whole number from 0 to count - 1.
inline int random_index(int count) { return int(chance() * count); }

// For each limit, a random number from -limit to limit.
inline Numbers within(Numbers limits) {
    for (double& limit : limits) limit *= 2 * chance() - 1;
    return limits;
}

// The numbers at the start of the text, whatever spaces, commas or brackets stand between them.
inline Numbers read_numbers(const char* text) {
    Numbers numbers;
    for (char* end;; text = end) {
        text += std::strspn(text, ":[], \t\r\n");
        double number = std::strtod(text, &end);
        if (end == text) return numbers;
        numbers.push_back(number);
    }
}

inline std::string join(const Numbers& numbers, const char* separator) {
    std::string text;
    for (double number : numbers) {
        char digits[32];
        std::snprintf(digits, sizeof digits, "%.17g", number);
        text.append(text.empty() ? "" : separator).append(digits);
    }
    return text;
}
