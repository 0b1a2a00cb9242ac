"""A student's running program, spoken to over the protocol."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from qgrader.assignment import Assignment
from qgrader.errors import SubmissionError
from qgrader.players.replies import bad_reply, expect_ready, parse_numbers
from qgrader.results import Finding
from qgrader.sandbox import Ending, Process, Stopped

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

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
        self._limits = assignment.limits
        self._game = assignment.balance.game
        self.alive = True
        self.plays_game = False
        # Sent at once and awaited later, so that the grader can work while the program starts.
        process.send(f"hello {PROTOCOL_VERSION} {self._game}\n".encode())

    def await_hello(self) -> None:
        self.allow(self._limits.start_seconds)
        with self._closing_on_error():
            reply = self._reply("hello")
            if reply.strip().lower() != b"unknown":
                expect_ready("hello", reply)
                self.plays_game = True

    def allow(self, seconds: float) -> None:
        self._process.allow(seconds, self._limits.start_seconds)

    def act(self, observations: NDArray[np.floating]) -> NDArray[np.float64]:
        import numpy as np

        lines = range(0, len(observations), _CARTS_A_LINE)
        with self._closing_on_error():
            return np.concatenate([self._act(observations[at : at + _CARTS_A_LINE]) for at in lines])

    def _act(self, observations: NDArray[np.floating]) -> NDArray[np.float64]:
        from qgrader.games import CART_GAMES

        reply = self._ask("act", b" %.9g" * observations.size % tuple(observations.ravel().tolist()))
        actions = parse_numbers("act", reply, len(observations))
        if not CART_GAMES[self._game].legal(actions).all():
            hint = (
                "Answer with the index of the best action, 0 for left or 1 for right, not its value or force."
            )
            raise bad_reply("act", "only 0 and 1", reply, hint)
        return actions

    def new(self, states: int, actions: int, gamma: float) -> None:
        with self._closing_on_error():
            expect_ready("new", self._ask("new", b" %d %d %.9g" % (states, actions, gamma)))

    def learn(self, transitions: NDArray[np.float64]) -> None:
        with self._closing_on_error():
            for at in range(0, len(transitions), _TRANSITIONS_A_LINE):
                line = transitions[at : at + _TRANSITIONS_A_LINE]
                numbers = b" %d %d %.9g %d %d" * len(line) % tuple(line.ravel().tolist())
                expect_ready("learn", self._ask("learn", numbers))

    def values(self, count: int) -> NDArray[np.float64]:
        with self._closing_on_error():
            return parse_numbers("values", self._ask("values", b""), count)

    def close(self) -> None:
        self.alive = False
        self._process.close()

    def _ask(self, request: str, numbers: bytes) -> bytes:
        self._process.send(request.encode() + numbers + b"\n")
        return self._reply(request)

    def _reply(self, request: str) -> bytes:
        try:
            return self._process.read_line(_MARKER)
        except Stopped as stopped:
            raise SubmissionError(self._explain(stopped.ending, request)) from None

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        # After one wrong reply, later ones cannot be matched to their requests.
        try:
            yield
        except SubmissionError:
            self.close()
            raise
