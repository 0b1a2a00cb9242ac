"""Were the weights learned? A trained Q-network values the states of its own play above doomed ones."""

from collections.abc import Callable

import numpy as np

from qgrader.checks.attempt import Attempt
from qgrader.checks.model.integrity import Sample, agreement, in_requests
from qgrader.errors import SubmissionError
from qgrader.players.episodes import Episodes
from qgrader.results import Finding

# Q-values, a row for each observation.
Values = Callable[[np.ndarray], np.ndarray]

# θ and ω of a pole that is past saving, for each game that has one.
_CARTPOLE = (0.18, 1.2)
DOOMED = {
    "cartpole": _CARTPOLE, "CartPole-v0": _CARTPOLE, "CartPole-v1": _CARTPOLE, "course": (0.15 - np.pi, 0.05),
}  # fmt: skip
# Hand-set gains give 0, lucky untrained networks up to 0.75, and public trained models at least 1.6.
LEAST_DROP = 0.8
_STATES = 200
_AGREEMENT = 0.9
# A program from before `act-values` may not answer at all.
_OPTIONAL_SECONDS = 2


def probes(episodes: Episodes) -> np.ndarray:
    """States of this play, and then the same states with the pole about to fall, to each side in turn."""
    seen = episodes.moves.observations
    own = seen[np.random.default_rng(0).integers(len(seen), size=_STATES)]
    doomed = own.copy()
    doomed[:, 2:] = np.outer(np.resize([1, -1], _STATES), DOOMED[episodes.game.name])
    return np.concatenate([own, doomed])


def value_drop(values: np.ndarray) -> float:
    """How far the values of `probes` fall, in units of the gap between actions in the doomed states."""
    own, doomed = np.split(values.astype(float), 2)
    with np.errstate(all="ignore"):
        return float(np.nan_to_num((own.mean() - doomed.mean()) / np.ptp(doomed, axis=1).mean()))


def not_learned(episodes: Episodes, values: np.ndarray, file: str | None) -> Finding | None:
    drop = value_drop(values)
    # Where every step costs and a fall does not, a fall is worth most. Such a learner can still balance.
    if (abs(drop) if episodes.credit else drop) >= LEAST_DROP:
        return None
    own, doomed = (float(half.mean()) for half in np.split(values, 2))
    message = (
        f"The model's Q-values show no learning: they average {own:.3g} in its own play, and {doomed:.3g} "
        "where the pole is about to fall. A trained network values a falling pole clearly lower."
    )
    hint = (
        "Save the network after Q-learning has trained it. Check that a fall is worth less than a step, and "
        "that its target does not add the next state's value."
    )
    return Finding("model-not-learned", "review", message, hint, file)


def program_values(attempt: Attempt, sample: Sample, states: np.ndarray, *, needed: bool) -> np.ndarray:
    """The program's own Q-values. Raises SubmissionError if it gives none that its actions follow."""
    program, seconds = attempt.program(), attempt.assignment.limits.run_seconds
    program.allow(seconds if needed else min(seconds, _OPTIONAL_SECONDS))
    values = in_requests(attempt.game, program.act_values, states)
    actions = in_requests(attempt.game, attempt.program_player(), states)
    # Values that saturate, or are printed with few digits, tie where the program itself saw a gap.
    clear = (values == values.max(axis=1, keepdims=True)).sum(axis=1) == 1
    measure = agreement if attempt.game.actions else _force_agreement
    share = measure(values[clear], actions[clear]) if clear.any() else 1.0
    if share < _AGREEMENT and share < _AGREEMENT - sample.noise:
        message = f"`act` took the action with the best value in `act-values` for only {share:.0%} of states."
        hint = "Answer both from the same network and the same inputs, with the values in the actions' order."
        raise SubmissionError(Finding("bad-reply", "error", message, hint))
    return values


def _force_agreement(values: np.ndarray, forces: np.ndarray) -> float:
    """The program picks its own forces, but each best value must always stand for the same one."""
    best = values.argmax(axis=1)
    usual = sum(np.unique(forces[best == one], return_counts=True)[1].max() for one in np.unique(best))
    return float(usual / len(forces))
