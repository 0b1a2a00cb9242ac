"""Asking ahead, so that the grader and a program whose moves a saved network foresees need not take turns.

The network plays a few steps ahead, and the requests for those steps are sent together. Only the program's
answers count: at the first that differs, play goes on from there. So the episodes are the very ones that
asking step by step would give.
"""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from qgrader.errors import SubmissionError
from qgrader.games import Batch
from qgrader.models.network import Network, Stack
from qgrader.players.episodes import Act, Moves, one_move
from qgrader.players.program import STATES_A_LINE, Program
from qgrader.players.saved_model import greedy

# Running a larger network costs more than it saves.
_MOST_WEIGHTS = 20_000
_LEAST_FORESEEN = 0.98
_MOST_AHEAD = 16


class _Asked(NamedTuple):
    guessed: Moves
    after: Batch
    reply: Callable[[], np.ndarray]


class Lookahead:
    def __init__(self, start: Callable[[], Program], networks: Iterable[Network]) -> None:
        """`start` gives the program, afresh if it has died."""
        self._start, self._program = start, start()
        self._networks = networks
        self._guess: Act | None = None
        self._asked: deque[_Asked] = deque()
        self._steps = self._foreseen = 0

    def advance(self, batch: Batch) -> tuple[Batch, Moves]:
        self._steps += 1
        if self._guess:
            try:
                return self._foreseen_move(self._guess, batch)
            except SubmissionError:
                self._program.close()
                if self._steps > 2 * _MOST_AHEAD:
                    raise
            # It may lose lines that wait, as with a new Scanner for each. It still gets its play.
            self._guess, self._program = None, self._start()
        batch, moves = one_move(self._program.act, batch)
        if self._steps == 1 and len(moves.actions) <= STATES_A_LINE and batch.copy():
            self._guess = _foreseeing(self._networks, moves)
        return batch, moves

    def _foreseen_move(self, guess: Act, batch: Batch) -> tuple[Batch, Moves]:
        # The longer the network has been right, the further it looks. Asking in bursts spares the caches.
        ahead = min(1 + self._foreseen, _MOST_AHEAD)
        if 2 * len(self._asked) <= ahead:
            self._ask(guess, self._asked[-1].after if self._asked else batch, ahead - len(self._asked))
        guessed, after, reply = self._asked.popleft()
        actions = reply()
        if (actions == guessed.actions).all():
            self._foreseen += 1
            return after, guessed
        self._foreseen = 0
        while self._asked:
            self._asked.popleft().reply()
        batch.step(actions)
        return batch, guessed._replace(actions=actions)

    def _ask(self, guess: Act, batch: Batch, steps: int) -> None:
        for _ in range(steps):
            following = batch.copy()
            if not (following and len(following.playing)):
                return
            batch, moves = one_move(guess, following)
            self._asked.append(_Asked(moves, batch, self._program.ask_to_act(moves.observations)))


def _foreseeing(networks: Iterable[Network], moves: Moves) -> Act | None:
    for network in networks:
        is_quick = isinstance(network, Stack) and sum(map(np.size, network.parameters())) <= _MOST_WEIGHTS
        if is_quick and np.mean(greedy(network)(moves.observations) == moves.actions) >= _LEAST_FORESEEN:
            return greedy(network)
    return None
