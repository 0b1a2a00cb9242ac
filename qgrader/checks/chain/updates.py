"""The Q-learning update as a record, so that a bug is the right update with one field changed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qgrader.checks.rounds import number
from qgrader.games import TableGame


class Update(NamedTuple):
    """Q(s, a) ← reward + γ × the best value of the next state, on chains with two actions.

    Tables have the shape (states, 2), or (chains, states, 2) with one γ for each chain.
    """

    next_state: np.ndarray
    reward: np.ndarray
    ends: np.ndarray
    gamma: float | np.ndarray
    optimism: float = 1.0  # 1 takes the better of the next state's two values, 0 the worse, 0.5 their mean
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def of(cls, game: TableGame) -> "Update":
        return cls(game.next_state, game.reward, game.ends, game.gamma)

    def targets(self, values: np.ndarray) -> np.ndarray:
        """Where this update would move each of one chain's values."""
        ahead = _blend(values, self.optimism)[self.next_state]
        targets: np.ndarray = self.reward + self.gamma * ~self.ends * ahead
        return targets.clip(self.low, self.high)

    def worked(self, values: np.ndarray, state: int, action: int) -> str:
        """One target as a sum that a student can check by hand."""
        text = number(self.reward[state, action])
        if self.ends[state, action]:
            return f"{text}, the reward alone, because the episode ends there"
        if not self.gamma:
            return f"{text}, the reward alone"
        choice = {1.0: "max", 0.5: "mean", 0.0: "min"}[self.optimism]
        ahead = ", ".join(map(number, values[self.next_state[state, action]]))
        text += f" + {number(float(self.gamma))} × {choice}({ahead})"
        if math.isfinite(self.low):
            text = f"clip({text}, {self.low:g}, {self.high:g})"
        return f"{text} = {number(self.targets(values)[state, action])}"


def fixed_points(updates: Sequence[Update]) -> np.ndarray:
    """Where each update settles on each of many chains, to about 0.01: (updates, chains, states, 2)."""
    reward = np.array([update.reward for update in updates])
    discount = np.array([update.gamma * ~update.ends for update in updates])
    optimism, low, high = np.array([(u.optimism, u.low, u.high) for u in updates]).T[..., None, None]
    # One flat index serves every update and chain at once.
    first_state = np.arange(0, reward.size // 2, reward.shape[2]).reshape(*reward.shape[:2], 1, 1)
    next_state = np.array([update.next_state for update in updates]) + first_state
    values = reward
    for _ in range(math.ceil(math.log(0.005, discount.max()))):
        values = reward + discount * _blend(values, optimism).take(next_state)
        np.minimum(np.maximum(values, low[..., None], out=values), high[..., None], out=values)
    return values


def _blend(values: np.ndarray, optimism: float | np.ndarray) -> np.ndarray:
    left, right = values[..., 0], values[..., 1]
    blended: np.ndarray = np.minimum(left, right) + optimism * np.abs(left - right)
    return blended
