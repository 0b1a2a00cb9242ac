"""The game `cartpole`: Gymnasium's CartPole-v1."""

from collections.abc import Iterable

import numpy as np

from .cart import CartGame

GRAVITY = 9.8
CART_MASS = 1.0
POLE_MASS = 0.1
HALF_LENGTH = 0.5
PUSH = 10.0
START_SPREAD = 0.05

_MASS = CART_MASS + POLE_MASS
_POLE_MOMENT = POLE_MASS * HALF_LENGTH


class CartPole(CartGame):
    """θ is 0 at upright. Action 0 pushes left and 1 pushes right."""

    name = "cartpole"
    actions = 2
    step_seconds = 0.02
    track_half_width = 2.4
    fallen_radians = 12 * 2 * np.pi / 360

    def start(self, seeds: Iterable[int]) -> np.ndarray:
        starts = [np.random.default_rng(seed).uniform(-START_SPREAD, START_SPREAD, 4) for seed in seeds]
        return np.reshape(starts, (-1, 4))

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        # Keep the order of operations: it rounds as Gymnasium does, and balancing magnifies the last bit.
        theta, omega = states[:, 2], states[:, 3]
        sin, cos = np.sin(theta), np.cos(theta)
        drive = (self.force(actions) + _POLE_MOMENT * np.square(omega) * sin) / _MASS
        inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * np.square(cos) / _MASS)
        spin = (GRAVITY * sin - cos * drive) / inertia

        rates = np.empty(states.shape)
        rates[:, 0] = states[:, 1]
        rates[:, 1] = drive - _POLE_MOMENT * spin * cos / _MASS
        rates[:, 2] = omega
        rates[:, 3] = spin
        stepped: np.ndarray = states + self.step_seconds * rates
        return stepped

    def tilt(self, states: np.ndarray) -> np.ndarray:
        return states[:, 2]

    def force(self, actions: np.ndarray) -> np.ndarray:
        forces: np.ndarray = actions * (2 * PUSH) - PUSH
        return forces

    def observe(self, states: np.ndarray) -> np.ndarray:
        return states.astype(np.float32)
