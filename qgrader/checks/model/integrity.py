"""Two proofs that a program's actions come from its saved model: agreement, and scrambling."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from qgrader.errors import GraderError, SubmissionError
from qgrader.models import Network, SavedModel, Shape
from qgrader.players.episodes import Act, Episodes
from qgrader.players.saved_model import fits, greedy
from qgrader.players.summary import capped_mean

if TYPE_CHECKING:
    from qgrader.checks.attempt import Attempt

T = TypeVar("T")

_MOVES_COMPARED = 2000
# Single and double precision may break a near tie differently.
_AGREEMENT = 0.995
# Over four standard errors of the difference between two samples of 2,000 random moves.
_CLEAR_CHANGE = 0.07
_SCRAMBLES = 3
# A scrambled network may well pick the same single action, so such a program gets more chances.
_SCRAMBLES_FOR_ONE_ACTION = 10


def agreeing_network(models: list[SavedModel], episodes: Episodes) -> tuple[Network, str] | None:
    """A saved network that makes the moves that the program made, and its file."""
    if episodes.game.name != "cartpole":
        return None
    observations, actions = _sample(episodes)
    for model in models:
        if model.network is None or not fits(model.network, Shape(4, 2)):
            continue
        # Trying each activation guesses nothing: the program's own moves confirm or refute it.
        for activation in ("relu", "tanh", "sigmoid") if model.network.needs_activation else (None,):
            network = model.network.with_activation(activation) if activation else model.network
            try:
                if np.mean(greedy(network)(observations) == actions) >= _AGREEMENT:
                    return network, model.name
            except (GraderError, SubmissionError):
                break  # We cannot run this format here, and scrambling does not need to.
    return None


def depends_on(attempt: Attempt, files: list[str], episodes: Episodes) -> bool:
    """Whether the program acts differently, or fails, once the numbers in these files are scrambled."""
    observations, actions = _sample(episodes)
    game, rules = episodes.game, attempt.assignment.balance

    def answers(act: Act) -> NDArray[Any]:
        # As many carts a request as in the episodes, so that the two cannot be told apart by size.
        carts = range(0, len(observations), rules.episodes)
        return game.force(np.concatenate([act(observations[at : at + rules.episodes]) for at in carts]))

    # A program may act at random, so a change counts only beside a run with nothing scrambled.
    control = _trial(attempt, [], 0, lambda act: (answers(act), answers(act)))
    if control is None:
        return False  # It fails with nothing scrambled, so a failure would prove nothing.
    played = game.force(actions)
    between_runs, within_run = _difference(control[0], played), _difference(*control)

    def acts_differently(seed: int) -> bool:
        scrambled = _trial(attempt, files, seed, answers)
        return scrambled is None or _difference(scrambled, played) > between_runs + _CLEAR_CHANGE

    def plays_worse(seed: int) -> bool:
        seconds = _trial(attempt, files, seed, lambda act: capped_mean(attempt.play(act), rules))
        return seconds is None or seconds < capped_mean(episodes, rules) / 2

    # A program that repeats itself within a run has no noise to allow for.
    if between_runs > within_run + (_CLEAR_CHANGE if within_run else 1 - _AGREEMENT):
        # It trains anew at each start. Its moves always change, so only its skill can show the file's part.
        return sum(map(plays_worse, range(_SCRAMBLES))) > _SCRAMBLES / 2
    return any(map(acts_differently, range(_SCRAMBLES if np.ptp(played) else _SCRAMBLES_FOR_ONE_ACTION)))


def _trial(attempt: Attempt, files: list[str], seed: int, measure: Callable[[Act], T]) -> T | None:
    """Build and run afresh with these files scrambled, since a build may copy or compile them in."""
    from qgrader.models.scramble import scramble

    with attempt.again() as trial:
        for name in files:
            trial.sandbox.write(name, scramble((attempt.submission.root / name).read_bytes(), name, seed))
        if trial.start_failure:
            return None
        try:
            return measure(trial.program_player(attempt.assignment.limits.run_seconds))
        except SubmissionError:
            return None


def _sample(episodes: Episodes) -> tuple[NDArray[Any], NDArray[Any]]:
    """Observations from all through the play, with the actions taken."""
    moves = episodes.moves
    # A program that ran out of time must have time to answer these twice.
    count = min(_MOVES_COMPARED, len(moves.actions) // (3 if episodes.failure else 1) or 1)
    # Whole requests, for a program that can only handle as many carts as it first met.
    carts = len(episodes.seconds)
    count = count // carts * carts or count
    chosen = np.sort(np.random.default_rng(0).choice(len(moves.actions), count, replace=False))
    return episodes.game.observe(moves.states[chosen]), moves.actions[chosen]


def _difference(forces: NDArray[Any], others: NDArray[Any]) -> float:
    """From 0 to 1. With two opposite forces, the share of moves that differ."""
    size = np.abs(forces).sum() + np.abs(others).sum()
    return float(np.abs(forces - others).sum() / size) if size else 0.0
