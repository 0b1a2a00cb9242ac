"""explore: does `choose` take a random action at the rate it is told, and the best one otherwise?"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks.attempt import Attempt
from qgrader.checks.learner.agent import FEWEST_STEPS, Agent, Start
from qgrader.checks.outcome import Outcome
from qgrader.checks.rounds import not_learning, rounds
from qgrader.errors import SubmissionError
from qgrader.results import Finding

INPUTS, ACTIONS = 3, 3
PUBLIC_RATES = (0.0, 0.25, 0.5, 1.0)
# The share of random actions that are not the best one: with the best among them, and without.
_STYLES = (1 - 1 / ACTIONS, 1.0)
# Forgives a rate that is drawn in whole percents.
_SLACK = 0.02
# Chance gives a surprise of s less than once in e^s. All the looks together stay under one in a million.
_PLAUSIBLE, _IMPOSSIBLE = 3.0, 20.0
_ENOUGH, _MOST = 192, 3072
_STATES, _MEMORY = 48, 1024
# For choosing the best action and exploring too, though not as told.
_PART_CREDIT = 0.5

_UNSEEN = "Its choices could not be compared with its values"
_RULE = (
    "For each x: with chance EPSILON take any of the ACTIONS at random, and otherwise the highest Q-value."
)
_BY_HAND = (
    "To see it by hand, send `agent 1 3 0.5 100` and `predict 1`, then `choose 0 1` and `choose 1 1` twenty "
    "times each. The first should always give the highest value's index, and the second all of 0, 1 and 2."
)


class _Choices:
    """What a program chose at each rate, for states whose best action is clear."""

    def __init__(self, rates: list[float], states: np.ndarray, best: np.ndarray) -> None:
        self.rates, self._states, self._best = rates, states, best
        self.actions = np.empty((len(rates), 0), int)

    def ask(self, agent: Agent, total: int, *, singly: bool) -> None:
        states = self._states[np.arange(self.count, total) % len(self._states)]
        requests = np.split(states, len(states)) if singly else [states]
        more = [np.concatenate([agent.choose(rate, x) for x in requests]) for rate in self.rates]
        self.actions = np.column_stack([self.actions, more])

    @property
    def count(self) -> int:
        return int(self.actions.shape[1])

    @property
    def best(self) -> np.ndarray:
        return np.resize(self._best, self.count)

    @property
    def shares(self) -> list[float]:
        """At each rate, the share of actions that were not the best."""
        shares: list[float] = (self.actions != self.best).mean(axis=1).tolist()
        return shares

    def surprises(self, style: float) -> list[float]:
        pairs = zip(self.shares, self.rates, strict=True)
        return [self.count * _divergence(share, rate * style) for share, rate in pairs]

    @property
    def style(self) -> float:
        return min(_STYLES, key=lambda style: max(self.surprises(style)))

    def untried(self) -> tuple[float, int, int]:
        """The most surprising gap among the random actions: the surprise, the best action, and the other."""
        gaps = [(0.0, 0, 0)]
        for best in range(ACTIONS):
            counts = np.bincount(self.actions[:, self.best == best].ravel(), minlength=ACTIONS)
            surprise = float(counts.sum() - counts[best]) * math.log(2)
            gaps += [
                (surprise, best, other) for other in range(ACTIONS) if other != best and not counts[other]
            ]
        return max(gaps)

    @property
    def surprise(self) -> float:
        return max(*self.surprises(self.style), self.untried()[0])

    @property
    def is_steady(self) -> bool:
        """Whether each state always got the same action at rate 0."""
        return bool((self.actions[0] == np.resize(self.actions[0, : len(self._states)], self.count)).all())


def check(attempt: Attempt) -> Outcome:
    if attempt.start_failure:
        return attempt.skipped_without_program()
    return check_explore(attempt.program, attempt.assignment)


def check_explore(start: Start, assignment: Assignment) -> Outcome:
    random = np.random.default_rng((assignment.seed, 0, 4))
    rates = [*PUBLIC_RATES, int(random.integers(60, 86)) / 100]
    states = random.integers(-100, 101, (_STATES, INPUTS)) / 100
    choices = None
    try:
        for agent, values in _learners(start, assignment, states):
            clear = _clear_states(values)
            best = values[clear].argmax(axis=1)
            choices = _sample(agent, _Choices(rates, states[clear], best), singly=False)
            if choices.surprise > _IMPOSSIBLE and all(not 0 < share < 0.45 for share in choices.shares):
                # Some right programs toss one coin for a whole request.
                choices = _sample(agent, _Choices(rates, states[clear], best), singly=True)
            if choices.surprise > _IMPOSSIBLE:
                is_noisy = (agent.predict(states)[clear].argmax(axis=1) != best).any()
                code, seen, hint = _diagnose(choices, bool(is_noisy))
                credit = _PART_CREDIT * (code in ("wrong-exploration-rate", "action-never-tried"))
                finding = Finding(code, "error", seen, f"{hint} {_BY_HAND}")
                return Outcome("failed", "Is not ε-greedy", [finding], _metrics(choices), credit)
    except SubmissionError as error:
        return Outcome("failed", _UNSEEN, [error.finding])
    if not choices:
        seen = "Your values are tied for every state, even after training, so no action is the best one."
        return Outcome("failed", _UNSEEN, [not_learning(seen, "train", "predict", _BY_HAND)])
    return Outcome("passed", "Explores at the rate it is told", [], _metrics(choices))


def _learners(start: Start, assignment: Assignment, states: np.ndarray) -> Iterator[tuple[Agent, np.ndarray]]:
    """Learners and their values, until each action has been the best. Most untrained networks do alone."""
    agent = start()
    agent.allow(assignment.limits.run_seconds)
    agent.agent(INPUTS, ACTIONS, 0.0, _MEMORY)
    values = agent.predict(states)
    if covered := _best_actions(values):
        yield agent, values
    for action in range(ACTIONS):
        if action in covered:
            continue
        try:
            values = _teach(agent, states, action)
        except SubmissionError:
            # A fault in training is for the other checks to charge, unless it leaves nothing to go by.
            if covered:
                return
            raise
        if action not in _best_actions(values):
            return
        covered |= _best_actions(values)
        yield agent, values


def _teach(agent: Agent, states: np.ndarray, favourite: int) -> np.ndarray:
    """The values of a fresh learner that is rewarded for one action."""
    taught, actions = np.divmod(np.arange(_MEMORY) % (len(states) * ACTIONS), ACTIONS)
    rewards = np.where(actions == favourite, 0.5, -0.5)
    agent.agent(INPUTS, ACTIONS, 0.0, _MEMORY)
    agent.remember(np.column_stack([states[taught], actions, rewards, states[taught], np.ones(_MEMORY)]))
    for done, total in rounds(16, FEWEST_STEPS, FEWEST_STEPS):
        agent.train(total - done)
        if favourite in _best_actions(values := agent.predict(states)):
            break
    return values


def _best_actions(values: np.ndarray) -> set[int]:
    return set(values[_is_clear(values)].argmax(axis=1).tolist())


def _is_clear(values: np.ndarray) -> np.ndarray:
    """Which states have a best action that rounding cannot change."""
    second, first = np.sort(values, axis=1)[:, -2:].T
    clear: np.ndarray = first - second > 1e-6 + 1e-3 * np.abs(first)
    return clear


def _clear_states(values: np.ndarray) -> np.ndarray:
    """Indices of states with a clear best action, in which those actions take turns."""
    clear, best = _is_clear(values), values.argmax(axis=1)
    groups = [group for a in range(ACTIONS) if (group := np.flatnonzero(clear & (best == a))).size]
    return np.column_stack([np.resize(group, 8) for group in groups]).ravel()


def _sample(agent: Agent, choices: _Choices, *, singly: bool) -> _Choices:
    """Ask until the choices are clearly right or clearly wrong."""
    total = _ENOUGH // 4 if singly else _ENOUGH
    while total <= _MOST:
        choices.ask(agent, total, singly=singly)
        surprise = choices.surprise
        if surprise > _IMPOSSIBLE or (total >= _ENOUGH and surprise < _PLAUSIBLE and not choices.shares[0]):
            break
        total *= 2
    return choices


def _divergence(seen: float, expected: float) -> float:
    """The surprise of each choice (Kullback-Leibler), from the nearest share within the slack."""
    expected = min(max(seen, expected - _SLACK), expected + _SLACK)
    return sum(p * math.log(p / q) for p, q in ((seen, expected), (1 - seen, 1 - expected)) if p)


def _diagnose(choices: _Choices, is_noisy: bool) -> tuple[str, str, str]:
    """The code, what was seen, and what to do."""
    shares = choices.shares
    never, always = shares[0], shares[PUBLIC_RATES.index(1)]
    missed = f"At ε = 0, {never:.0%} of your actions were not the one with the highest value in `predict`."
    if not any(shares):
        return "never-explores", "You took the best action every time, even at ε = 1.", _RULE
    if never and is_noisy:
        seen = f"{missed} `predict` itself gives other values each time, with no training in between."
        return "not-greedy", seen, "Turn dropout and other noise off in `predict` and `choose`."
    if never > 0.45 and always < 0.05:
        seen = f"{missed} At ε = 1, {always:.0%} were not: the rate is the wrong way round."
        return "wrong-exploration-rate", seen, "Explore when the random number is below EPSILON."
    if never and choices.is_steady:
        hint = "Take the index of the largest of all ACTIONS values, from the network that `predict` reads."
        return "not-greedy", f"{missed} Each state always got the same action, so it is not chance.", hint
    if never > 0.45:
        return "not-greedy", f"{missed} They look random.", f"Use the EPSILON that is sent. {_RULE}"
    surprise, best, other = choices.untried()
    if surprise > _IMPOSSIBLE:
        seen = f"Where action {best} was the best, you never tried action {other}, even at ε = 1."
        hint = "Draw from all ACTIONS actions, which is 3 here. Check whether your upper bound is included."
        return "action-never-tried", seen, hint
    surprises = choices.surprises(choices.style)
    worst = max(range(len(PUBLIC_RATES)), key=surprises.__getitem__)
    rate = PUBLIC_RATES[worst]
    seen = f"At ε = {rate:g}, {shares[worst]:.0%} of {choices.count:,} actions were not the best one. "
    seen += f"It should be {rate * _STYLES[0]:.0%}"
    seen += f", or {rate:.0%} if your random action is never the best." if rate else "."
    if surprises[worst] < _PLAUSIBLE:
        seen = "You explore as told at round rates such as 0.25 and 0.5, but not at a rate in between."
    hint = f"Use the EPSILON that comes with each `choose`, with no decay, floor or rate of your own. {_RULE}"
    return "wrong-exploration-rate", seen, hint


def _metrics(choices: _Choices) -> dict[str, Any]:
    """The secret rate stays out."""
    style = choices.style if choices.surprise <= _IMPOSSIBLE else _STYLES[0]
    return {
        "choices": choices.count,
        "rates": [
            {"asked": rate, "seen": round(share / style, 2)}
            for rate, share in zip(PUBLIC_RATES, choices.shares, strict=False)
        ],
    }
