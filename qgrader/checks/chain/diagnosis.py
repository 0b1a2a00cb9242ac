"""The one finding that says why a learner's values are wrong."""

from collections.abc import Sequence

import numpy as np

from qgrader.checks.chain.bugs import Bug
from qgrader.checks.chain.matching import match_bug, predict
from qgrader.checks.chain.runs import Run
from qgrader.checks.chain.trends import Trend, progress, size
from qgrader.checks.chain.updates import number
from qgrader.results import Finding

# No chain's exact values reach 4.
_BLOWN_UP = 50.0
_SLOW_HINT = (
    "It may only be slow. Stored targets go stale in a long queue: store transitions and compute each target "
    "when you train on it, or shorten the queue. Otherwise raise the learning rate, refresh a target "
    "network more often, and feed the state one-hot, not as one number."
)


def diagnose(runs: Sequence[Run]) -> Finding | None:
    """None where the values are right, or where a fault stopped the learner before they could tell."""
    trends = [Trend.of(run) for run in runs if run.was_read]
    wrong = [trend for trend in trends if not trend.run.converged]
    if not wrong:
        return None
    if not any(trend.run.moved for trend in trends):
        return _not_learning(wrong)
    if bug := match_bug(trends):
        return _accuse(bug, wrong)
    if blown_up := [trend for trend in wrong if _has_blown_up(trend.run)]:
        return _diverging(blown_up[0])
    finished = [trend for trend in wrong if not trend.run.fault or trend.run.timed_out]
    return (_still_converging(finished) or _unexplained(finished)) if finished else None


def _accuse(bug: Bug, wrong: Sequence[Trend]) -> Finding:
    def clarity(trend: Trend) -> np.ndarray:
        """High for a value that is far off, that the bug explains, and that the right update does not."""
        values = trend.last
        shown = np.minimum(np.abs(values - trend.right.targets(values)), np.abs(values - trend.exact))
        cleared: np.ndarray = shown - 2 * np.abs(values - predict(bug, trend, values))
        return cleared

    # The published chain comes first, and is the one that a student can replay.
    trend = next((t for t in wrong if clarity(t).max() > 0.15), max(wrong, key=lambda t: clarity(t).max()))
    state, action = _largest(clarity(trend).round(2))
    message = f"{bug.cause} {_beside_exact(trend, state, action)}"
    if not bug.garble:
        message += f" Yours fits {bug.change(trend.right).worked(trend.last, state, action)}."
    return Finding(bug.code, "error", message, bug.hint)


def _not_learning(wrong: Sequence[Trend]) -> Finding | None:
    finished = [trend for trend in wrong if not trend.run.cut_short]
    if not finished:
        return None
    sent = finished[0].run.last.transitions
    return Finding(
        "not-learning",
        "error",
        f"Your values never changed in {sent:,} transitions. {_worst_value(finished[0])}",
        "Check that `learn` trains the same table or network that `values` reads, and that the learning "
        "rate is not 0.",
    )


def _has_blown_up(run: Run) -> bool:
    return run.last.error > _BLOWN_UP + run.readings[0].error


def _diverging(trend: Trend) -> Finding:
    return Finding(
        "diverging-values",
        "error",
        f"Your values grow far beyond anything that the rewards could add up to. {_worst_value(trend)}",
        "Check that the target multiplies by GAMMA and that the step is rate × (target − Q). "
        "If both are right, lower the learning rate.",
    )


def _still_converging(wrong: Sequence[Trend]) -> Finding | None:
    worst = max(wrong, key=lambda trend: trend.run.last.error)
    error = size(trend.late - trend.exact for trend in wrong)
    jitter = size(trend.jitter for trend in wrong)
    if error < 2 * jitter < 1:
        cause = "Your values were still jumping around the right ones"
        hint = "Lower the learning rate, or train on batches, so that the values can settle."
    elif _is_improving(wrong):
        cause, hint = "Your values were still moving toward the right ones", _SLOW_HINT
    elif all(trend.run.timed_out for trend in wrong):
        cause, hint = "Your values were not yet right when time ran out", _SLOW_HINT
    else:
        return None
    message = f"{cause}, after {worst.run.last.transitions:,} transitions. {_worst_value(worst)}"
    return Finding("still-converging", "review", message, hint)


def _is_improving(wrong: Sequence[Trend]) -> bool:
    """The error is falling fast, or by more than noise could make it."""
    gain = progress(wrong) * size(trend.early - trend.exact for trend in wrong)
    steady = gain > max(size(trend.jitter for trend in wrong), 1e-6)
    return steady or progress(wrong) > 0.08


def _unexplained(wrong: Sequence[Trend]) -> Finding:
    return Finding(
        "unexplained-values",
        "error",
        f"Your values are wrong and have stopped improving, but no known bug fits. {_worst_value(wrong[0])}",
        "Swap your network for a table. If the table converges, check the network: one-hot states, a lower "
        "learning rate, only the taken action's output trained. If not, work one update through by hand.",
    )


def _worst_value(trend: Trend) -> str:
    return _beside_exact(trend, *_largest(np.abs(trend.last - trend.exact)))


def _beside_exact(trend: Trend, state: int, action: int) -> str:
    learned = number(trend.run.last.values[state, action])
    return (
        f"On {trend.run.chain.title}, your Q(state {state}, action {action}) is {learned}; "
        f"it should be {trend.right.worked(trend.exact, state, action)}."
    )


def _largest(table: np.ndarray) -> tuple[int, int]:
    return divmod(int(table.argmax()), int(table.shape[1]))
