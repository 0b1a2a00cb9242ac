// The learner as the rest of the kit sees it. Its functions are in learner.cpp. Add members as you need.
#pragma once

#include "network.hpp"

// One step of experience. Where end is true the episode ended, and next_state has no value.
struct Transition {
    Numbers state;
    int action;
    double reward;
    Numbers next_state;
    bool end;
};

// Learns any game: the cart in train_network, and the grader's small games in protocol.hpp.
struct Learner {
    Network network;
    int actions;
    double gamma;
    size_t capacity;
    std::vector<Transition> memory;
    size_t seen = 0;  // a counter for the memory's use

    Learner(int inputs, int actions, double gamma, size_t capacity);
    void practise(double rate);
    void remember(const Transition& transition);
    const Transition& recall();
    int choose(const Numbers& state, double epsilon) const;
};

Network train_network();
