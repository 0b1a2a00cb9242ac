"""Playing a cart game: all carts at once, with a record of what happened."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qgrader.errors import SubmissionError
from qgrader.games import CartGame
from qgrader.results import Finding

Act = Callable[[NDArray[Any]], NDArray[Any]]

ENDINGS = ("lasted", "fell", "off-track", "cut-short")
LASTED, FELL, OFF_TRACK, CUT_SHORT = range(len(ENDINGS))
# Enough for 1,000 episodes of 500 steps. Play goes on past it, unrecorded, so that memory stays bounded.
_MOVES_RECORDED = 500_000


class Moves(NamedTuple):
    """A row for each decision, in the order played."""

    episode: NDArray[np.intp]
    states: NDArray[np.float64]
    actions: NDArray[np.float64]


class Episodes(NamedTuple):
    game: CartGame
    seconds: NDArray[np.float64]
    endings: NDArray[np.intp]
    moves: Moves
    failure: Finding | None

    def joined(self, more: "Episodes") -> "Episodes":
        later = more.moves._replace(episode=more.moves.episode + len(self.seconds))
        return self._replace(
            seconds=np.concatenate([self.seconds, more.seconds]),
            endings=np.concatenate([self.endings, more.endings]),
            moves=_stack([self.moves, later]),
        )


def play_episodes(game: CartGame, act: Act, seeds: range, seconds: float) -> Episodes:
    """Play one episode a seed. If the player fails, the episodes in play end there."""
    states = game.start(seeds)
    playing = np.arange(len(states))
    steps_up = np.zeros(len(states))
    endings = np.full(len(states), LASTED)
    record = [Moves(playing[:0], states[:0], np.zeros(0))]
    step, moves_made, failure = 0, 0, None
    last_step = math.ceil(seconds / game.step_seconds - 1e-9)

    while step < last_step and len(playing):
        try:
            actions = act(game.observe(states))
        except SubmissionError as error:
            endings[playing], failure = CUT_SHORT, error.finding
            break
        if moves_made < _MOVES_RECORDED:
            record.append(Moves(playing, states, actions))
        moves_made += len(playing)
        states = game.step(states, actions)
        step += 1
        ended = game.ended(states)
        if ended.any():
            steps_up[playing[ended]] = step
            endings[playing[ended]] = np.where(game.off_track(states[ended]), OFF_TRACK, FELL)
            playing, states = playing[~ended], states[~ended]

    steps_up[playing] = step
    return Episodes(game, np.round(steps_up * game.step_seconds, 9), endings, _stack(record), failure)


def _stack(record: list[Moves]) -> Moves:
    return Moves(*(np.concatenate(column) for column in zip(*record, strict=True)))
