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
    // The rate on the grader's small games. It falls, or the values would jitter forever.
    static constexpr double FIRST_RATE = 0.03, PRACTICES_TO_HALVE = 200;
    // On a chain, how much to remember and to practise is left to the program.
    static constexpr size_t CHAIN_MEMORY = 20000, PRACTICES_A_LINE = 16, TRANSITIONS_PER_EXTRA = 16;

    Network network;
    std::optional<Learner> learner;  // the same class that trains your model, on one of the grader's games
    size_t inputs = 0, practices = 0;
    bool has_experience = false;

    std::string answer(const std::string& line) {
        if (line == std::string("hello 1 ") + game::NAME) return "ready";
        std::string request = line.substr(0, line.find(' '));
        Numbers n = read_numbers(line.c_str() + request.size());
        if (request == "act") return act(n);
        if (request == "act-values") return act_values(n);
        if (request == "new" || request == "agent") return start_learner(n);
        if (!learner) return "unknown";
        if (request == "learn") return learn(n);
        if (request == "values") return values();
        if (request == "remember") return remember(n);
        if (request == "train") return practise(size_t(n.at(0)));
        if (request == "predict") return predict(n);
        if (request == "choose") return choose(n);
        return "unknown";
    }

    std::string act(const Numbers& n) const {
        Numbers moves;
        for (size_t i = 0; i + 4 <= n.size(); i += 4) {
            moves.push_back(game::MOVES[network.best_action(game::sense(part(n, i, 4)))]);
        }
        return join(moves, " ");
    }

    std::string act_values(const Numbers& n) const {
        Numbers all;
        for (size_t i = 0; i + 4 <= n.size(); i += 4) add(all, network.predict(game::sense(part(n, i, 4))));
        return join(all, " ");
    }

    std::string start_learner(const Numbers& n) {
        inputs = size_t(n.at(0));
        learner.emplace(int(inputs), int(n.at(1)), n.at(2), n.size() > 3 ? size_t(n[3]) : CHAIN_MEMORY);
        practices = 0;
        has_experience = false;
        return "ready";
    }

    std::string learn(const Numbers& n) {
        for (size_t i = 0; i + 5 <= n.size(); i += 5) {
            learner->remember({one_hot(n[i]), int(n[i + 1]), n[i + 2], one_hot(n[i + 3]), n[i + 4] == 1});
            has_experience = true;
        }
        return practise(PRACTICES_A_LINE + n.size() / 5 / TRANSITIONS_PER_EXTRA);
    }

    std::string values() const {
        Numbers all;
        for (size_t state = 0; state < inputs; state++) add(all, learner->network.predict(one_hot(state)));
        return join(all, " ");
    }

    std::string remember(const Numbers& n) {
        for (size_t i = 0, width = 2 * inputs + 3; i + width <= n.size(); i += width) {
            Numbers state = part(n, i, inputs), next_state = part(n, i + inputs + 2, inputs);
            bool end = n[i + width - 1] == 1;
            learner->remember({state, int(n[i + inputs]), n[i + inputs + 1], next_state, end});
            has_experience = true;
        }
        return "ready";
    }

    std::string practise(size_t times) {
        for (size_t i = 0; i < times && has_experience; i++) {
            learner->practise(FIRST_RATE / (1 + practices++ / PRACTICES_TO_HALVE));
        }
        return "ready";
    }

    std::string predict(const Numbers& n) const {
        Numbers all;
        for (size_t i = 0; i + inputs <= n.size(); i += inputs) {
            add(all, learner->network.predict(part(n, i, inputs)));
        }
        return join(all, " ");
    }

    std::string choose(const Numbers& n) {
        Numbers actions;
        for (size_t i = 1; i + inputs <= n.size(); i += inputs) {
            actions.push_back(learner->choose(part(n, i, inputs), n[0]));
        }
        return join(actions, " ");
    }

    // State 1 of 3 becomes the inputs 0, 1, 0.
    Numbers one_hot(double state) const {
        Numbers input(inputs);
        input.at(size_t(state)) = 1;
        return input;
    }

    static Numbers part(const Numbers& n, size_t first, size_t count) {
        return Numbers(n.begin() + first, n.begin() + first + count);
    }

    static void add(Numbers& all, const Numbers& more) {
        for (double number : more) all.push_back(number);
    }
};
