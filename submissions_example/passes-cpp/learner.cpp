// Deep Q-learning, written by following the steps in the kit's README.
#include "learner.hpp"

#include <algorithm>

#include "game.hpp"

const std::vector<int> HIDDEN_LAYERS = {32};
constexpr int BATCH = 128, MEMORY = 20000, CARTS = 32, STEPS = 2000;
constexpr double GAMMA = 0.99, EPSILON = 0.2, FIRST_RATE = 0.02, LAST_RATE = 0.001;

Learner::Learner(int inputs, int actions, double gamma, size_t capacity)
    : network(Network::random(inputs, HIDDEN_LAYERS, actions)),
      actions(actions), gamma(gamma), capacity(capacity) {}

void Learner::practise(double rate) {
    std::vector<Numbers> inputs(BATCH), targets(BATCH);
    for (int n = 0; n < BATCH; n++) {
        const Transition& t = recall();
        Numbers next = network.predict(t.next_state);
        double future = t.end ? 0 : *std::max_element(next.begin(), next.end());
        inputs[n] = t.state;
        targets[n] = network.predict(t.state);
        targets[n][t.action] = t.reward + gamma * future;
    }
    network.train(inputs, targets, rate);
}

void Learner::remember(const Transition& transition) {
    if (memory.size() < capacity) memory.push_back(transition);
    else memory[seen % capacity] = transition;
    seen++;
}

const Transition& Learner::recall() { return memory[random_index(memory.size())]; }

int Learner::choose(const Numbers& state, double epsilon) const {
    return chance() < epsilon ? random_index(actions) : network.best_action(state);
}

static Numbers negated(Numbers state) {
    for (double& number : state) number = -number;
    return state;
}

Network train_network() {
    Learner learner(game::INPUTS, game::ACTIONS, GAMMA, MEMORY);
    std::vector<Numbers> carts(CARTS);
    std::generate(carts.begin(), carts.end(), game::start_anywhere);
    for (int step = 0; step < STEPS; step++) {
        for (Numbers& cart : carts) {
            Numbers state = game::sense(cart);
            int action = learner.choose(state, EPSILON);
            cart = game::step(cart, action);
            Numbers next = game::sense(cart);
            bool end = game::ended(cart);
            double reward = end ? -1 : 0;
            learner.remember({state, action, reward, next, end});
            learner.remember({negated(state), game::ACTIONS - 1 - action, reward, negated(next), end});
            if (end) cart = game::start_anywhere();
        }
        learner.practise(FIRST_RATE + (LAST_RATE - FIRST_RATE) * step / STEPS);
    }
    return learner.network;
}
