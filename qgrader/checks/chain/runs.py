"""One learner on one chain: send experience in growing rounds, and read its values after each."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks.chain.chains import Chain
from qgrader.errors import SubmissionError
from qgrader.results import Finding

_FIRST_ROUND = 64
_LARGEST_ROUND = 4096
_LARGEST_DRIFT = 0.1
# A learner may wait this long before it trains, or before it refreshes a target network.
_PATIENCE = 20_000


class Learner(Protocol):
    """The part of a running program that this check talks to. Any call may raise SubmissionError."""

    def allow(self, seconds: float) -> None: ...
    def new(self, states: int, actions: int, gamma: float) -> None: ...
    def learn(self, transitions: np.ndarray) -> None: ...
    def values(self, count: int) -> np.ndarray: ...


class Reading(NamedTuple):
    transitions: int
    values: np.ndarray  # (states, actions)
    error: float


class Run(NamedTuple):
    chain: Chain
    tolerance: float
    # The first one is from before any experience.
    readings: list[Reading]
    fault: Finding | None

    @property
    def was_read(self) -> bool:
        """Whether the learner ever gave values after some experience."""
        return len(self.readings) > 1

    @property
    def last(self) -> Reading:
        return self.readings[-1]

    @property
    def converged(self) -> bool:
        return self.was_read and self.last.error <= self.tolerance

    @property
    def timed_out(self) -> bool:
        return self.fault is not None and self.fault.code == "time-limit"

    @property
    def cut_short(self) -> bool:
        """Stopped so early that standing still proves nothing."""
        return self.fault is not None and (not self.was_read or self.last.transitions < _PATIENCE)

    @property
    def moved(self) -> bool:
        return any((reading.values != self.readings[0].values).any() for reading in self.readings[1:])

    @property
    def credit(self) -> float:
        if not self.was_read:
            return 0.0
        worthless = self.chain.constant_error
        return min(max((worthless - self.last.error) / (worthless - self.tolerance), 0.0), 1.0)


def run_chain(program: Callable[[], Learner], chain: Chain, assignment: Assignment) -> Run:
    game, tolerance = chain.game, assignment.chain.tolerance
    table = game.transitions()
    random = np.random.default_rng(chain.entropy)
    readings: list[Reading] = []
    try:
        learner = program()
        learner.allow(assignment.limits.run_seconds)
        learner.new(game.states, game.actions, game.gamma)
        for total in _totals(assignment.chain.transitions):
            if readings:
                # A shuffle rather than independent draws, so that each round covers every state and action.
                learner.learn(
                    table[random.permutation(np.arange(readings[-1].transitions, total) % len(table))]
                )
            values = learner.values(len(table)).reshape(chain.exact.shape)
            readings.append(Reading(total, values, float(np.abs(values - chain.exact).max())))
            if _has_settled(readings, tolerance):
                break
    except SubmissionError as error:
        return Run(chain, tolerance, readings, error.finding)
    return Run(chain, tolerance, readings, None)


def _totals(limit: int) -> Iterator[int]:
    """How much has been sent at each reading: 0, 64, 96, 128, 192, 256, ... then equal steps."""
    yield 0
    total = _FIRST_ROUND
    while total < limit:
        yield total
        total += min(2 ** (total.bit_length() - 2), _LARGEST_ROUND)
    yield limit


def _has_settled(readings: list[Reading], tolerance: float) -> bool:
    """Right now, right with half the experience, and about the same: not just passing through."""
    now = readings[-1]
    if now.error > tolerance or not now.transitions:
        return False
    then = next(reading for reading in reversed(readings) if 2 * reading.transitions <= now.transitions)
    drift = float(np.abs(now.values - then.values).max())
    return then.transitions > 0 and then.error <= tolerance and drift <= _LARGEST_DRIFT
