"""Three ways to hold Q(s, a). The learner cannot tell them apart, so one can stand in for another."""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import copy, deepcopy
from pathlib import Path
from typing import Protocol

import numpy as np

from .network import Network

Encoder = Callable[[np.ndarray], np.ndarray]


class QFunction(Protocol):
    parameters: np.ndarray  # every number that learning changes

    def values(self, states: np.ndarray) -> np.ndarray:
        """A row for each state, with the value of each action."""

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        """Move each Q(state, action) toward its target."""

    def copy(self) -> QFunction: ...

    def to_network(self) -> Network:
        """The same function in the form that is saved: unscaled inputs in, values in reward units out."""


def one_hot(indices: np.ndarray, size: int) -> np.ndarray:
    rows = np.zeros((len(indices), size), np.float32)
    rows[np.arange(len(indices)), indices] = 1
    return rows


class Table:
    """One number for each state and action. If this learns and a network does not, suspect the network."""

    def __init__(self, states: int, actions: int) -> None:
        self.parameters = np.zeros((states, actions))

    def values(self, states: np.ndarray) -> np.ndarray:
        return self.parameters.take(states, axis=0)

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        self.parameters[states, actions] += rate * (targets - self.parameters[states, actions])

    def copy(self) -> Table:
        return deepcopy(self)

    def to_network(self) -> Network:
        # Fed a one-hot state, a single linear layer puts out that state's row of its weights.
        return Network([self.parameters], [np.zeros(self.parameters.shape[1])])


class NetworkQ:
    """A network that takes the state and has one output for each action.

    Networks learn best from numbers near ±1, so inputs and values are divided by their usual sizes.
    """

    def __init__(
        self, network: Network, encode: Encoder, input_scale: np.ndarray | float = 1, value_scale: float = 1
    ) -> None:
        self.network = network
        self.parameters = network.parameters
        self.encode = encode
        self.input_scale = input_scale
        self.value_scale = value_scale

    def values(self, states: np.ndarray) -> np.ndarray:
        values: np.ndarray = self.value_scale * self.network.forwardprop(self._inputs(states))
        return values

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        self.network.train_incremental(self._inputs(states), actions, targets / self.value_scale, rate)

    def copy(self) -> NetworkQ:
        twin = copy(self)
        twin.network = self.network.copy()
        twin.parameters = twin.network.parameters
        return twin

    def to_network(self) -> Network:
        return self.network.rescaled(self.input_scale, self.value_scale)

    def _inputs(self, states: np.ndarray) -> np.ndarray:
        inputs: np.ndarray = self.encode(states) / self.input_scale
        return inputs


class StateActionQ(NetworkQ):
    """A network that takes the state and a one-hot action, and has one output. It runs once an action."""

    def __init__(
        self,
        network: Network,
        encode: Encoder,
        actions: int,
        input_scale: np.ndarray | float = 1,
        value_scale: float = 1,
    ) -> None:
        scale_with_actions = np.ones(len(network.weights[0]))
        scale_with_actions[:-actions] = input_scale
        super().__init__(network, encode, scale_with_actions, value_scale)
        self.actions = actions

    def values(self, states: np.ndarray) -> np.ndarray:
        inputs = (self._pairs(states, np.full(len(states), action)) for action in range(self.actions))
        return np.hstack([self.value_scale * self.network.forwardprop(each) for each in inputs])

    def update(self, states: np.ndarray, actions: np.ndarray, targets: np.ndarray, rate: float) -> None:
        only_output = np.zeros_like(actions)
        self.network.train_incremental(
            self._pairs(states, actions), only_output, targets / self.value_scale, rate
        )

    def _pairs(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        inputs = np.hstack((self.encode(states), one_hot(actions, self.actions)), dtype=np.float32)
        inputs /= self.input_scale
        return inputs


def saved_model(game: str) -> Path:
    """The file that comes with the reference, written by `qgrade reference train GAME`."""
    name = re.sub(r"[^\w.-]", "_", game)  # a course's own id has a colon or a slash
    return Path(__file__).with_name("models") / f"{name}.json"


def from_network(network: Network, encode: Encoder, actions: int) -> NetworkQ:
    """Play the saved form of any of the three. Only a network that is told the action has a single output."""
    if len(network.biases[-1]) == 1 < actions:
        return StateActionQ(network, encode, actions)
    return NetworkQ(network, encode)


def load_q(path: Path, encode: Encoder, actions: int) -> NetworkQ:
    return from_network(Network.load(path), encode, actions)
