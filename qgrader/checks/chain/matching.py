"""Which bug, if any, explains a learner's values, and whether more experience could change that.

Values that have settled are a fixed point of the update that made them: applying it changes nothing. So the
bug is the update that would move them least, provided that the right update would move them far more.
"""

from collections.abc import Sequence

import numpy as np

from qgrader.checks.chain import bugs
from qgrader.checks.chain.bugs import Bug
from qgrader.checks.chain.runs import ChainRun
from qgrader.checks.rounds import size

Runs = Sequence[ChainRun]

# The largest misfit, as a share of the right update's: for quiet values, and however much they jump.
_FIT, _NOISY_FIT = 0.15, 0.4
# How many times worse any other bug must fit.
_LEAD = 1.4
# Values at rest shed at most this share of their error, and of their way so far, as the experience doubles.
_RESTING_PROGRESS, _RESTING_DRIFT = 0.02, 0.08
# No chain is given up on fewer transitions: where a bug fits, and where none does.
_FEWEST_FITTED, _FEWEST = 256, 1024


def match_bug(runs: Runs) -> Bug | None:
    """The one bug that the evidence leaves, or None."""
    fits = _fitting_bugs(runs)
    if _agree(fits) and _is_no_phase(fits[0], runs):
        return fits[0]
    return bugs.TANH_OUTPUT if _ends_in_tanh(runs) else None


def has_shown_enough(run: ChainRun, earlier: Runs) -> bool:
    """Whether a wrong chain can be given up, because more experience would only show the same."""
    sent = run.last.effort
    if run.converged or sent < _FEWEST_FITTED:
        return False
    if sent >= _FEWEST and (run.has_blown_up or _ends_in_tanh([run])):
        return True
    is_stuck, runs = _is_stuck(run), [*(one for one in earlier if one.was_read), run]
    if is_stuck and run.was_waited_for and not is_underfitted(run):
        return True
    if first := next(filter(_stayed_wrong, earlier), None):
        # That chain has shown that this learner stays wrong, and how long it takes to get there.
        pace = _came_to_rest(first)
        if is_stuck and sent >= max(_FEWEST, 4 * (pace if first.was_waited_for else first.last.effort)):
            return True
        if 2 * sent < pace or not _agree(fits := _fitting_bugs(runs)):
            return False
        is_passing = fits[0].on_the_way and progress([run]) > _RESTING_DRIFT
        return _fits_closely(fits[0], run) and not is_passing
    if not (is_stuck or (sent >= _FEWEST and _runs_away([run]))) or not (fits := _fitting_bugs(runs)):
        return False
    return (is_stuck or fits[0].code == "wrong-discount") and _is_no_phase(fits[0], runs)


def predict(bug: Bug, run: ChainRun, values: np.ndarray) -> np.ndarray:
    """What a learner with this bug would make of these values."""
    if bug.garble:
        return bug.garble(run.exact)
    return bug.pull(run.right, values) if bug.pull else bug.change(run.right).targets(values)


def progress(runs: Runs) -> float:
    """The share of the error that went away while the experience last doubled. Negative if it grew."""
    before = size(*(run.trend.early - run.exact for run in runs))
    return 1 - late_error(runs) / max(before, 1e-9)


def late_error(runs: Runs) -> float:
    return size(*(run.trend.late - run.exact for run in runs))


def jitter(runs: Runs) -> float:
    return size(*(run.trend.jitter for run in runs))


def is_improving(runs: Runs) -> bool:
    """The error is falling fast, or by more than noise could make it."""
    return progress(runs) > _RESTING_DRIFT or progress(runs) * late_error(runs) > max(_noise(runs), 1e-6)


def is_underfitted(run: ChainRun) -> bool:
    """The values meet the right targets on average, though not one by one.

    A right network that has learned only a rough shape does that, and can rest there long before it goes on.
    """
    misses = run.right.targets(run.trend.late) - run.trend.late
    return run.moved and bool(np.abs(misses.mean(axis=0)).max() < 0.15 * size(misses))


def _noise(runs: Runs) -> float:
    """How far apart chance alone puts the early and the late values."""
    return 2 * size(*(run.trend.doubt for run in runs))


def _fitting_bugs(runs: Runs) -> list[Bug]:
    """The bug that fits best, if it fits well, and those that fit nearly as well."""
    right_misfit = _right_misfit(runs)
    if right_misfit <= 0.5 * jitter(runs):
        return []
    ranked = sorted(((_misfit(bug, runs), bug) for bug in _suspects(runs)), key=lambda pair: pair[0])
    best = ranked[0][0]
    # Values that are all about the same fit any update that shrinks them.
    spread = size(*(run.trend.late - run.trend.late.mean() for run in runs))
    if best > min(_FIT * right_misfit + jitter(runs), _NOISY_FIT * right_misfit, _NOISY_FIT * spread):
        return []
    if any(_contradicts(run, ranked[0][1]) for run in runs):
        return []
    return [bug for misfit, bug in ranked if misfit <= _LEAD * best + 1e-9]


def _agree(fits: Sequence[Bug]) -> bool:
    return len({bug.code for bug in fits}) == 1


def _fits_closely(bug: Bug, run: ChainRun) -> bool:
    return _misfit(bug, [run]) <= _FIT * _right_misfit([run]) + jitter([run])


def _contradicts(run: ChainRun, bug: Bug) -> bool:
    return _misfit(bug, [run]) / bug.strictness > _right_misfit([run]) + jitter([run]) + run.tolerance / 2


def _right_misfit(runs: Runs) -> float:
    return size(*(run.trend.late - run.right.targets(run.trend.late) for run in runs))


def _misfit(bug: Bug, runs: Runs) -> float:
    return bug.strictness * size(*(run.trend.late - predict(bug, run, run.trend.late) for run in runs))


def _suspects(runs: Runs) -> list[Bug]:
    """The known bugs, and the fixed discount and the fixed scale that fit best, by least squares."""
    late = np.concatenate([run.trend.late for run in runs])
    reward = np.concatenate([run.right.reward for run in runs])
    ahead = [run.right._replace(gamma=1.0).targets(run.trend.late) - run.right.reward for run in runs]
    discounted = np.concatenate([run.right.gamma * table for run, table in zip(runs, ahead, strict=True)])
    gamma, scale = round(_slope(np.concatenate(ahead), late - reward), 2), _slope(reward, late - discounted)
    # Training the greedy action can leave both values level, but then nothing tells it from training both.
    gaps = [size(np.diff(run.trend.late)) for run in runs]
    suspects = [*bugs.CLASSIC, *bugs.VARIANTS, bugs.ALL_OUTPUTS]
    if gaps[0] > 0.05 and max(gaps) > 0.15:
        suspects.append(bugs.GREEDY_ACTION)
    # Near 0 it is no-bootstrap under another name. Above 1 it is a learner that has blown up.
    if 0.08 <= gamma <= 1.02:
        # Values that are still growing lag behind their targets, so their discount looks smaller than it is.
        is_growing = size(*(run.trend.last for run in runs)) > 1.02 * size(late)
        suspects.append(bugs.fixed_discount(gamma, or_more=is_growing and gamma > 0.7))
    if 0.001 < scale < 0.8 or 1.25 < scale < 1000:
        suspects.append(bugs.fixed_scale(scale))
    return suspects


def _slope(cause: np.ndarray, effect: np.ndarray) -> float:
    return float(np.vdot(cause, effect) / max(np.vdot(cause, cause), 1e-9))


def _is_no_phase(bug: Bug, runs: Runs) -> bool:
    """Whether these values are more than a place that a right learner passes on its way."""
    wrong = [run for run in runs if not run.converged]
    if not wrong:
        return False
    # A target network that has not been refreshed yet holds a right learner still.
    never_refreshed = size(*(run.trend.late - run.right.targets(run.trend.start) for run in wrong))
    discounts_less = all(np.all(bug.change(run.right).gamma < run.right.gamma) for run in wrong)
    if discounts_less or never_refreshed <= 2 * _misfit(bug, wrong) + 0.02:
        waited_for = [run for run in wrong if run.was_waited_for]
        return bool(waited_for) and _rests(waited_for, _RESTING_PROGRESS / 4)
    # Later chains are given up as soon as they fit, so it is the first that shows the values at rest.
    has_stopped = any(_rests(some, most_drift=0.2) or _runs_away(some) for some in (wrong, wrong[:1]))
    return has_stopped or not (bug.on_the_way or is_improving(wrong))


def _rests(runs: Runs, most_progress: float = _RESTING_PROGRESS, most_drift: float = _RESTING_DRIFT) -> bool:
    noise = _noise(runs)
    drift = size(*(run.trend.late - run.trend.early for run in runs)) - noise
    travelled = size(*(run.trend.late - run.trend.start for run in runs))
    return progress(runs) <= most_progress + noise / max(late_error(runs), 1e-9) and (
        drift <= most_drift * travelled + 1e-9
    )


def _runs_away(runs: Runs) -> bool:
    return progress(runs) < -_RESTING_DRIFT and late_error(runs) > 1.5


def _is_stuck(run: ChainRun) -> bool:
    return _rests([run]) and late_error([run]) > 2 * jitter([run])


def _stayed_wrong(run: ChainRun) -> bool:
    """It was given up for a good reason, or was wrong and at rest for as long as it was waited for."""
    if not run.was_read or run.converged:
        return False
    return _is_stuck(run) and not is_underfitted(run) if run.was_waited_for else not run.fault


def _came_to_rest(run: ChainRun) -> int:
    """The transitions after which the values were first about where they stayed."""
    near = 0.1 * min(late_error([run]), size(run.trend.late - run.trend.start)) + 1e-9 + 2 * jitter([run])
    return next(
        (r.effort for r in run.readings[1:] if size(r.values - run.trend.late) <= near), run.last.effort
    )


def _ends_in_tanh(runs: Runs) -> bool:
    """No value ever passes 1, and those of the published chain are pressed against it.

    A saturated tanh all but stops learning, so not every chain's values need fit the clipped update.
    """
    first = runs[0]
    if first.chain.name != "published" or not first.moved:
        return False
    pressed = (first.exact > 1) & (first.trend.early > 0.9) & (first.trend.late > 0.95)
    # Values that are scaled by 1 − γ have two at exactly 1 as well.
    needed = 2 if _misfit(bugs.TANH_OUTPUT, [first]) <= _FIT * _right_misfit([first]) else 3
    return int(pressed.sum()) >= needed and all(
        np.abs(reading.values).max() <= 1 + 1e-6 for run in runs for reading in run.readings
    )
