// Deep Q-learning: the part that you write. The steps are in README.md.
#include "learner.hpp"

#include "game.hpp"

constexpr int HIDDEN_UNITS = 32;
constexpr double GAMMA = 0.99;

Learner::Learner(int inputs, int actions, double gamma)
    : network(Network::random({inputs, HIDDEN_UNITS, actions})), actions(actions), gamma(gamma) {}

void Learner::remember(const Transition& transition) {
    // TODO, step 1: add this transition to the memory, and drop the oldest when it is full.
}

void Learner::practise(double rate) {
    // TODO, step 2: train the network once, on a random batch from the memory.
}

int Learner::choose(const Numbers& state, double epsilon) const {
    // TODO, step 3: a random action with chance epsilon, and otherwise the best.
    return network.best_action(state);
}

Network train_network() {
    Learner learner(game::INPUTS, game::ACTIONS, GAMMA);
    // TODO, step 4: play the game and learn from it.
    return learner.network;
}
