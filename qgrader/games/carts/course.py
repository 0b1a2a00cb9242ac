"""The game `course`: the cart of the original assignment."""

from collections.abc import Iterable

import numpy as np

from .cart import CartGame

GRAVITY = 1.0
CART_MASS = 10.0
POLE_MASS = 0.1
LENGTH = 10.0
CART_FRICTION = 0.1
POLE_FRICTION = 0.3
MAX_FORCE = 1.0
START_SPREAD = 0.005


def _wrap(angles: np.ndarray) -> np.ndarray:
    """Into [−π, π], leaving an angle that is already there exactly as it is."""
    wrapped: np.ndarray = angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
    return wrapped


class CourseCart(CartGame):
    """θ is 0 hanging down and ±π at upright. An action is a force. Walls stop the cart, not the game."""

    name = "course"
    actions = None
    step_seconds = 0.05
    track_half_width = 1.0
    fallen_radians = np.pi / 2

    def start(self, seeds: Iterable[int]) -> np.ndarray:
        tilts = np.array([np.random.default_rng(seed).uniform(-START_SPREAD, START_SPREAD) for seed in seeds])
        states = np.zeros((len(tilts), 4))
        states[:, 2] = _wrap(np.pi + tilts)
        return states

    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        x, v, theta, omega = states.T
        sin, cos = np.sin(theta), np.cos(theta)
        force, drag = self.force(actions), CART_FRICTION * v
        swing = POLE_MASS * LENGTH * omega**2 * sin
        hinge = POLE_FRICTION / LENGTH * omega
        mass = CART_MASS + POLE_MASS * sin**2

        v = v + (swing + POLE_MASS * GRAVITY * sin * cos + force - drag + hinge * cos) / mass
        x = x + v
        # The force enters with the sign that the original game gives it.
        torque = (force + drag - swing) * cos - (CART_MASS + POLE_MASS) * GRAVITY * sin
        omega = omega + (torque - (1 + CART_MASS / POLE_MASS) * hinge) / (LENGTH * mass)

        wall = self.track_half_width
        v[np.abs(x) > wall] = 0
        return np.column_stack((x.clip(-wall, wall), v, _wrap(theta + omega), omega))

    def tilt(self, states: np.ndarray) -> np.ndarray:
        return _wrap(states[:, 2] - np.pi)

    def force(self, actions: np.ndarray) -> np.ndarray:
        return actions.clip(-MAX_FORCE, MAX_FORCE)

    def difference(self, actions: np.ndarray, others: np.ndarray) -> float:
        """With two opposite forces, this is the share of moves that differ."""
        forces, other_forces = self.force(actions), self.force(others)
        size = np.abs(forces).sum() + np.abs(other_forces).sum()
        return float(np.abs(forces - other_forces).sum() / size) if size else 0.0
