"""What the three checks share: the requests that they send, and how long they wait for a learner."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from qgrader.checks import chain
from qgrader.checks.attempt import Attempt
from qgrader.checks.chain.bugs import SPOILS_ANY_FIT
from qgrader.checks.rounds import Run, diverging, not_learning
from qgrader.results import Finding

MOST_STEPS = 400_000
LARGEST_ROUND = 2048
# No bug is named on fewer training steps than this.
FEWEST_STEPS = 1024


class Agent(Protocol):
    """The part of a running program that these checks talk to. Any call may raise SubmissionError."""

    def allow(self, seconds: float) -> None: ...
    def agent(self, inputs: int, actions: int, gamma: float, memory: int) -> None: ...
    def remember(self, transitions: np.ndarray) -> None: ...
    def train(self, steps: int) -> None: ...
    def predict(self, states: np.ndarray) -> np.ndarray: ...
    def choose(self, epsilon: float, states: np.ndarray) -> np.ndarray: ...


# Gives the running program, and starts it afresh if it has died.
Start = Callable[[], Agent]
# Asked only of a learner that has had FEWEST_STEPS, because the answer may take a run of `chain`.
Obstacle = Callable[[], str | None]


def known_obstacle(attempt: Attempt) -> str | None:
    """The code of a bug that `chain` has shown, and that no amount of training gets past."""
    if "chain" not in attempt.assignment.rubric:
        return None
    return next((f.code for f in chain.check(attempt).findings if f.code in SPOILS_ANY_FIT), None)


def is_hopeless(run: Run, obstacle: Obstacle) -> bool:
    return run.last.effort >= FEWEST_STEPS and (run.has_blown_up or not run.moved or bool(obstacle()))


def plain_failure(run: Run, by_hand: str) -> list[Finding] | None:
    """The findings of a run whose values blew up or never moved, or whose program failed first."""
    faults = [run.fault] if run.fault else []
    if run.has_blown_up:
        return [*faults, diverging(more=by_hand)]
    if run.fault and not (run.timed_out and run.moved):
        return faults
    if not run.moved:
        seen = f"Your values never changed in {run.last.effort:,} training steps."
        return [not_learning(seen, "train", "predict", f"Do not wait for a fuller buffer. {by_hand}")]
    return None


def mend_first(obstacle: str) -> str:
    return f"Mend `{obstacle}` first, which the chain check found: it keeps any values from being learned."
