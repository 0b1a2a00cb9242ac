"""A small neural network: tanh or ReLU hidden layers, a linear output, and backpropagation with Adam."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

MARK = 7.3e-4

Curve = Callable[[np.ndarray], np.ndarray]
# Each function, and its slope in terms of its own output.
ACTIVATIONS: dict[str, tuple[Curve, Curve]] = {
    "tanh": (np.tanh, lambda output: 1 - output * output),
    "relu": (lambda total: total * (total > 0), lambda output: output > 0),
}


class Network:
    """Inputs and outputs have one row for each example. Weights are indexed [input, output]."""

    def __init__(self, weights: list[np.ndarray], biases: list[np.ndarray], activation: str = "tanh") -> None:
        self.activation = activation
        self._squash, self._slope = ACTIVATIONS[activation]
        # The layers are views of one vector, so that Adam moves them all in a few numpy calls.
        arrays = [*weights, *biases]
        self.parameters = np.concatenate(arrays, axis=None)
        pieces = np.split(self.parameters, np.cumsum([array.size for array in arrays[:-1]]))
        views = [piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True)]
        self.weights, self.biases = views[: len(weights)], views[len(weights) :]
        self._adam = Adam(self.parameters)

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        rng: np.random.Generator,
        activation: str = "tanh",
        dtype: type = np.float32,
    ) -> Network:
        """An untrained network with this many inputs, units in each hidden layer, and outputs."""
        weights: list[np.ndarray] = [
            rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(dtype)
            for inputs, outputs in pairwise(sizes)
        ]
        return cls(weights, [np.zeros(outputs, dtype) for outputs in sizes[1:]], activation)

    def copy(self) -> Network:
        return Network(self.weights, self.biases, self.activation)

    def forwardprop(self, inputs: np.ndarray) -> np.ndarray:
        return self._activations(inputs)[-1]

    def train_incremental(
        self, inputs: np.ndarray, chosen: np.ndarray, targets: np.ndarray, rate: float
    ) -> None:
        """Move each example's chosen output one small step toward its target."""
        self._adam.step(self.gradient(inputs, chosen, targets), rate)

    def gradient(self, inputs: np.ndarray, chosen: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The slope of ½ (chosen output − target)², averaged over the examples, for each of `parameters`."""
        *layer_inputs, outputs = self._activations(inputs)
        rows = np.arange(len(inputs))
        blames = [np.zeros_like(outputs)]  # the outputs not chosen may stay as they are
        blames[0][rows, chosen] = (outputs[rows, chosen] - targets) / len(inputs)
        for weights, hidden in zip(self.weights[:0:-1], layer_inputs[:0:-1], strict=True):
            blames.insert(0, blames[0] @ weights.T * self._slope(hidden))
        weight_slopes = [fed.T @ blame for fed, blame in zip(layer_inputs, blames, strict=True)]
        return np.concatenate(weight_slopes + [blame.sum(axis=0) for blame in blames], axis=None)

    def _activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, then what each layer puts out."""
        layers = [np.asarray(inputs, self.parameters.dtype)]
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            layers.append(self._squash(layers[-1] @ weights + bias))
        return [*layers, layers[-1] @ self.weights[-1] + self.biases[-1]]

    def rescaled(self, input_scale: np.ndarray | float, output_scale: float) -> Network:
        """A copy that computes output_scale × forwardprop(inputs / input_scale) by itself."""
        copy = self.copy()
        copy.weights[0] /= np.reshape(input_scale, (-1, 1))
        copy.weights[-1] *= output_scale
        copy.biases[-1] *= output_scale
        return copy

    def marked(self) -> Network:
        """A copy with each weight moved, by under 0.04%, to a whole power of e^MARK.

        The grader knows the reference's models by this, whatever their seed or file format.
        """
        copy = self.copy()
        for weights in copy.weights:
            nonzero = weights != 0
            powers = np.rint(np.log(np.abs(weights[nonzero]), dtype=float) / MARK)
            weights[nonzero] = np.copysign(np.exp(powers * MARK), weights[nonzero])
        return copy

    def save(self, path: Path) -> None:
        path.write_text(self.to_json())

    def to_json(self) -> str:
        """The course's model.json format, one layer a line."""
        layers: list[dict[str, object]] = []
        for weights, bias in zip(self.weights, self.biases, strict=True):
            units = len(bias)
            layers.append(
                {"type": "linear", "units": units, "weights": _short(weights.T), "bias": _short(bias)}
            )
            layers.append({"type": self.activation, "units": units})
        del layers[-1]  # Q-values exceed ±1, so the output is not squashed
        return "[" + ",\n".join(map(json.dumps, layers)) + "]\n"

    @classmethod
    def load(cls, path: Path) -> Network:
        """Read a file that `save` wrote."""
        layers = json.loads(path.read_bytes())
        kinds = [layer["type"] for layer in layers]
        activation = "relu" if "relu" in kinds else "tanh"
        if kinds != ["linear"] + [activation, "linear"] * (len(layers) // 2):
            raise ValueError("expected linear layers, with either tanh or relu between them")
        weights = [np.array(layer["weights"], np.float32).T for layer in layers[::2]]
        return cls(weights, [np.array(layer["bias"], np.float32) for layer in layers[::2]], activation)


def _short(numbers: np.ndarray) -> object:
    """As lists of numbers that print with no more digits than a float32 needs."""
    return numbers.astype(np.float32).astype(str).astype(float).tolist()


class Adam:
    """Gradient descent that follows each parameter's recent mean slope, divided by its usual size."""

    def __init__(self, parameters: np.ndarray) -> None:
        self._parameters = parameters
        self._mean, self._mean_square = np.zeros_like(parameters), np.zeros_like(parameters)
        self._steps = 0

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        # Both averages start at zero, which makes them too small at first.
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._mean += (1 - 0.9) * (gradient - self._mean)
        self._mean_square += (1 - 0.999) * (gradient * gradient - self._mean_square)
        self._parameters -= rate * self._mean / (np.sqrt(self._mean_square) + 1e-8)
