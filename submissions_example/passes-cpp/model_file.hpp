// Saves and loads a network in the course's format: a JSON list of linear and tanh layers.
#pragma once

#include <fstream>
#include <stdexcept>

#include "network.hpp"

inline void save_network(const Network& network, const std::string& path) {
    std::ofstream file(path);
    for (const Layer& layer : network.layers) {
        file << (&layer == &network.layers.front() ? "[" : ",\n");
        file << R"({"type": "linear", "units": )" << layer.size() << R"(, "weights": [)";
        Numbers bias;
        for (const Unit& unit : layer) {
            Numbers weights;
            for (size_t i = 0; i + 1 < unit.size(); i++) weights.push_back(unit[i].value);
            file << (bias.empty() ? "[" : ", [") << join(weights, ", ") << "]";
            bias.push_back(unit.back().value);
        }
        file << R"(], "bias": [)" << join(bias, ", ") << "]}";
        if (&layer == &network.layers.back()) break;
        file << ",\n" << R"({"type": "tanh", "units": )" << layer.size() << "}";
    }
    if (!(file << "]" << std::endl)) throw std::runtime_error("Cannot write " + path);
}

inline Numbers numbers_after(const char* key, const std::string& entry) {
    const char* found = std::strstr(entry.c_str(), key);
    return found ? read_numbers(found + std::strlen(key)) : Numbers();
}

inline Network load_network(const std::string& path) {
    std::ifstream file(path);
    std::runtime_error invalid(path + " is not linear layers with tanh between them. Train again.");
    Network network;
    std::string entry;
    size_t count = 0;
    for (std::getline(file, entry, '{'); std::getline(file, entry, '{');) {  // no entry holds another
        if (++count % 2 == 0) {
            if (entry.find("tanh") == entry.npos) throw invalid;
            continue;
        }
        Numbers weights = numbers_after("\"weights\"", entry), bias = numbers_after("\"bias\"", entry);
        if (bias.empty() || weights.size() % bias.size() != 0) throw invalid;
        Layer& layer = network.layers.emplace_back(bias.size());
        size_t inputs = weights.size() / bias.size();
        for (size_t i = 0; i < weights.size(); i++) layer[i / inputs].push_back({weights[i]});
        for (size_t u = 0; u < bias.size(); u++) layer[u].push_back({bias[u]});
    }
    if (count % 2 == 0) throw invalid;
    return network;
}
