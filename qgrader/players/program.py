"""A student's running program, spoken to over the protocol."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from qgrader.assignment import Assignment
from qgrader.errors import SubmissionError
from qgrader.games import CART_GAMES
from qgrader.players.replies import bad_reply, expect_ready, parse_numbers
from qgrader.players.requests import act_request, learn_request
from qgrader.results import Finding
from qgrader.sandbox import Ending, Process, Stopped

T = TypeVar("T")

PROTOCOL_VERSION = 1
_MARKER = b"@qgrade "
_CARTS_A_LINE = 1000
_TRANSITIONS_A_LINE = 5000


class Program:
    """Any request may raise SubmissionError, after which the program is no longer `alive`."""

    def __init__(
        self, process: Process, assignment: Assignment, explain: Callable[[Ending, str], Finding]
    ) -> None:
        self._process = process
        self._explain = explain
        self._start_seconds = assignment.limits.start_seconds
        self._game = CART_GAMES[assignment.balance.game]
        self.alive = True
        self.allow(self._start_seconds)
        self.plays_game = self._ask(f"hello {PROTOCOL_VERSION} {self._game.name}".encode(), _plays)

    def allow(self, seconds: float) -> None:
        self._process.allow(seconds, self._start_seconds)

    def act(self, observations: np.ndarray) -> np.ndarray:
        if len(observations) > _CARTS_A_LINE:
            return np.append(self.act(observations[:_CARTS_A_LINE]), self.act(observations[_CARTS_A_LINE:]))

        def read(word: str, reply: bytes) -> np.ndarray:
            actions = parse_numbers(word, reply, len(observations))
            if not self._game.legal(actions).all():
                hint = "Answer with the index of the best action, 0 or 1, not with its value or its force."
                raise bad_reply(word, "only 0 and 1", reply, hint)
            return actions

        return self._ask(act_request(observations), read)

    def new(self, states: int, actions: int, gamma: float) -> None:
        self._ask(b"new %d %d %.9g" % (states, actions, gamma), expect_ready)

    def learn(self, transitions: np.ndarray) -> None:
        for at in range(0, len(transitions), _TRANSITIONS_A_LINE):
            self._ask(learn_request(transitions[at : at + _TRANSITIONS_A_LINE]), expect_ready)

    def values(self, count: int) -> np.ndarray:
        return self._ask(b"values", lambda word, reply: parse_numbers(word, reply, count))

    def _ask(self, request: bytes, read: Callable[[str, bytes], T]) -> T:
        word = request.partition(b" ")[0].decode()
        self._process.send(request + b"\n")
        try:
            return read(word, self._process.read_line(_MARKER))
        except Stopped as stopped:
            self.alive = False
            raise SubmissionError(self._explain(stopped.ending, word)) from None
        except SubmissionError:
            # After one wrong reply, later ones cannot be matched to their requests.
            self.alive = False
            self._process.close()
            raise


def _plays(word: str, reply: bytes) -> bool:
    if reply.strip().lower() == b"unknown":
        return False
    expect_ready(word, reply)
    return True
