// Answers the grader: one request a line on stdin, one reply for each on stdout.
#pragma once

#include <iostream>
#include <optional>

#include "game.hpp"
#include "learner.hpp"

class Protocol {
public:
    explicit Protocol(const Network& network) : network(network) {}

    void serve() {
        for (std::string line; std::getline(std::cin, line);) {
            std::string reply = answer(line);
            std::cout << "@qgrade " << reply << std::endl;  // endl flushes
        }
    }

private:
    // How the learner is worked on the grader's chains. The rate falls, or the values would jitter forever.
    static constexpr size_t TRANSITIONS_PER_PRACTICE = 8, MOST_PRACTICES_A_LINE = 128;
    static constexpr double CHAIN_RATE = 0.01, PRACTICES_TO_HALVE = 100;

    Network network;
    std::optional<Learner> learner;
    int states = 0, practices = 0;

    std::string answer(const std::string& line) {
        if (line == std::string("hello 1 ") + game::NAME) return "ready";
        std::string request = line.substr(0, line.find(' '));
        Numbers n = read_numbers(line.c_str() + request.size());
        if (request == "act") return act(n);
        if (request == "new") return start_learner(n);
        if (request == "learn" && learner) return learn(n);
        if (request == "values" && learner) return values();
        return "unknown";
    }

    std::string act(const Numbers& n) const {
        Numbers moves;
        for (size_t i = 0; i + 4 <= n.size(); i += 4) {
            Numbers cart = {n[i], n[i + 1], n[i + 2], n[i + 3]};
            moves.push_back(game::MOVES[network.best_action(game::sense(cart))]);
        }
        return join(moves, " ");
    }

    std::string start_learner(const Numbers& n) {
        states = int(n.at(0));
        practices = 0;
        learner.emplace(states, int(n.at(1)), n.at(2));
        return "ready";
    }

    std::string learn(const Numbers& n) {
        for (size_t i = 0; i + 5 <= n.size(); i += 5) {
            Numbers state = one_hot(int(n[i])), next_state = one_hot(int(n[i + 3]));
            learner->remember({state, int(n[i + 1]), n[i + 2], next_state, n[i + 4] == 1});
        }
        for (size_t i = 0; i <= n.size() / 5 / TRANSITIONS_PER_PRACTICE && i < MOST_PRACTICES_A_LINE; i++) {
            learner->practise(CHAIN_RATE / (1 + practices++ / PRACTICES_TO_HALVE));
        }
        return "ready";
    }

    std::string values() const {
        Numbers all;
        for (int state = 0; state < states; state++) {
            for (double value : learner->network.predict(one_hot(state))) all.push_back(value);
        }
        return join(all, " ");
    }

    Numbers one_hot(int state) const {
        Numbers input(states);
        input.at(state) = 1;
        return input;
    }
};
