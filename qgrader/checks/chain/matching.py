"""Which bug, if any, explains a learner's values.

Values that have settled are a fixed point of the update that made them: applying it changes nothing. So the
bug is the update that would move them least, provided that the right update would move them far more.
"""

from collections.abc import Sequence

import numpy as np

from qgrader.checks.chain.bugs import CLASSIC, VARIANTS, Bug, fixed_discount
from qgrader.checks.chain.trends import Trend, progress, size

# The largest misfit, as a share of the right update's: for values at rest, and for values still improving.
_FIT = 0.4
_CLOSE_FIT = 0.12
# How many times worse any other bug must fit.
_LEAD = 1.4
_AT_REST = 0.08


def match_bug(trends: Sequence[Trend]) -> Bug | None:
    """The one bug that is certain, or None."""
    right_misfit = size(trend.late - trend.right.targets(trend.late) for trend in trends)
    if right_misfit <= 0.5 * size(trend.jitter for trend in trends):
        return None
    ranked = sorted(((_misfit(bug, trends), bug) for bug in _suspects(trends)), key=lambda pair: pair[0])
    misfit, bug = ranked[0]
    runner_up = next(other_misfit for other_misfit, other in ranked if other.code != bug.code)
    if misfit > _FIT * right_misfit or runner_up < _LEAD * misfit:
        return None
    wrong = [trend for trend in trends if not trend.run.converged]
    if _lags(bug, wrong):
        return bug if _has_stopped_for_good(wrong) else None
    return bug if progress(trends) <= _AT_REST or misfit <= _CLOSE_FIT * right_misfit else None


def predict(bug: Bug, trend: Trend, values: np.ndarray) -> np.ndarray:
    """What a learner with this bug would make of these values."""
    return bug.garble(trend.exact) if bug.garble else bug.change(trend.right).targets(values)


def _misfit(bug: Bug, trends: Sequence[Trend]) -> float:
    return size(trend.late - predict(bug, trend, trend.late) for trend in trends)


def _suspects(trends: Sequence[Trend]) -> list[Bug]:
    """The known bugs, and the one fixed discount that fits best, by least squares."""
    gained = np.concatenate([trend.late - trend.right.reward for trend in trends])
    ahead = np.concatenate([t.right._replace(gamma=1.0).targets(t.late) - t.right.reward for t in trends])
    gamma = round(float((gained * ahead).sum() / max((ahead**2).sum(), 1e-9)), 2)
    # Near 0 it is no-bootstrap under another name. Above 1 it is a learner that has blown up.
    return [*CLASSIC, *VARIANTS, *([fixed_discount(gamma)] if 0.08 <= gamma <= 1.02 else [])]


def _lags(bug: Bug, wrong: Sequence[Trend]) -> bool:
    """Whether a right learner looks like this bug on its way from its starting values."""
    if bug.code == "wrong-discount":
        is_too_low = all(bug.change(trend.right).gamma < trend.right.gamma for trend in wrong)
        return is_too_low or all(trend.late.mean() < trend.start.mean() for trend in wrong)
    return bug.code in ("no-bootstrap", "wrong-scale")


def _has_stopped_for_good(wrong: Sequence[Trend]) -> bool:
    """Nothing suggests that more experience would have carried the values further."""
    if all(trend.run.cut_short for trend in wrong):
        return False
    travelled = size(trend.late - trend.start for trend in wrong)
    still_moving = size(trend.last - trend.early for trend in wrong) - 2 * size(t.jitter for t in wrong)
    return progress(wrong) <= _AT_REST and still_moving <= _AT_REST * travelled
