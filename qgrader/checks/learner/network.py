"""network: does the learner find the values of states that it never saw?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks.attempt import Attempt
from qgrader.checks.learner.agent import (
    FEWEST_STEPS,
    LARGEST_ROUND,
    MOST_STEPS,
    Agent,
    Obstacle,
    Start,
    is_hopeless,
    known_obstacle,
    mend_first,
    plain_failure,
)
from qgrader.checks.outcome import Outcome
from qgrader.checks.rounds import Run, rounds, size, still_converging
from qgrader.results import Finding, Severity

INPUTS, ACTIONS, GAMMA, MEMORY = 12, 2, 0.5, 4096
# The largest error that passes, as a share of the best linear fit's.
PASS_RATIO = 0.5
_FRESH, _SEEN, _DRAWN = 160, 16, 60
_FIRST_STEPS, _FIRST_TRANSITIONS, _MOST_TRANSITIONS = 64, 512, 1024
_NUDGE = 0.02

_BY_HAND = (
    "To see it by hand, send `agent 1 2 0.5 1000`, then 400 times "
    "`remember -1 0 0.5 0 1 0 0 -0.5 0 1 1 0 0.5 0 1`, then `train 5000` and `predict -0.95 0.05 0.95`. "
    "Action 0's values should be near 0.5, -0.5 and 0.5."
)
_SLOW_HINT = (
    "It may only be slow. Train on batches of 32 or more, use Adam or a higher learning rate, and have 16 "
    "hidden units or more. Check too that training changes the hidden layer's weights."
)


class Game:
    """Its true values are a valley plus a slope, along one secret direction through the inputs."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng((seed, 0, 2))
        # Every input matters about equally, so that no table over a few of them comes close.
        direction = self.random.choice((-1, 1), INPUTS) * self.random.uniform(0.7, 1.3, INPUTS)
        self._direction = direction * np.sqrt(3 / (direction @ direction))
        self.fresh, self.seen = self.states(_FRESH), self.states(_SEEN)

    def states(self, count: int) -> np.ndarray:
        # Three decimals keep the requests short.
        return self.random.integers(-1000, 1001, (count, INPUTS)) / 1000

    def values(self, states: np.ndarray) -> np.ndarray:
        # The best value averages 0, so that an untrained network's targets are right on the whole.
        along = (states @ self._direction)[:, None]
        values: np.ndarray = 0.38 - 0.95 * np.exp(-(along**2)) + np.tanh(along) * (0.3, -0.3)
        return values

    def transitions(self, states: np.ndarray) -> np.ndarray:
        count = len(states)
        actions, following = self.random.integers(ACTIONS, size=count), self.states(count)
        ends = self.random.random(count) < 0.2
        ahead = GAMMA * ~ends * self.values(following).max(axis=1)
        rewards = (self.values(states)[np.arange(count), actions] - ahead).round(3)
        return np.column_stack([states, actions, rewards, following, ends])


class _Fit(Run):
    """Readings hold the fresh states' values, then a few seen ones'. Errors are shares of a linear fit's."""

    def __init__(self, game: Game) -> None:
        super().__init__(game.values(game.fresh))
        self.game = game
        self.linear_error = _off_a_plane(game.fresh, self.exact)
        self.no_network: Finding | None = None

    def error(self, values: np.ndarray) -> float:
        # A slip in the target's max or γ shifts all values alike here. It is `chain` that charges for those.
        return float((values[:_FRESH] - self.exact).std()) / self.linear_error


def check(attempt: Attempt) -> Outcome:
    if attempt.start_failure:
        return attempt.skipped_without_program()
    return check_network(attempt.program, attempt.assignment, lambda: known_obstacle(attempt))


def check_network(start: Start, assignment: Assignment, obstacle: Obstacle = lambda: None) -> Outcome:
    fit = _Fit(Game(assignment.seed))

    def is_over(fit: _Fit) -> bool:
        if fit.last.error <= PASS_RATIO or is_hopeless(fit, obstacle):
            return True
        if fit.last.effort >= FEWEST_STEPS and fit.last.effort.bit_count() == 1:
            fit.no_network = _no_network(start(), fit)
        return fit.no_network is not None

    fit.follow(_train(start, assignment, fit), is_over)
    if not fit.was_read:
        return Outcome("failed", "The learner gave no values", plain_failure(fit, _BY_HAND) or [])
    best = min(reading.error for reading in fit.readings[1:])
    message = f"On new states, its error is {min(best, 99):.2f} of a linear fit's"
    if best <= PASS_RATIO and fit.moved:
        return Outcome("passed", message, [], _metrics(fit))
    findings = [fit.no_network] if fit.no_network else plain_failure(fit, _BY_HAND)
    if findings is None:
        findings = [*filter(None, [fit.fault]), _falls_short(fit, obstacle())]
    credit = max(0.0, (1 - best) / (1 - PASS_RATIO)) if fit.moved and not fit.no_network else 0.0
    return Outcome("failed", f"{message}; {PASS_RATIO:g} passes", findings, _metrics(fit), credit)


def _train(start: Start, assignment: Assignment, fit: _Fit) -> Iterator[tuple[int, np.ndarray]]:
    agent, game = start(), fit.game
    agent.allow(assignment.limits.run_seconds)
    agent.agent(INPUTS, ACTIONS, GAMMA, MEMORY)
    asked = np.concatenate([game.fresh, game.seen])
    yield 0, agent.predict(asked)
    for done, total in rounds(_FIRST_STEPS, LARGEST_ROUND, MOST_STEPS):
        if not done:
            states = np.concatenate([game.seen, game.states(_FIRST_TRANSITIONS - _SEEN)])
        else:
            # A learner that has not begun may be waiting for a fuller buffer.
            states = game.states(min(2 * (total - done), _MOST_TRANSITIONS) if fit.moved else MEMORY // 4)
        agent.remember(game.transitions(states))
        agent.train(total - done)
        yield total, agent.predict(asked)


def _off_a_plane(states: np.ndarray, values: np.ndarray) -> float:
    """The error of the best linear fit to these values."""
    terms = np.column_stack([states, np.ones(len(states))])
    return size(values - terms @ np.linalg.solve(terms.T @ terms, terms.T @ values))


def _no_network(agent: Agent, fit: _Fit) -> Finding | None:
    """Proof that the values come from a table or a linear model, which more training cannot mend."""
    fresh, values = fit.game.fresh, fit.last.values[:_FRESH]
    change = np.abs(fit.last.values - fit.readings[0].values).max(axis=1)
    corners = np.sign(fresh)
    nudged, extreme = np.split(agent.predict(np.concatenate([fresh - _NUDGE * corners, corners])), 2)
    # Values that are printed with few decimals look like steps, and hide a slight curve.
    printed = fit.last.values
    grain = next((10.0**-n for n in range(6) if np.abs(printed - printed.round(n)).max() < 1e-9), 0.0)
    spread = size(values - values.mean(axis=0))
    table_hint = "Keep the Q-values in a neural network that takes all INPUTS numbers, not in a table."

    untouched = float((change[:_FRESH] == 0).mean())
    if untouched > 0.25 and change.max() > 20 * grain:
        seen = f"Training left the values of {untouched:.0%} of the new states exactly as they were."
        if untouched < 1 and values.min() == 0:
            return _does_not_generalise(f"{seen} None is below 0.", "Give the output layer no ReLU.")
        return _does_not_generalise(f"{seen} That is what a lookup table does.", table_hint)
    level = (nudged == values).all(axis=1)
    if level.mean() > 0.5 and grain < 0.01 and len(np.unique(values[level], axis=0)) > 1 < spread / 0.01:
        # Where all its ReLUs are off, a network is level too, but at a single height.
        seen = "Your values change in steps: states that are close together get exactly the same ones."
        return _does_not_generalise(f"{seen} That is what a lookup table over a grid does.", table_hint)
    curve = _off_a_plane(np.concatenate([fresh, corners]), np.concatenate([values, extreme]))
    if fit.moved and (
        curve < 1e-6 * spread or (spread > 0.08 and grain < 0.001 and curve < 2e-6 + grain / 3)
    ):
        return _does_not_generalise(
            "Your values are an exactly linear function of the inputs, and the true ones are curved.",
            "The network needs a hidden layer with tanh or ReLU after it. Linear layers add up to one.",
        )
    return None


def _falls_short(fit: _Fit, obstacle: str | None) -> Finding:
    seen = (
        f"After {fit.last.effort:,} training steps, your error on new states is "
        f"{min(fit.last.error, 99):.2f} of the best linear fit's. It has to be {PASS_RATIO:g} or less."
    )
    if obstacle:
        return _does_not_generalise(seen, mend_first(obstacle))
    if fit.last.values.std(axis=0).max() < 1e-9:
        return _does_not_generalise(
            f"{seen} Every state gets the same values.",
            "Check that x reaches the network, and that the first weights are random and not all 0. Too high "
            "a learning rate can also switch every ReLU off.",
            "review",
        )
    # A right network can sit at the linear fit for very long, so standing still proves no bug.
    return still_converging(seen, f"{_SLOW_HINT} {_BY_HAND}")


def _does_not_generalise(seen: str, hint: str, severity: Severity = "error") -> Finding:
    return Finding("does-not-generalise", severity, seen, f"{hint} {_BY_HAND}")


def _metrics(fit: _Fit) -> dict[str, Any]:
    """The points are a coarse sample that the program cannot foresee, without their states."""
    drawn = fit.game.random.choice(fit.exact.size, _DRAWN, replace=False)
    pairs = np.column_stack([fit.exact.ravel()[drawn], fit.last.values.ravel()[drawn].clip(-2, 2)])
    curve = [r for r in fit.readings if r.effort.bit_count() <= 1 or r is fit.last]
    return {
        "steps": fit.last.effort,
        "ratio": round(min(fit.last.error, 99), 2),
        "pass_ratio": PASS_RATIO,
        "points": sorted(pairs.round(2).tolist()),
        "ratios": [[reading.effort, round(min(reading.error, 99), 2)] for reading in curve],
    }
