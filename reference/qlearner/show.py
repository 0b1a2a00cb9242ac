"""Plays a saved model for a person to watch."""

from contextlib import suppress
from functools import partial

from qgrader.games import GAMES
from qgrader.games.matches import exhibition
from qgrader.games.screen import watch

from .qfunctions import load_q, saved_model
from .recipes import RECIPES


def show(game: str = "cartpole") -> str | None:
    """Returns what is wrong, if anything is."""
    if game not in RECIPES:
        return f"Choose from {', '.join(RECIPES)}. For a Gymnasium game, run: qgrade reference run {game}"
    task = RECIPES[game].task
    q = load_q(saved_model(game), task.encode, task.actions)
    with suppress(KeyboardInterrupt):
        watch(exhibition(GAMES[game]), partial(task.act, q))
    return None
