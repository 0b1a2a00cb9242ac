"""The activations that an assignment or a command may name. models/activations.py computes them."""

from enum import StrEnum, auto


class Activation(StrEnum):
    relu = auto()
    tanh = auto()
    sigmoid = auto()
    elu = auto()
    selu = auto()
    gelu = auto()
    silu = auto()
    mish = auto()
    relu6 = auto()
    softplus = auto()
    softsign = auto()
