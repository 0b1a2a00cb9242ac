"""What the cart games have in common."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..game import Batch, Game

LASTED, FELL, OFF_TRACK = range(3)


class CartGame(Game):
    """A pole on a cart, whose return is its seconds up. States are rows of x, v, θ, ω, one for each cart."""

    observation_size = inputs = 4
    endings = ("lasted", "fell", "off-track")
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

    def observe(self, states: np.ndarray) -> np.ndarray:
        """What a player is told."""
        return states

    def off_track(self, states: np.ndarray) -> np.ndarray:
        beyond: np.ndarray = np.abs(states[:, 0]) > self.track_half_width
        return beyond

    def ended(self, states: np.ndarray) -> np.ndarray:
        over: np.ndarray = (np.abs(self.tilt(states)) > self.fallen_radians) | self.off_track(states)
        return over

    @property
    def ceiling(self) -> float:
        return round(self.max_steps * self.step_seconds, 9)

    def steps_in(self, seconds: float) -> int:
        return math.ceil(seconds / self.step_seconds - 1e-9)

    def begin(self, seeds: Sequence[int]) -> Batch:
        return _Carts(self, seeds)

    def replay(self, seed: int, observations: np.ndarray, actions: np.ndarray) -> dict[str, Any]:
        states = observations.astype(float)
        states = np.concatenate([states, self.step(states[-1:], actions[-1:])])
        return {
            "x": states[:, 0].round(3).tolist(),
            "tilt": self.tilt(states).round(3).tolist(),
            "force": self.force(actions).round(3).tolist(),
        }


class _Carts(Batch):
    def __init__(self, game: CartGame, seeds: Sequence[int]) -> None:
        super().__init__(len(seeds))
        self._game, self._states, self._steps = game, game.start(seeds), 0

    def observe(self) -> np.ndarray:
        return self._game.observe(self._states)

    def step(self, actions: np.ndarray) -> None:
        game = self._game
        self._states = game.step(self._states, actions)
        self._steps += 1
        ended = game.ended(self._states)
        if ended.any():
            done = self.playing[ended]
            self.returns[done] = self._seconds()
            self.endings[done] = np.where(game.off_track(self._states[ended]), OFF_TRACK, FELL)
            self.playing, self._states = self.playing[~ended], self._states[~ended]
        if self._steps >= game.max_steps:
            self.endings[self.playing] = LASTED
            self.cut_short()

    def cut_short(self) -> None:
        self.returns[self.playing] = self._seconds()
        self.playing = self.playing[:0]

    def copy(self) -> Batch:
        twin = object.__new__(_Carts)  # copy.copy is three times as slow
        vars(twin).update(vars(self), returns=self.returns.copy(), endings=self.endings.copy())
        return twin

    def _seconds(self) -> float:
        return round(self._steps * self._game.step_seconds, 9)
