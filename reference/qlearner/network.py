"""A small neural network: tanh hidden layers, a linear output, and backpropagation with Adam."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np


class Network:
    """Inputs and outputs have one row for each example. Weights are indexed [input, output]."""

    def __init__(self, weights: list[np.ndarray], biases: list[np.ndarray]) -> None:
        self.weights = weights
        self.biases = biases
        self.parameters = [*weights, *biases]
        self._adam = Adam(self.parameters)

    @classmethod
    def random(cls, sizes: Sequence[int], rng: np.random.Generator) -> Network:
        """An untrained network with this many inputs, units in each hidden layer, and outputs."""
        weights = [rng.normal(0, inputs**-0.5, (inputs, outputs)) for inputs, outputs in pairwise(sizes)]
        return cls(weights, [np.zeros(outputs) for outputs in sizes[1:]])

    def forwardprop(self, inputs: np.ndarray) -> np.ndarray:
        return self._activations(inputs)[-1]

    def train_incremental(self, inputs: np.ndarray, targets: np.ndarray, rate: float) -> None:
        """Move the outputs for these inputs one small step toward the targets."""
        self._adam.step(self.gradients(inputs, targets), rate)

    def gradients(self, inputs: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        """The slope of ½ Σ (output − target)², averaged over the examples, for each of `parameters`."""
        *layer_inputs, outputs = self._activations(inputs)
        blames = [(outputs - targets) / len(inputs)]
        for weights, hidden in zip(self.weights[:0:-1], layer_inputs[:0:-1], strict=True):
            blames.insert(0, blames[0] @ weights.T * (1 - hidden**2))  # 1 − tanh² is the slope of tanh
        weight_slopes = [fed.T @ blame for fed, blame in zip(layer_inputs, blames, strict=True)]
        return weight_slopes + [blame.sum(axis=0) for blame in blames]

    def _activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, then what each layer puts out."""
        layers = [inputs]
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layers.append(np.tanh(layers[-1] @ weights + bias))
        return [*layers, layers[-1] @ self.weights[-1] + self.biases[-1]]

    def rescaled(self, input_scale: np.ndarray | float, output_scale: float) -> Network:
        """A copy that computes output_scale × forwardprop(inputs / input_scale) by itself."""
        weights, biases = [w.copy() for w in self.weights], [b.copy() for b in self.biases]
        weights[0] /= np.reshape(input_scale, (-1, 1))
        weights[-1] *= output_scale
        biases[-1] *= output_scale
        return Network(weights, biases)

    def save(self, path: Path) -> None:
        """Write the course's model.json format, one layer a line."""
        layers: list[dict[str, object]] = []
        for weights, bias in zip(self.weights, self.biases, strict=True):
            units = len(bias)
            layers.append(
                {"type": "linear", "units": units, "weights": weights.T.tolist(), "bias": bias.tolist()}
            )
            layers.append({"type": "tanh", "units": units})
        del layers[-1]  # Q-values exceed ±1, so the output is not squashed
        path.write_text("[" + ",\n".join(map(json.dumps, layers)) + "]\n")

    @classmethod
    def load(cls, path: Path) -> Network:
        """Read a file that `save` wrote."""
        layers = json.loads(path.read_bytes())
        if [layer["type"] for layer in layers] != ["linear"] + ["tanh", "linear"] * (len(layers) // 2):
            raise ValueError("expected linear layers with tanh between them")
        weights = [np.array(layer["weights"], dtype=float).T for layer in layers[::2]]
        return cls(weights, [np.array(layer["bias"], dtype=float) for layer in layers[::2]])


class Adam:
    """Gradient descent that follows each parameter's recent mean slope, divided by its usual size."""

    def __init__(self, parameters: list[np.ndarray]) -> None:
        self._moments = [(p, np.zeros_like(p), np.zeros_like(p)) for p in parameters]
        self._steps = 0

    def step(self, gradients: list[np.ndarray], rate: float) -> None:
        self._steps += 1
        # Both averages start at zero, which makes them too small at first.
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for (parameter, mean, mean_square), gradient in zip(self._moments, gradients, strict=True):
            mean += (1 - 0.9) * (gradient - mean)
            mean_square += (1 - 0.999) * (gradient**2 - mean_square)
            parameter -= rate * mean / (np.sqrt(mean_square) + 1e-8)
