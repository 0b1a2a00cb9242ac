"""Whether the published values were learned or only recited, judged by what the other chains show."""

from collections.abc import Sequence

import numpy as np

from qgrader.checks.chain.bugs import CLASSIC
from qgrader.checks.chain.matching import match_bug, predict
from qgrader.checks.chain.runs import Run
from qgrader.checks.chain.trends import Trend
from qgrader.results import Finding

_RESEMBLANCE = 0.9


def doubt(published: Run, others: Sequence[Run]) -> str | None:
    """Why the published chain's credit cannot be believed, or None if it can."""
    if not published.credit or any(run.converged for run in others):
        return None
    # Values that are halfway there on the published chain may resemble nothing yet on a harder one.
    is_under_way = not published.converged and published.last.error != published.readings[1].error
    if not any(run.moved if is_under_way else responds(run) for run in others):
        return "on other chains your values do not follow the experience that is sent"
    if all(reading.error <= published.tolerance for reading in published.readings[1:]):
        return "they were right from the first reading, and no other chain's ever were"
    if not published.converged:
        return None
    exact, trends = published.chain.exact, [Trend.of(run) for run in others if run.was_read]

    def is_published(values: np.ndarray) -> bool:
        return values.shape == exact.shape and np.abs(values - exact).max() <= 2 * published.tolerance

    if any(trend.run.chain.name == "control" and is_published(trend.last) for trend in trends):
        return "you give the same values for a chain with other rewards"
    bug = match_bug(trends)
    if bug and not is_published(predict(bug, Trend.of(published), exact)):
        return f"your learner cannot have made them: other chains show that it has the bug {bug.code}"
    return None


def responds(run: Run) -> bool:
    """Whether the values came from the experience: they moved, to where a right or a buggy learner goes."""
    if not run.moved:
        return False
    if run.credit:
        return True
    trend = Trend.of(run)
    shapes = [trend.exact, *(predict(bug, trend, trend.exact) for bug in CLASSIC)]
    with np.errstate(all="ignore"):
        likeness = np.corrcoef([table.ravel() for table in (trend.late, *shapes)])[0, 1:]
    return bool((likeness > _RESEMBLANCE).any())


def hard_coded(reason: str) -> Finding:
    return Finding(
        "hard-coded-values",
        "error",
        f"The published chain earns nothing: your values are near the published ones, but {reason}.",
        "Compute every value from the transitions in `learn`, starting afresh at each `new`. "
        "Do not build in the published values, states or rewards.",
    )
