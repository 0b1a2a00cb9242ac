"""A game's default target and floor: the best policy must pass, and blind play must earn nothing."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from qgrader.games.gymnasium.engine import Env

_STANDARD_ERRORS = 3
_SHARE_BELOW_BEST = 0.05
_STEPS_MEASURED = 60_000
_CONSTANT_ACTIONS_TRIED = 8


class Spread(NamedTuple):
    """Of one policy's returns."""

    mean: float
    deviation: float

    def margin(self, episodes: int) -> float:
        return _STANDARD_ERRORS * self.deviation / math.sqrt(episodes)


def default_target(threshold: float | None, best: Spread | None, episodes: int) -> float | None:
    """The game's own threshold, unless the best policy could miss it."""
    if best is None or (threshold is not None and threshold <= best.mean - best.margin(episodes)):
        return threshold
    return _two_digits(best.mean - max(best.margin(episodes), _SHARE_BELOW_BEST * abs(best.mean)), math.floor)


def default_floor(blind: list[Spread], episodes: int) -> float:
    """Above what random play, or any one action over and over, gets by luck."""
    return _two_digits(max(policy.mean + policy.margin(episodes) for policy in blind), math.ceil)


def _two_digits(number: float, rounding: Callable[[float], int]) -> float:
    if abs(number - round(number)) < 1e-6:
        return float(round(number))
    unit = min(10.0 ** (math.floor(math.log10(abs(number))) - 1), 1.0)
    return round(rounding(number / unit) * unit, 12)


def measure_blind_play(env: Env, actions: list[int]) -> list[Spread]:
    """Random play, and each single action, on fixed seeds."""
    random = np.random.default_rng(0)
    choices = [actions, *([action] for action in actions[:_CONSTANT_ACTIONS_TRIED])]
    spreads = []
    for among in choices:
        returns: list[float] = []
        steps = 0
        while len(returns) < 3 or (steps < _STEPS_MEASURED / len(choices) and len(returns) < 10_000):
            env.reset(seed=len(returns))
            total, over = 0.0, False
            while not over:
                _, reward, ended, timed_out, _ = env.step(among[random.integers(len(among))])
                total, steps, over = total + float(reward), steps + 1, ended or timed_out
            returns.append(total)
        # The mean is itself uncertain, so lean to its high side.
        measured = Spread(float(np.mean(returns)), float(np.std(returns)))
        spreads.append(measured._replace(mean=measured.mean + measured.margin(len(returns)) / 2))
    return spreads


class Tables:
    """One of Gymnasium's toy text games, whose transition tables give any policy's returns exactly."""

    def __init__(self, game: Any, max_steps: int) -> None:
        outcomes = [[game.P[state][action] for action in sorted(game.P[state])] for state in sorted(game.P)]
        most = max(len(move) for state in outcomes for move in state)
        table = np.array(
            [[[*move, *[(0, 0, 0, 0)] * (most - len(move))] for move in state] for state in outcomes]
        )
        self._chance, self._reward, self._goes_on = table[..., 0], table[..., 2], 1 - table[..., 3]
        self._next = table[..., 1].astype(int)
        self._starts, self._max_steps = game.initial_state_distrib, max_steps

    def best_play(self) -> Spread:
        return self._spread(
            lambda means, values: np.take_along_axis(values, means.argmax(1)[:, None], 1)[:, 0]
        )

    def blind_play(self) -> list[Spread]:
        def always(action: int, means: np.ndarray, values: np.ndarray) -> np.ndarray:
            return values[:, action]

        constant = [self._spread(partial(always, action)) for action in range(self._next.shape[1])]
        return [self._spread(lambda means, values: values.mean(axis=1)), *constant]

    def _spread(self, choose: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Spread:
        """Work back from the step limit. `choose` picks from `values` as the policy would, given `means`."""
        mean = square = np.zeros(len(self._next))
        for _ in range(self._max_steps):
            onward, onward_square = self._goes_on * mean[self._next], self._goes_on * square[self._next]
            means = (self._chance * (self._reward + onward)).sum(axis=2)
            squares = (self._chance * (self._reward * (self._reward + 2 * onward) + onward_square)).sum(
                axis=2
            )
            before, mean, square = mean, choose(means, means), choose(means, squares)
            if np.array_equal(before, mean):
                break
        overall = float(self._starts @ mean)
        return Spread(overall, math.sqrt(max(float(self._starts @ square) - overall**2, 0)))
