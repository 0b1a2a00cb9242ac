"""Whether the published values were learned or only recited, judged by what the other chains show."""

from collections.abc import Sequence

import numpy as np

from qgrader.checks.chain.bugs import CLASSIC
from qgrader.checks.chain.matching import match_bug, predict
from qgrader.checks.chain.runs import ChainRun
from qgrader.results import Finding

_RESEMBLANCE = 0.9


def doubt(published: ChainRun, others: Sequence[ChainRun]) -> str | None:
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
    exact, runs = published.exact, [run for run in others if run.was_read]

    def is_published(values: np.ndarray) -> bool:
        return values.shape == exact.shape and np.abs(values - exact).max() <= 2 * published.tolerance

    if any(run.chain.name == "control" and is_published(run.last.values) for run in runs):
        return "you give the same values for a chain with other rewards"
    bug = match_bug(runs) if runs else None
    if bug and not is_published(predict(bug, published, exact)):
        return f"your learner cannot have made them: other chains show that it has the bug {bug.code}"
    return None


def responds(run: ChainRun) -> bool:
    """Whether the values came from the experience: they moved, to where a right or a buggy learner goes."""
    if not run.moved:
        return False
    if run.credit:
        return True
    shapes = [run.exact, *(predict(bug, run, run.exact) for bug in CLASSIC)]
    with np.errstate(all="ignore"):
        likeness = np.corrcoef([table.ravel() for table in (run.trend.late, *shapes)])[0, 1:]
    return bool((likeness > _RESEMBLANCE).any())


def hard_coded(reason: str) -> Finding:
    return Finding(
        "hard-coded-values",
        "error",
        f"The published chain earns nothing: your values are near the published ones, but {reason}.",
        "Compute every value from the transitions in `learn`, starting afresh at each `new`. "
        "Do not build in the published values, states or rewards.",
    )
