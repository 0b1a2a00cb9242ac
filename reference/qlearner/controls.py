"""How the reference sees and drives each game. Playing a saved model needs this, and not the games."""

from typing import NamedTuple

import numpy as np

from .network import Network
from .qfunctions import Encoder, QFunction, one_hot


class Controls(NamedTuple):
    encode: Encoder
    pushes: np.ndarray  # what each of the learner's actions means to the game
    observation_size: int = 4

    def act(self, q: QFunction, observations: np.ndarray) -> np.ndarray:
        pushes: np.ndarray = self.pushes[q.values(observations).argmax(axis=1)]
        return pushes


def _measure_from_upright(observations: np.ndarray) -> np.ndarray:
    """The course's θ jumps between π and −π at upright, just where the network must be most precise."""
    inputs = observations.copy()
    inputs[:, 2] = inputs[:, 2] % (2 * np.pi) - np.pi
    return inputs


CONTROLS = {
    "cartpole": Controls(encode=np.asarray, pushes=np.array([0, 1])),
    "course": Controls(encode=_measure_from_upright, pushes=np.array([-0.5, 0.5])),
}


def gymnasium_controls(model: Network) -> Controls:
    """A model with no hidden layer is a table, and its game's observation is the number of a state."""
    inputs, actions = len(model.weights[0]), np.arange(len(model.biases[-1]))
    if len(model.weights) > 1:
        return Controls(np.asarray, actions, inputs)
    return Controls(lambda observations: one_hot(observations.ravel().astype(int), inputs), actions, 1)
