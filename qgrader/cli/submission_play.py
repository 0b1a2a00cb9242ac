"""A submission as the player of any game."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks import start
from qgrader.checks.attempt import Attempt
from qgrader.checks.model.who_plays import who_plays
from qgrader.errors import SubmissionError
from qgrader.games import Game, GridGame
from qgrader.games.matches import Player
from qgrader.grading import open_submission
from qgrader.models import Network, find_models
from qgrader.players.program import Program
from qgrader.players.saved_model import greedy, playable, shape_of

# Enough for a slow learner to carry the reward across the largest map.
_SWEEPS = 100


@contextmanager
def submission_player(
    path: Path, game: Game | GridGame, assignment: Assignment, *, sandbox: bool
) -> Iterator[Player]:
    """A submission has a model for the assignment's game. A map it must learn first, like a chain."""
    if isinstance(game, Game) and (network := _bare_model(path, game, assignment)):
        yield greedy(network)
        return
    with open_submission(path, assignment, sandbox=sandbox) as launcher:
        attempt = Attempt(launcher)
        if isinstance(game, Game):
            yield _trained_player(attempt)
        elif attempt.start_failure:
            raise SubmissionError(attempt.start_failure)
        else:
            attempt.program().allow(assignment.limits.run_seconds)
            yield _teach(attempt.program(), game).argmax(axis=1).take


def _bare_model(path: Path, game: Game, assignment: Assignment) -> Network | None:
    shape = shape_of(game)
    if not (shape and path.is_file()):
        return None
    models = [model for model in find_models(path.parent, [path.name], shape) if model.network]
    return playable(models[0], assignment.model.activation, shape) if models else None


def _trained_player(attempt: Attempt) -> Player:
    """The program, or failing that the saved model."""
    if attempt.has_player:
        return attempt.program_player()
    played = who_plays(attempt)
    if played.network:
        return greedy(played.network)
    failures = start.check(attempt).findings if attempt.submission.build_script() else played.faults
    raise SubmissionError(failures[0] if failures else attempt.start_failure or played.faults[0])


def _teach(program: Program, game: GridGame) -> np.ndarray:
    """Send every move of the game many times, in random order, and read back the Q-values."""
    moves = game.transitions()
    program.new(game.states, game.actions, game.gamma)
    program.learn(np.random.default_rng(0).permutation(moves.repeat(_SWEEPS, axis=0)))
    return program.values(len(moves)).reshape(game.reward.shape)
