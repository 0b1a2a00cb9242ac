"""The one type that every reader returns, and its usual form: a plain stack of layers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qgrader.errors import UsageError
from qgrader.models.activations import FUNCTIONS, Array, leaky_relu
from qgrader.models.refusals import MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS, Diverged, Unsupported, require_at_most

# Smaller weights change no Q-value, and their subnormal products slow a processor a hundredfold.
_NEGLIGIBLE = 1e-20


class Shape(NamedTuple):
    """What a game asks of a model. In a `numbered` game an observation is one of `inputs` states, from 0."""

    inputs: int
    actions: int
    numbered: bool = False


class Network(ABC):
    inputs: int
    outputs: int
    needs_activation = False

    @abstractmethod
    def __call__(self, observations: ArrayLike) -> Array:
        """Q-values, a row for each row of observations."""

    @abstractmethod
    def parameters(self) -> list[Array]: ...

    def with_activation(self, name: str) -> "Network":
        """Fill in the activations that the file left open, and no others."""
        return self

    def is_copy_of(self, other: "Network") -> bool:
        """Within one kind of network the weights must also be in the same places, or it plays differently."""
        if type(self) is not type(other):
            return self.fingerprint() == other.fingerprint()
        ours, theirs = self.parameters(), other.parameters()
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))

    def fingerprint(self) -> str:
        """Equal for the same weights in any format, orientation or order of units."""
        with np.errstate(over="ignore"):
            numbers = np.concatenate([np.zeros(0), *map(np.ravel, self.parameters())], dtype="<f4")
        return sha256(np.sort(numbers[np.abs(numbers) >= _NEGLIGIBLE]).tobytes()).hexdigest()


class Dense:
    """A fully connected layer. Its weights are [inputs, outputs]."""

    def __init__(self, weights: Array, bias: Array | None) -> None:
        if weights.ndim != 2 or not weights.size or (bias is not None and bias.shape != weights.shape[1:]):
            raise Unsupported("a layer's weights and biases do not fit each other")
        self.inputs, self.outputs = weights.shape
        require_at_most(max(weights.shape), MAX_UNITS, "units in a layer")
        require_at_most(weights.size, MAX_WEIGHTS, "weights")
        self.weights = _playable(weights)
        self.bias = _playable(np.zeros(self.outputs) if bias is None else bias)

    def __call__(self, x: Array) -> Array:
        sums: Array = x @ self.weights
        sums += self.bias
        return sums


# None stands for an activation that the file does not name.
Layer = Callable[[Array], Array] | None


class Stack(Network):
    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self._dense = [layer for layer in layers if isinstance(layer, Dense)]
        if not self._dense:
            raise Unsupported("it has no dense layer")
        require_at_most(len(layers), MAX_LAYERS, "layers")
        require_at_most(sum(layer.weights.size for layer in self._dense), MAX_WEIGHTS, "weights")
        for before, after in pairwise(self._dense):
            if before.outputs != after.inputs:
                raise Unsupported(f"a layer of {before.outputs} units feeds one with {after.inputs} inputs")
        self.inputs, self.outputs = self._dense[0].inputs, self._dense[-1].outputs
        self.needs_activation = None in layers

    def __call__(self, observations: ArrayLike) -> Array:
        with np.errstate(all="ignore"):
            x = np.asarray(observations, dtype=np.float32)
            for layer in self._layers:
                if layer is None:
                    raise ValueError("call with_activation first: an activation is never guessed")
                x = layer(x)
        return x

    def parameters(self) -> list[Array]:
        return [array for layer in self._dense for array in (layer.weights, layer.bias)]

    def with_activation(self, name: str) -> Network:
        leaky = re.fullmatch(r"leaky_relu\((\d+\.?\d*(?:e-\d+)?)\)", name)
        function = leaky_relu(float(leaky[1])) if leaky else FUNCTIONS.get(name)
        if function is None:
            raise UsageError(f"There is no activation called {name}.", f"Use one of {', '.join(FUNCTIONS)}.")
        return Stack([function if layer is None else layer for layer in self._layers])


class Table(Network):
    """A Q-table, with a row for each state. An observation is the number of its row."""

    def __init__(self, values: Array) -> None:
        # Minus infinity is a usual mark for an action that is not allowed.
        if np.isnan(values).any() or np.isposinf(values).any():
            raise Diverged("some of its Q-values are infinite or NaN")
        self._values = np.array(values, dtype=float)
        self.inputs, self.outputs = values.shape

    def __call__(self, observations: ArrayLike) -> Array:
        return self._values.take(np.asarray(observations, dtype=int).ravel(), axis=0)

    def parameters(self) -> list[Array]:
        return [self._values]


class OneHot(Network):
    """A network with an input for each state, given the state's number."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.inputs, self.outputs = network.inputs, network.outputs

    def __call__(self, observations: ArrayLike) -> Array:
        states, places = np.unique(np.asarray(observations, dtype=int).ravel(), return_inverse=True)
        return self._network(states[:, None] == np.arange(self.inputs))[places]

    def parameters(self) -> list[Array]:
        return self._network.parameters()


def _playable(numbers: Array) -> Array:
    with np.errstate(all="ignore"):
        numbers = np.array(numbers, dtype=np.float32, order="C")
    if not np.isfinite(numbers).all():
        raise Diverged("some of its weights are infinite or NaN")
    numbers[np.abs(numbers) < _NEGLIGIBLE] = 0
    return numbers
