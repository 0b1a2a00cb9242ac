"""One learner on one chain: send experience in growing rounds, and read its values after each."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks.chain.chains import Chain
from qgrader.checks.chain.updates import Update
from qgrader.checks.rounds import Run, Trend, rounds

_FIRST_ROUND = 64
_LARGEST_ROUND = 4096
_LARGEST_DRIFT = 0.1
# A learner may wait this long before it trains, or before it refreshes a target network. One that runs out of
# time cannot wait as long.
_PATIENCE, _PATIENCE_IN_TIME = 50_000, 20_000


class Learner(Protocol):
    """The part of a running program that this check talks to. Any request may raise SubmissionError."""

    def allow(self, seconds: float) -> None: ...
    def new(self, states: int, actions: int, gamma: float) -> None: ...
    def learn(self, transitions: np.ndarray) -> None: ...
    def values(self, count: int) -> np.ndarray: ...
    def close(self) -> None: ...


class ChainRun(Run):
    """Its readings have a row for each state and a column for each action."""

    def __init__(self, chain: Chain, assignment: Assignment) -> None:
        super().__init__(chain.exact)
        self.chain, self.right = chain, Update.of(chain.game)
        self.tolerance, self._limit = assignment.chain.tolerance, assignment.chain.transitions
        self._seconds = assignment.limits.run_seconds

    def feed(self, program: Callable[[], Learner]) -> Iterator[tuple[int, np.ndarray]]:
        game, learner = self.chain.game, program()
        table, random = game.transitions(), np.random.default_rng(self.chain.entropy)
        learner.allow(self._seconds)
        learner.new(game.states, game.actions, game.gamma)
        yield 0, learner.values(len(table)).reshape(self.exact.shape)
        for sent, total in rounds(_FIRST_ROUND, _LARGEST_ROUND, self._limit):
            # A shuffle rather than independent draws, so that each round covers every state and action.
            learner.learn(table[random.permutation(np.arange(sent, total) % len(table))])
            yield total, learner.values(len(table)).reshape(self.exact.shape)

    @property
    def converged(self) -> bool:
        return self.was_read and self.last.error <= self.tolerance

    @property
    def has_settled(self) -> bool:
        return self.has_held(self.tolerance) and (
            float(np.abs(self.last.values - self.halfway.values).max()) <= _LARGEST_DRIFT
        )

    @property
    def was_waited_for(self) -> bool:
        """It got so much experience that standing still proves something."""
        patience = _PATIENCE_IN_TIME if self.fault else max(_PATIENCE, self._limit // 2)
        return self.was_read and (self.last.effort > patience or self.last.effort == self._limit)

    @property
    def credit(self) -> float:
        if not self.was_read:
            return 0.0
        worthless = self.chain.constant_error
        return min(max((worthless - self.last.error) / (worthless - self.tolerance), 0.0), 1.0)

    def _find_trend(self) -> Trend:
        if not self.converged:
            return super()._find_trend()
        last, calm = self.last.values, np.zeros_like(self.exact)
        return Trend(self.readings[0].values, last, last, last, calm, calm)
