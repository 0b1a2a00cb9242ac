"""The one type that every reader returns, and its usual form: a plain stack of layers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from qgrader.errors import UsageError
from qgrader.models.activations import FUNCTIONS, Array
from qgrader.models.refusals import MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS, Diverged, Unsupported, require_at_most

# Smaller weights change no Q-value, and their subnormal products slow a processor a hundredfold.
_NEGLIGIBLE = 1e-20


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

    def fingerprint(self) -> str:
        """Equal for the same weights in any format, orientation or order of units."""
        from hashlib import sha256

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
        if name not in FUNCTIONS:
            raise UsageError(f"There is no activation called {name}.", f"Use one of {', '.join(FUNCTIONS)}.")
        return Stack([FUNCTIONS[name] if layer is None else layer for layer in self._layers])


def _playable(numbers: Array) -> Array:
    with np.errstate(all="ignore"):
        numbers = np.array(numbers, dtype=np.float32, order="C")
    if not np.isfinite(numbers).all():
        raise Diverged("some of its weights are infinite or NaN")
    numbers[np.abs(numbers) < _NEGLIGIBLE] = 0
    return numbers
