"""What the grader needs of a game. An episode's return is the sum of its rewards, and higher is better."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

# The first of a game's endings is for an episode that ran out of steps. This one follows its last.
CUT_SHORT = -1


class Batch(ABC):
    """Episodes in progress, one for each seed."""

    def __init__(self, count: int) -> None:
        # The episodes that need an action now.
        self.playing = np.arange(count)
        self.returns = np.zeros(count)
        # Indices into the game's endings.
        self.endings = np.full(count, CUT_SHORT)

    @abstractmethod
    def observe(self) -> np.ndarray:
        """A row for each episode that is playing."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> None:
        """Make one move in each episode that is playing."""

    @abstractmethod
    def cut_short(self) -> None:
        """The player has failed. Settle the returns of the episodes that are left."""

    def copy(self) -> "Batch | None":
        """One that can be stepped apart from this one, if the game can make that cheaply."""
        return None


class Game(ABC):
    name: str
    # The numbers in one observation. In a `numbered` game that is one index, among `inputs` states.
    observation_size: int
    inputs: int
    numbered = False
    # None where an action is any number, such as a force.
    actions: int | None
    endings: tuple[str, ...]

    # Credit rises from a mean return of `floor` to one of `target`. No episode counts for more than `cap`.
    target: float
    floor: float
    cap = math.inf
    max_steps: int
    episodes = 100
    # How many are played while the result is too close to call.
    most_episodes = 1000
    # The most episodes that are in play at one time.
    at_once = 10_000

    @property
    def ceiling(self) -> float:
        """The mean return that no policy passes, where that is known."""
        return math.inf

    @abstractmethod
    def begin(self, seeds: Sequence[int]) -> Batch: ...

    @abstractmethod
    def replay(self, seed: int, observations: np.ndarray, actions: np.ndarray) -> dict[str, Any]:
        """What a page needs to draw this episode."""

    def difference(self, actions: np.ndarray, others: np.ndarray) -> float:
        """How unlike two lists of moves are, from 0 to 1."""
        return float(np.mean(actions != others))
