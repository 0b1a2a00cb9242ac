"""The activation functions, under the names that Keras gives them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qgrader.activations import Activation
from qgrader.models.refusals import Unsupported

Array = NDArray[Any]


def _sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


def _elu(x: Array, alpha: float) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x))


def _gelu(x: Array) -> Array:
    # numpy has no erf. This is formula 7.1.26 of Abramowitz and Stegun, as exact as float32.
    t = 1 / (1 + 0.3275911 / math.sqrt(2) * np.abs(x))
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    tail = 0.5 * series * np.exp(-0.5 * x * x)
    return np.asarray(x * np.where(x > 0, 1 - tail, tail))


def _softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda x: x,
    Activation.relu: lambda x: x.clip(0, np.inf),  # twice as fast as np.maximum
    Activation.relu6: lambda x: np.clip(x, 0, 6),
    Activation.tanh: np.tanh,
    Activation.sigmoid: _sigmoid,
    Activation.elu: lambda x: _elu(x, 1.0),
    Activation.selu: lambda x: 1.0507009873554805 * _elu(x, 1.6732632423543772),
    Activation.gelu: _gelu,
    Activation.silu: lambda x: x * _sigmoid(x),
    Activation.mish: lambda x: x * np.tanh(np.logaddexp(x, 0)),
    Activation.softplus: lambda x: np.logaddexp(x, 0),
    Activation.softsign: lambda x: x / (1 + np.abs(x)),
    "softmax": _softmax,
}


def leaky_relu(slope: float) -> Callable[[Array], Array]:
    """Not in the table, because each library has its own default slope."""
    return lambda x: np.where(x > 0, x, slope * x)


def activation(name: str) -> Callable[[Array], Array]:
    """The function that a file names."""
    if name not in FUNCTIONS:
        raise Unsupported(f"it uses {name}, which is not a dense layer or an activation that qgrade knows")
    return FUNCTIONS[name]
