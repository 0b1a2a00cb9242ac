"""Where a run's values were at its end and where they were heading, with the noise averaged out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qgrader.checks.chain.runs import Run
from qgrader.checks.chain.updates import Update

# Keeps the squares of values that have blown up finite.
_CEILING = 1e100


class Trend(NamedTuple):
    run: Run
    start: np.ndarray
    last: np.ndarray
    # The mean values over the last half of the experience, and over the quarter before that.
    late: np.ndarray
    early: np.ndarray
    # How far the late readings scatter around a smooth path.
    jitter: np.ndarray

    @classmethod
    def of(cls, run: Run) -> "Trend":
        values = np.array([reading.values for reading in run.readings]).clip(-_CEILING, _CEILING)
        start, last = values[0], values[-1]
        if run.converged:
            return cls(run, start, last, last, last, np.zeros_like(last))
        sent = [reading.transitions for reading in run.readings]
        quarter, half = np.searchsorted(sent, (sent[-1] / 4, sent[-1] / 2), side="right")
        late, early = values[half:], values[min(quarter, half - 1) : half]
        bends = np.diff(late, 2, axis=0) if len(late) > 2 else np.zeros_like(late)
        # A second difference of independent noise has six times its variance.
        jitter = np.sqrt((bends**2).mean(axis=0) / 6)
        return cls(run, start, last, late.mean(axis=0), early.mean(axis=0), jitter)

    @property
    def exact(self) -> np.ndarray:
        return self.run.chain.exact

    @property
    def right(self) -> Update:
        return Update.of(self.run.chain.game)


def size(tables: Iterable[np.ndarray]) -> float:
    """The root mean square of all the numbers in several tables."""
    return float(np.sqrt(np.mean(np.concatenate(list(tables)) ** 2)))


def progress(trends: Sequence[Trend]) -> float:
    """The share of the error that went away while the experience last doubled. Negative if it grew."""
    before = size(trend.early - trend.exact for trend in trends)
    return 1 - size(trend.late - trend.exact for trend in trends) / max(before, 1e-9)
