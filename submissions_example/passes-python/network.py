"""A small neural network: linear layers with tanh between them, trained by Adam."""

import json
from itertools import pairwise

import numpy as np

MODEL_FILE = "model.json"


class Layer:
    def __init__(self, weights, bias):
        # A column for each unit: its weights, then its bias. float32 is precise enough, and much faster.
        self.table = np.vstack([np.transpose(weights), bias]).astype(np.float32, order="C")
        self.weights, self.bias = self.table[:-1], self.table[-1]
        self.gradient, self.mean, self.mean_square = np.zeros((3, *self.table.shape), np.float32)
        self.updates = 0

    def descend(self, below, blame, rate):
        """One step of Adam, which gives each weight a step size of its own."""
        self.gradient[:-1], self.gradient[-1] = below.T @ blame, blame.sum(axis=0)
        self.updates += 1
        self.mean += 0.3 * (self.gradient - self.mean)  # less momentum than usual, as our targets move
        self.mean_square += 0.001 * (self.gradient**2 - self.mean_square)
        warm_up = (1 - 0.999**self.updates) ** 0.5 / (1 - 0.7**self.updates)
        self.table -= float(rate * warm_up) * self.mean / (np.sqrt(self.mean_square) + 1e-8)


class Network:
    def __init__(self, layers):
        self.layers = layers

    @classmethod
    def random(cls, sizes, rng):
        """An untrained network. Sizes [4, 16, 2] mean 4 inputs, 16 tanh units and 2 outputs."""
        shapes = pairwise(sizes)
        return cls([Layer(rng.uniform(-1, 1, (out, n)) / n**0.5, np.zeros(out)) for n, out in shapes])

    def is_trained(self):
        """Biases start at zero."""
        return self.layers[0].bias.any()

    def predict(self, inputs):
        """A row of outputs for each row of inputs."""
        return self._signals(inputs)[-1]

    def best_actions(self, inputs):
        """For each row of inputs, the index of the highest output."""
        return self.predict(inputs).argmax(axis=1)

    def train(self, inputs, targets, rate):
        """Move predict(inputs) one small step toward the targets."""
        signals = self._signals(inputs)
        blame = (signals.pop() - np.asarray(targets, np.float32)) / len(inputs)
        for layer in reversed(self.layers[1:]):
            below = signals.pop()
            blame_below = (blame @ layer.weights.T) * (1 - below**2)
            layer.descend(below, blame, rate)
            blame = blame_below
        self.layers[0].descend(signals.pop(), blame, rate)

    def _signals(self, inputs):
        """What goes into each layer, and then what comes out of the last."""
        signals = [np.asarray(inputs, np.float32)]
        for layer in self.layers:
            total = signals[-1] @ layer.weights + layer.bias
            signals.append(total if layer is self.layers[-1] else np.tanh(total))
        return signals

    def save(self, path):
        entries = []
        for layer in self.layers:
            weights, bias = layer.weights.T.tolist(), layer.bias.tolist()
            entries.append({"type": "linear", "units": len(bias), "weights": weights, "bias": bias})
            entries.append({"type": "tanh", "units": len(bias)})
        path.write_text("[" + ",\n".join(map(json.dumps, entries[:-1])) + "]\n")

    @classmethod
    def load(cls, path):
        entries = json.loads(path.read_bytes())
        if [entry["type"] for entry in entries] != ["linear", "tanh"] * (len(entries) // 2) + ["linear"]:
            raise ValueError(f"{path.name} is not linear layers with tanh between them. Train again.")
        return cls([Layer(entry["weights"], entry["bias"]) for entry in entries[::2]])
