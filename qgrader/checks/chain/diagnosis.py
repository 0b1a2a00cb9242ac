"""The one finding that says why a learner's values are wrong."""

import numpy as np

from qgrader.checks.chain.bugs import Bug
from qgrader.checks.chain.matching import (
    Runs,
    is_improving,
    is_underfitted,
    jitter,
    late_error,
    match_bug,
    predict,
)
from qgrader.checks.chain.runs import ChainRun
from qgrader.checks.rounds import diverging, not_learning, number, still_converging
from qgrader.results import Finding

_SLOW_HINT = (
    "It may only be slow. Stored targets go stale in a long queue: store transitions and compute each target "
    "when you train on it, or shorten the queue. Otherwise raise the learning rate, refresh a target "
    "network more often, and feed the state one-hot, not as one number."
)


def diagnose(runs: Runs) -> Finding | None:
    """None where the values are right, or where a fault stopped the learner before they could tell."""
    runs = [run for run in runs if run.was_read]
    wrong = [run for run in runs if not run.converged]
    if not wrong:
        return None
    if not any(run.moved for run in runs):
        return _not_learning(wrong)
    if bug := match_bug(runs):
        return _accuse(bug, wrong)
    if blown_up := [run for run in wrong if run.has_blown_up]:
        return diverging(_worst_value(blown_up))
    finished = [run for run in wrong if not run.fault or run.timed_out]
    return (_still_converging(finished) or _unexplained(finished)) if finished else None


def _accuse(bug: Bug, wrong: Runs) -> Finding:
    def clarity(run: ChainRun) -> np.ndarray:
        """High for a value that is far off, that the bug explains, and that the right update does not."""
        values = run.last.values
        shown = np.minimum(np.abs(values - run.right.targets(values)), np.abs(values - run.exact))
        cleared: np.ndarray = shown - 2 * np.abs(values - predict(bug, run, values))
        return cleared

    # The published chain comes first, and is the one that a student can replay.
    run = next((r for r in wrong if clarity(r).max() > 0.1), max(wrong, key=lambda r: clarity(r).max()))
    values, (state, action) = run.last.values, _largest(clarity(run).round(2))
    message = f"{bug.cause} {_beside_exact(run, state, action)}"
    adds_up = abs(predict(bug, run, values)[state, action] - values[state, action]) < 0.05
    if adds_up and not (bug.garble or bug.pull or run.chain.is_secret):
        message += f" Yours fits {bug.change(run.right).worked(values, state, action)}."
    return Finding(bug.code, "error", message, bug.hint, withheld=run.chain.is_secret)


def _not_learning(wrong: Runs) -> Finding | None:
    if not (waited_for := [run for run in wrong if run.was_waited_for]):
        return None
    seen = f"Your values never changed in {waited_for[0].last.effort:,} transitions. {_worst_value(wrong)}"
    return not_learning(seen, "learn", "values")


def _still_converging(wrong: Runs) -> Finding | None:
    if late_error(wrong) < 2 * jitter(wrong) < 1:
        cause = "Your values were still jumping around the right ones"
        hint = "Lower the learning rate, or train on batches, so that the values can settle."
    elif is_improving([run for run in wrong if run.was_waited_for or run.fault] or wrong):
        cause, hint = "Your values were still moving toward the right ones", _SLOW_HINT
    elif all(run.timed_out for run in wrong):
        cause, hint = "Your values were not yet right when time ran out", _SLOW_HINT
    elif all(map(is_underfitted, wrong)):
        cause = "Your values met their targets on average, but not yet one by one"
        hint = (
            "It may only be slow: use Adam or larger first weights, and one output an action. Check too that "
            "the outputs and targets have the same shape in the loss: (n, 1) against (n,) trains their mean."
        )
    else:
        return None
    sent = max(run.last.effort for run in wrong)
    return still_converging(f"{cause}, after {sent:,} transitions. {_worst_value(wrong)}", hint)


def _unexplained(wrong: Runs) -> Finding:
    return Finding(
        "unexplained-values",
        "error",
        f"Your values are wrong and have stopped improving, but no known bug fits. {_worst_value(wrong)}",
        "Check that `new` starts everything afresh. Then swap your network for a table. If the table "
        "converges, check the network: one-hot states, a lower learning rate, only the taken action's output "
        "trained. If not, work one update through by hand.",
    )


def _worst_value(wrong: Runs) -> str:
    run = max(wrong, key=lambda run: (run.chain.name == "published", run.last.error))
    return _beside_exact(run, *_largest(np.abs(run.last.values - run.exact)))


def _beside_exact(run: ChainRun, state: int, action: int) -> str:
    if run.chain.is_secret:
        return (
            f"It shows on {run.chain.title}, whose numbers are secret. To see some, run `qgrade check` with "
            "the students' assignment file."
        )
    title = run.chain.title + " of the students' games" * (run.chain.name != "published")
    return (
        f"On {title}, your Q(state {state}, action {action}) is {number(run.last.values[state, action])}; "
        f"it should be {run.right.worked(run.exact, state, action)}."
    )


def _largest(table: np.ndarray) -> tuple[int, int]:
    return divmod(int(table.argmax()), int(table.shape[1]))
