"""replay: is the buffer bounded, does it forget the oldest, and is it sampled at random?

Each trial starts a fresh learner, fills its buffer, and only then trains it. So what it learns is what the
buffer held and gave out, and no learner has to unlearn anything.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks.attempt import Attempt
from qgrader.checks.learner.agent import (
    LARGEST_ROUND,
    MOST_STEPS,
    Obstacle,
    Start,
    is_hopeless,
    known_obstacle,
    mend_first,
    plain_failure,
)
from qgrader.checks.outcome import Outcome
from qgrader.checks.rounds import Run, rounds, still_converging
from qgrader.results import Finding

STATES, MEMORY, REWARD, TOLERANCE = 8, 1024, 0.5, 0.2
# Half the points are for sampling, and half for forgetting.
_SAMPLING_SHARE = 0.5
_FIRST_STEPS, _QUICK_STEPS = 16, 256
_EXTRA, _TRANSITIONS_A_REQUEST = 16, 512


def _by_hand(times: int, right: str) -> str:
    return (
        f"To see it by hand, send `agent 1 2 0.5 1000`, then {times} times `remember 1 0 0.5 1 1`, then "
        f"{times} times `remember 1 0 -0.5 1 1`, then `train 2000` and `predict 1`. The first value should "
        f"be near {right}."
    )


_SAMPLING_BY_HAND = _by_hand(500, "0, the mean of the two rewards")
_FORGETTING_BY_HAND = _by_hand(1001, "-0.5, the newer reward")
_SLOW_HINT = "It may only be slow. Train on batches, or raise the learning rate."


class _Trials:
    def __init__(self, start: Start, assignment: Assignment, obstacle: Obstacle) -> None:
        self._start, self._obstacle = start, obstacle
        self._seconds: float | None = assignment.limits.run_seconds
        # Neighbours differ, so that what one state teaches the whole network is wrong for the next.
        signs = np.random.default_rng((assignment.seed, 0, 3)).choice((-1, 1), STATES // 2)
        self._rewards = REWARD * np.outer(signs, (1, -1)).ravel()
        self._sorted = np.arange(STATES).repeat(MEMORY // STATES)

    def fill(self, *, backwards: bool = False) -> Run:
        """MEMORY transitions, sorted by state. The values are listed from the oldest state to the newest."""
        order = np.arange(STATES)[:: -1 if backwards else 1]
        states = order[self._sorted]
        return self._run(states, self._rewards[states], order, _favoured_ends, MOST_STEPS)

    def overfill(self, is_over: Callable[[Run], bool], limit: int = MOST_STEPS) -> Run:
        """The opposite rewards first. The extra few show up a buffer that is emptied whenever it is full."""
        states = np.concatenate([self._sorted, self._sorted, self._sorted[:_EXTRA]])
        rewards = self._rewards[states] * np.where(np.arange(len(states)) < MEMORY, -1, 1)
        return self._run(states, rewards, np.arange(STATES), is_over, limit)

    def _run(
        self, states: np.ndarray, rewards: np.ndarray, order: np.ndarray, is_over: Callable[[Run], object],
        limit: int,
    ) -> Run:  # fmt: skip
        # Every transition ends, γ is 0 and x2 is x: a slip in the target is for `chain` to charge.
        one_hot, zeros = np.eye(STATES), np.zeros(len(states))
        rows = np.column_stack([one_hot[states], zeros, rewards, one_hot[states], zeros + 1])

        def train() -> Iterator[tuple[int, np.ndarray]]:
            agent = self._start()
            if self._seconds:
                agent.allow(self._seconds)
                self._seconds = None
            agent.agent(STATES, 2, 0.0, MEMORY)
            for at in range(0, len(rows), _TRANSITIONS_A_REQUEST):
                agent.remember(rows[at : at + _TRANSITIONS_A_REQUEST])
            yield 0, agent.predict(one_hot[order])[:, 0]
            for done, total in rounds(_FIRST_STEPS, LARGEST_ROUND, limit):
                agent.train(total - done)
                yield total, agent.predict(one_hot[order])[:, 0]

        return Run(self._rewards[order]).follow(
            train(), lambda run: _learned(run) or is_hopeless(run, self._obstacle) or is_over(run)
        )


def check(attempt: Attempt) -> Outcome:
    if attempt.start_failure:
        return attempt.skipped_without_program()
    return check_replay(attempt.program, attempt.assignment, lambda: known_obstacle(attempt))


def check_replay(start: Start, assignment: Assignment, obstacle: Obstacle = lambda: None) -> Outcome:
    trials = _Trials(start, assignment, obstacle)
    # Only a right buffer learns the newer rewards of every state. Most show that at once.
    overfull = trials.overfill(lambda run: False, _QUICK_STEPS)
    if _learned(overfull):
        return _outcome([], overfull, overfull=True)
    if overfull.fault:
        return _outcome(_learned_nothing(overfull, obstacle), overfull, overfull=True)

    # It is the buffer's doing only if the same end is favoured when the states change places.
    before: set[str] = set()
    for backwards in (False, True, False):
        full = trials.fill(backwards=backwards)
        if not (ends := _favoured_ends(full)):
            break
        if len(ends & before) == 1:
            return _outcome([_not_random(full, *ends & before)], full, overfull=False)
        before = ends
    if not _learned(full):
        return _outcome(_learned_nothing(full, obstacle), full, overfull=False)
    if _learned_untrained(full):
        return _outcome([_trains_in_remember(full)], full, overfull=False)

    # A network can get stuck by bad luck, so the buffer is blamed only if that happens twice.
    enough = max(2 * full.last.effort, _QUICK_STEPS)
    for _ in range(2):
        overfull = trials.overfill(lambda run: run.last.effort >= enough and _keeps_old_rewards(run))
        if _learned(overfull):
            return _outcome([], overfull, overfull=True)
        if overfull.fault or overfull.last.effort < enough or not _keeps_old_rewards(overfull):
            return _outcome(_learned_nothing(overfull, obstacle), overfull, overfull=True, sampled=True)
    return _outcome([_does_not_forget(overfull)], overfull, overfull=True, sampled=True)


def _learned(run: Run) -> bool:
    return run.was_read and run.has_held(TOLERANCE)


def _learned_untrained(run: Run) -> bool:
    return run.was_read and run.readings[0].error <= TOLERANCE


def _favoured_ends(run: Run) -> set[str]:
    """The ends of the buffer whose state is learned exactly, while states in the other half get nowhere."""
    ends: set[str] = set()
    if not run.was_read or run.fault or run.last.effort < _QUICK_STEPS or run.last.error <= TOLERANCE:
        return ends
    trend = run.trend
    start, early, late = (np.abs(values - run.exact) for values in (trend.start, trend.early, trend.late))
    for end, near, far in (("oldest", 0, slice(STATES // 2, None)), ("newest", -1, slice(STATES // 2))):
        is_learned = max(early[near], late[near]) < min(0.03, start[near] / 4)
        if is_learned and late[far].max() > TOLERANCE and late[far].mean() > 0.98 * early[far].mean():
            ends.add(end)
    return ends


def _old_share(values: np.ndarray, run: Run) -> np.ndarray:
    """For each state, 1 at the older reward and 0 at the newer."""
    share: np.ndarray = (1 - values / run.exact) / 2
    return share


def _keeps_old_rewards(run: Run) -> bool:
    early, late = (_old_share(values, run).mean() for values in (run.trend.early, run.trend.late))
    return bool(late > 0.2 and early - late < 0.05)


def _not_random(run: Run, end: str) -> Finding:
    return Finding(
        "replay-not-random",
        "error",
        f"With a full buffer sorted by state, your learner learned the state at its {end} end, and not those "
        f"at the other. The same happened in the reverse order: training uses only the {end} entries.",
        "Draw each batch at random from the whole buffer, and let it hold the MEMORY transitions that "
        f"`agent` asks for. {_SAMPLING_BY_HAND}",
    )


def _trains_in_remember(run: Run) -> Finding:
    seen = "Your values were already learned after `remember`, before any `train`"
    hint = (
        "Only store the transitions in `remember`, and draw random batches from them in `train`. To see it "
        "by hand, send `agent 1 2 0.5 1000`, `predict 1`, 1000 times `remember 1 0 0.5 1 1` and `predict 1`. "
        "The two answers should be the same."
    )
    if run.moved:
        return Finding("trains-in-remember", "review", f"{seen}, so the buffer could not be seen.", hint)
    return Finding("replay-not-random", "error", f"{seen}, and `train` changed nothing.", hint)


def _does_not_forget(run: Run) -> Finding:
    shares = _old_share(run.trend.late, run)
    sent = f"Your buffer of {MEMORY:,} was filled, and then sent as many again with the opposite rewards."
    if shares.mean() > 0.8:
        code, seen = "replay-drops-newest", "It learned the older rewards: it keeps those and loses new ones."
        hint = "When the buffer is full, remove the oldest transition and store the new one."
    elif abs(shares[0]) < 0.03:
        code, seen = "replay-not-random", "Of the newer rewards, it then learned only the very last ones."
        hint = "When the buffer is full, remove only the oldest transition: do not empty it or start again."
    else:
        code = "replay-unbounded"
        seen = "It learned a mixture of the two: transitions that should be gone are still trained on."
        hint = (
            "Keep only the newest MEMORY transitions. Check that there is a limit, that it is the MEMORY "
            "that `agent` sends, and that the oldest is the one removed."
        )
    return Finding(code, "error", f"{sent} {seen}", f"{hint} {_FORGETTING_BY_HAND}")


def _learned_nothing(run: Run, obstacle: Obstacle) -> list[Finding]:
    """Why a trial failed, where nothing points at the buffer."""
    if (findings := plain_failure(run, _FORGETTING_BY_HAND)) is not None:
        return findings
    right = int((np.abs(run.last.values - run.exact) <= TOLERANCE).sum())
    seen = (
        f"After {run.last.effort:,} training steps on {STATES} states that each have one reward, {right} had "
        "the right value. So your buffer could not be judged."
    )
    early, late = (np.abs(values - run.exact).mean() for values in (run.trend.early, run.trend.late))
    if code := obstacle():
        return [Finding("not-learning", "error", seen, f"{mend_first(code)} {_FORGETTING_BY_HAND}")]
    if run.fault or late < early or right == STATES:
        return [*filter(None, [run.fault]), still_converging(seen, f"{_SLOW_HINT} {_FORGETTING_BY_HAND}")]
    hint = "Where `end` is 1, train the value of x and the action taken toward r. Try a lower learning rate."
    return [Finding("not-learning", "review", seen, f"{hint} {_FORGETTING_BY_HAND}")]


def _outcome(findings: list[Finding], run: Run, *, overfull: bool, sampled: bool = False) -> Outcome:
    metrics: dict[str, Any] = {}
    if run.was_read:
        # As shares of the reward, so that the secret signs stay out.
        values = (run.last.values if _learned(run) else run.trend.late) / run.exact
        metrics = {
            "steps": run.last.effort,
            "memory": MEMORY,
            "overfull": overfull,
            "kept": (values.clip(-2, 2).round(1) + 0.0).tolist(),
            "tolerance": TOLERANCE / REWARD,
        }
    if not findings and _learned_untrained(run):
        findings = [_trains_in_remember(run)]
    if not findings:
        return Outcome(
            "passed", f"Keeps the newest {MEMORY:,} transitions, and samples them all", [], metrics
        )
    if sampled:
        message = "Samples the whole buffer, but was not seen to keep just the newest"
        return Outcome("failed", message, findings, metrics, _SAMPLING_SHARE)
    return Outcome("failed", "Was not seen to sample the whole buffer", findings, metrics)
