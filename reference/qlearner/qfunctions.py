"""Three ways to hold Q(s, a). The learner cannot tell them apart, so one can stand in for another."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from .network import Network

Encoder = Callable[[np.ndarray], np.ndarray]


class QFunction(Protocol):
    def values(self, states: np.ndarray) -> np.ndarray:
        """A row for each state, with the value of each action."""

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        """Move each Q(state, action) toward its target."""

    def to_network(self) -> Network:
        """The same function in the form that is saved: unscaled inputs in, values in reward units out."""


def one_hot(indices: np.ndarray, size: int) -> np.ndarray:
    rows = np.zeros((len(indices), size))
    rows[np.arange(len(indices)), indices] = 1
    return rows


class Table:
    """One number for each state and action. If this learns and a network does not, suspect the network."""

    def __init__(self, states: int, actions: int) -> None:
        self.table = np.zeros((states, actions))

    def values(self, states: np.ndarray) -> np.ndarray:
        return self.table.take(states, axis=0)

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        self.table[states, actions] += rate * (targets - self.table[states, actions])

    def to_network(self) -> Network:
        # Fed a one-hot state, a single linear layer puts out that state's row of its weights.
        return Network([self.table.copy()], [np.zeros(self.table.shape[1])])


class NetworkQ:
    """A network that takes the state and has one output for each action.

    tanh units learn best from numbers near ±1, so inputs and values are divided by their usual sizes.
    """

    def __init__(
        self, network: Network, encode: Encoder, input_scale: np.ndarray | float = 1, value_scale: float = 1
    ) -> None:
        self.network = network
        self.encode = encode
        self.input_scale = input_scale
        self.value_scale = value_scale

    def values(self, states: np.ndarray) -> np.ndarray:
        values: np.ndarray = self.value_scale * self.network.forwardprop(self._inputs(states))
        return values

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        inputs = self._inputs(states)
        wanted = self.network.forwardprop(inputs)  # the actions not taken should stay as they are
        wanted[np.arange(len(actions)), actions] = targets / self.value_scale
        self.network.train_incremental(inputs, wanted, rate)

    def to_network(self) -> Network:
        return self.network.rescaled(self.input_scale, self.value_scale)

    def _inputs(self, states: np.ndarray) -> np.ndarray:
        inputs: np.ndarray = self.encode(states) / self.input_scale
        return inputs


class StateActionQ:
    """A network that takes the state and a one-hot action, and has one output. It runs once an action."""

    def __init__(
        self,
        network: Network,
        encode: Encoder,
        actions: int,
        input_scale: np.ndarray | float = 1,
        value_scale: float = 1,
    ) -> None:
        self.network = network
        self.encode = encode
        self.actions = actions
        self.input_scale = np.ones(len(network.weights[0]))
        self.input_scale[:-actions] = input_scale
        self.value_scale = value_scale

    def values(self, states: np.ndarray) -> np.ndarray:
        inputs = (self._inputs(states, np.full(len(states), action)) for action in range(self.actions))
        return np.hstack([self.value_scale * self.network.forwardprop(each) for each in inputs])

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        wanted = targets[:, None] / self.value_scale
        self.network.train_incremental(self._inputs(states, actions), wanted, rate)

    def to_network(self) -> Network:
        return self.network.rescaled(self.input_scale, self.value_scale)

    def _inputs(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        inputs = np.hstack((self.encode(states), one_hot(actions, self.actions)))
        inputs /= self.input_scale
        return inputs


def saved_model(game: str) -> Path:
    """The file that comes with the reference, written by `qgrade reference train GAME`."""
    return Path(__file__).with_name("models") / f"{game}.json"


def load_q(path: Path, encode: Encoder, actions: int) -> QFunction:
    """Read back any of the three. Only a network that is told the action has a single output."""
    network = Network.load(path)
    return (
        StateActionQ(network, encode, actions) if len(network.biases[-1]) == 1 else NetworkQ(network, encode)
    )
