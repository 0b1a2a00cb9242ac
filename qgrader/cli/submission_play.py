"""A submission as the player of any game."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from qgrader.assignment import Assignment, BalanceRules
from qgrader.checks import start
from qgrader.checks.attempt import Attempt
from qgrader.checks.model.who_plays import cast
from qgrader.errors import SubmissionError
from qgrader.games import CartGame, GridGame
from qgrader.games.matches import Player
from qgrader.grading import open_submission
from qgrader.players.program import Program
from qgrader.players.saved_model import greedy

# Enough for a slow learner to carry the reward across the largest map.
_SWEEPS = 100


@contextmanager
def submission_player(
    path: Path, game: CartGame | GridGame, assignment: Assignment, *, sandbox: bool
) -> Iterator[Player]:
    """A submission has a model for a cart. A map it must learn first, as it does the chains."""
    if isinstance(game, CartGame):
        assignment = replace(assignment, balance=BalanceRules(game=game.name))  # type: ignore[arg-type]
    with open_submission(path, assignment, sandbox=sandbox) as launcher:
        attempt = Attempt(launcher)
        if isinstance(game, CartGame):
            yield _cart_player(attempt)
        elif attempt.start_failure:
            raise SubmissionError(attempt.start_failure)
        else:
            attempt.program().allow(assignment.limits.run_seconds)
            yield _teach(attempt.program(), game).argmax(axis=1).take


def _cart_player(attempt: Attempt) -> Player:
    """The program, or failing that the saved model."""
    started = start.check(attempt)
    if started.status == "passed":
        return attempt.program_player(attempt.assignment.limits.run_seconds)
    if network := attempt.once(cast).network:
        return greedy(network)
    raise SubmissionError(attempt.start_failure or started.findings[0])


def _teach(program: Program, game: GridGame) -> np.ndarray:
    """Send every move of the game many times, in random order, and read back the Q-values."""
    moves = game.transitions()
    program.new(game.states, game.actions, game.gamma)
    program.learn(np.random.default_rng(0).permutation(moves.repeat(_SWEEPS, axis=0)))
    return program.values(len(moves)).reshape(game.reward.shape)
