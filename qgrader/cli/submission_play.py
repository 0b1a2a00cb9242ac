"""A submission as the player of any game."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from qgrader.archives import unpack
from qgrader.assignment import Assignment, BalanceRules
from qgrader.checks.attempt import Attempt
from qgrader.checks.hygiene import check_hygiene
from qgrader.errors import SubmissionError
from qgrader.games import CartGame, GridGame
from qgrader.games.matches import Player
from qgrader.grading import open_player
from qgrader.players.program import Program
from qgrader.sandbox import scratch_folder

# Enough for a slow learner to carry the reward across the largest map.
_SWEEPS = 100


@contextmanager
def submission_player(
    path: Path, game: CartGame | GridGame, assignment: Assignment, *, sandbox: bool
) -> Iterator[Player]:
    """A submission has a model for a cart. A map it must learn first, as it does the chains."""
    if isinstance(game, CartGame):
        rules = BalanceRules(game=game.name)  # type: ignore[arg-type]
        with open_player(path, replace(assignment, balance=rules), sandbox=sandbox) as act:
            yield act
        return
    with _open_program(path, assignment, sandbox) as program:
        program.allow(assignment.limits.run_seconds)
        best_moves = _teach(program, game).argmax(axis=1)
    yield best_moves.take


@contextmanager
def _open_program(path: Path, assignment: Assignment, sandbox: bool) -> Iterator[Program]:
    with scratch_folder() as scratch:
        submission = unpack(path, scratch / "submission", assignment.archive)
        for finding in check_hygiene(submission, assignment).findings:
            if finding.severity == "error":
                raise SubmissionError(finding)
        with Attempt(submission, assignment, None, sandbox) as attempt:
            if attempt.start_failure:
                raise SubmissionError(attempt.start_failure)
            yield attempt.program()


def _teach(program: Program, game: GridGame) -> np.ndarray:
    """Send every move of the game many times, in random order, and read back the Q-values."""
    columns = (*np.indices(game.reward.shape), game.reward, game.next_state, game.ends)
    moves = np.column_stack([column.ravel() for column in columns])
    program.new(game.states, game.actions, game.gamma)
    program.learn(np.random.default_rng(0).permutation(moves.repeat(_SWEEPS, axis=0)))
    return program.values(len(moves)).reshape(game.reward.shape)
