// Deep Q-learning: the part that you write. The steps are in README.md.
#include "learner.hpp"

#include "game.hpp"

const std::vector<int> HIDDEN_LAYERS = {};  // TODO, step 2: the number of units in each hidden layer
constexpr int BATCH = 128, MEMORY = 20000;
constexpr double GAMMA = 0.99;

Learner::Learner(int inputs, int actions, double gamma, size_t capacity)
    : network(Network::random(inputs, HIDDEN_LAYERS, actions)),
      actions(actions), gamma(gamma), capacity(capacity) {}

void Learner::practise(double rate) {
    // TODO, step 1: recall BATCH transitions, and train the network once on them by the update equation.
}

void Learner::remember(const Transition& transition) {
    // TODO, step 3: this stand-in keeps everything. Keep only the newest `capacity` transitions.
    memory.push_back(transition);
}

const Transition& Learner::recall() {
    // TODO, step 3: this stand-in goes through the memory in order. Draw one at random.
    return memory[seen++ % memory.size()];
}

int Learner::choose(const Numbers& state, double epsilon) const {
    // TODO, step 4: a random action with chance epsilon, and otherwise the best.
    return 0;
}

Network train_network() {
    Learner learner(game::INPUTS, game::ACTIONS, GAMMA, MEMORY);
    // TODO, step 5: play the game and learn from it.
    return learner.network;
}
