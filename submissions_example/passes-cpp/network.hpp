// A small neural network: linear layers with tanh between them, trained by Adam.
#pragma once

#include <cmath>

#include "numbers.hpp"

struct Weight {
    double value, gradient = 0, mean = 0, mean_square = 0;
};
using Unit = std::vector<Weight>;  // a weight for each input, then the bias
using Layer = std::vector<Unit>;

class Network {
public:
    std::vector<Layer> layers;

    // An untrained network. 4, {32}, 2 mean 4 inputs, one hidden layer of 32 tanh units, and 2 outputs.
    static Network random(int inputs, std::vector<int> sizes, int outputs) {
        sizes.insert(sizes.begin(), inputs);
        sizes.push_back(outputs);
        Network network;
        for (size_t k = 0; k + 1 < sizes.size(); k++) {
            Numbers limits(sizes[k], 1 / std::sqrt(sizes[k]));
            for (Unit& unit : network.layers.emplace_back(sizes[k + 1])) {
                for (double value : within(limits)) unit.push_back({value});
                unit.push_back({0});
            }
        }
        return network;
    }

    // Biases start at zero.
    bool is_trained() const { return layers[0][0].back().value != 0; }

    Numbers predict(Numbers input) const {
        for (size_t k = 0; k < layers.size(); k++) input = through(k, input);
        return input;
    }

    // The index of the highest output.
    int best_action(const Numbers& input) const {
        Numbers output = predict(input);
        size_t best = 0;
        for (size_t i = 1; i < output.size(); i++) best = output[i] > output[best] ? i : best;
        return int(best);
    }

    // Moves the prediction for each input one small step toward its target.
    void train(const std::vector<Numbers>& inputs, const std::vector<Numbers>& targets, double rate) {
        std::vector<Numbers> signals(layers.size() + 1);  // what goes into each layer, then the output
        for (size_t n = 0; n < inputs.size(); n++) {
            signals[0] = inputs[n];
            for (size_t k = 0; k < layers.size(); k++) signals[k + 1] = through(k, signals[k]);
            Numbers blame = signals.back();
            for (size_t i = 0; i < blame.size(); i++) blame[i] = (blame[i] - targets[n][i]) / inputs.size();
            for (size_t k = layers.size(); k-- > 0;) blame = pass_back(layers[k], signals[k], blame);
        }
        descend(rate);
    }

private:
    int updates = 0;

    Numbers through(size_t k, const Numbers& below) const {
        Numbers above(layers[k].size());
        for (size_t u = 0; u < above.size(); u++) {
            const Unit& unit = layers[k][u];
            double total = unit.at(below.size()).value;
            for (size_t i = 0; i < below.size(); i++) total += unit[i].value * below[i];
            above[u] = k + 1 == layers.size() ? total : 1 - 2 / (std::exp(2 * total) + 1);  // tanh, but faster
        }
        return above;
    }

    // Adds to a layer's gradients, and returns the blame of the tanh units below it.
    static Numbers pass_back(Layer& layer, const Numbers& below, const Numbers& blame) {
        Numbers blame_below(below.size());
        for (size_t u = 0; u < layer.size(); u++) {
            for (size_t i = 0; i < below.size(); i++) {
                layer[u][i].gradient += blame[u] * below[i];
                blame_below[i] += blame[u] * layer[u][i].value * (1 - below[i] * below[i]);
            }
            layer[u].back().gradient += blame[u];
        }
        return blame_below;
    }

    // One step of Adam, which gives each weight a step size of its own.
    void descend(double rate) {
        updates++;
        double size = rate * std::sqrt(1 - std::pow(0.999, updates)) / (1 - std::pow(0.7, updates));
        for (Layer& layer : layers) {
            for (Unit& unit : layer) {
                for (Weight& w : unit) {
                    w.mean += 0.3 * (w.gradient - w.mean);  // less momentum than usual, as our targets move
                    w.mean_square += 0.001 * (w.gradient * w.gradient - w.mean_square);
                    w.value -= size * w.mean / (std::sqrt(w.mean_square) + 1e-8);
                    w.gradient = 0;
                }
            }
        }
    }
};
