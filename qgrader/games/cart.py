"""What the cart games have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np


class CartGame(ABC):
    """A pole on a cart. Every method takes all carts at once: states are rows of x, v, θ, ω."""

    name: str
    actions: int | None
    step_seconds: float
    track_half_width: float
    fallen_radians: float

    @abstractmethod
    def start(self, seeds: Iterable[int]) -> np.ndarray:
        """One cart for each seed."""

    @abstractmethod
    def step(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The states one step later. The arguments are left as they were."""

    @abstractmethod
    def tilt(self, states: np.ndarray) -> np.ndarray:
        """Radians from upright. A force of the same sign rights the pole."""

    @abstractmethod
    def force(self, actions: np.ndarray) -> np.ndarray:
        """The force that each action puts on its cart; positive is to the right."""

    @abstractmethod
    def legal(self, actions: np.ndarray) -> np.ndarray:
        """Which of these numbers are actions of this game."""

    def observe(self, states: np.ndarray) -> np.ndarray:
        """What a player is told."""
        return states

    def off_track(self, states: np.ndarray) -> np.ndarray:
        beyond: np.ndarray = np.abs(states[:, 0]) > self.track_half_width
        return beyond

    def ended(self, states: np.ndarray) -> np.ndarray:
        over: np.ndarray = (np.abs(self.tilt(states)) > self.fallen_radians) | self.off_track(states)
        return over
