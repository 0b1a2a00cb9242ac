"""A student's running program, spoken to over the protocol."""

import builtins
import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from qgrader.errors import SubmissionError
from qgrader.games import Game
from qgrader.players.replies import WrongReply, expect_ready, is_unknown, parse_actions, parse_numbers
from qgrader.results import Finding
from qgrader.sandbox import Ending, Process, Stopped
from qgrader.text import plural

T = TypeVar("T")

PROTOCOL_VERSION = 1
_MARKER = b"@qgrade "
STATES_A_LINE = 1000
_TRANSITIONS_A_LINE = 5000
_MOST_VALUES_A_STATE = 1000
_REQUEST_SHOWN = 90
# For a number below each power of ten, what brings its first nine digits before the point.
_DECADES = 10.0 ** np.arange(-13, 22)
_SCALES = 10.0 ** np.arange(22, -14, -1)
# A program can give its own exception any name, so only well-known names are passed on.
_EXCEPTIONS = {name for name in dir(builtins) if name.endswith("Error")} | {
    "ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException", "NullPointerException",
    "NumberFormatException", "IllegalArgumentException", "IllegalStateException", "ArithmeticException",
    "NoSuchElementException", "InputMismatchException", "UnsupportedOperationException", "StackOverflowError",
    "out_of_range", "invalid_argument", "length_error", "runtime_error", "logic_error",
}  # fmt: skip
_WITHHELD = "What it printed is not shown, because it had been given the course's secret games."


class Exposure:
    """Whether a submission has seen what the seed hides. A file can carry that to its next process."""

    def __init__(self, seed: int) -> None:
        self._has_secrets = seed != 0
        self.seen = False

    def expose(self) -> None:
        self.seen = self._has_secrets


class Program:
    """Any request may raise SubmissionError. Unless it was answered `unknown`, the program is then ended."""

    def __init__(
        self,
        process: Process,
        game: Game,
        start_seconds: float,
        explain: Callable[[Ending, str], Finding],
        exposure: Exposure,
    ) -> None:
        self._process, self._game, self._explain, self._exposure = process, game, explain, exposure
        self._start_seconds = start_seconds
        self._actions = 0
        self.alive = True
        self.allow(start_seconds)
        self.plays_game = self._ask(f"hello {PROTOCOL_VERSION} {game.name}".encode(), _plays, public=True)

    def allow(self, seconds: float) -> None:
        self._process.allow(seconds, self._start_seconds)

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self._ask_about(b"act", observations, self._read_actions)

    def ask_to_act(self, observations: np.ndarray) -> Callable[[], np.ndarray]:
        """Send one line of observations now. The result waits for their actions."""
        request = self._send(b"act " + spell(observations))
        return partial(self._receive, request, partial(self._read_actions, count=len(observations)))

    def _read_actions(self, reply: bytes, count: int) -> np.ndarray:
        each = f"one action for each observation of {plural(self._game.observation_size, 'number')}"
        return parse_actions(reply, count, self._game.actions, each)

    def act_values(self, observations: np.ndarray) -> np.ndarray:
        """A row for each observation. Where an action is a force, the program chooses how many there are."""
        width = self._game.actions

        def read(reply: bytes, count: int) -> np.ndarray:
            nonlocal width
            width = width or min(max(len(reply.split()) // count, 2), _MOST_VALUES_A_STATE)
            each = "a Q-value for each action, for each observation"
            return parse_numbers(reply, count * width, each).reshape(count, width)

        return self._ask_about(b"act-values", observations, read)

    def new(self, states: int, actions: int, gamma: float) -> None:
        self._ask(b"new %d %d %.9g" % (states, actions, gamma), expect_ready)

    def learn(self, transitions: np.ndarray) -> None:
        for at in range(0, len(transitions), _TRANSITIONS_A_LINE):
            self._ask(b"learn " + spell(transitions[at : at + _TRANSITIONS_A_LINE]), expect_ready)

    def values(self, count: int) -> np.ndarray:
        return self._ask(
            b"values", lambda reply: parse_numbers(reply, count, "one for each state and action")
        )

    def agent(self, inputs: int, actions: int, gamma: float, memory: int) -> None:
        self._actions = actions
        self._ask(b"agent %d %d %.9g %d" % (inputs, actions, gamma, memory), expect_ready)

    def remember(self, transitions: np.ndarray) -> None:
        """Rows of x, a, r, x2 and end."""
        for at in range(0, len(transitions), STATES_A_LINE):
            self._ask(b"remember " + spell(transitions[at : at + STATES_A_LINE]), expect_ready)

    def train(self, steps: int) -> None:
        self._ask(b"train %d" % steps, expect_ready)

    def predict(self, states: np.ndarray) -> np.ndarray:
        """A row of Q-values for each state."""

        def read(reply: bytes, count: int) -> np.ndarray:
            each = f"{self._actions} Q-values for each x of {states.shape[1]} numbers"
            return parse_numbers(reply, count * self._actions, each).reshape(count, self._actions)

        return self._ask_about(b"predict", states, read)

    def choose(self, epsilon: float, states: np.ndarray) -> np.ndarray:
        each = f"one action for each x of {states.shape[1]} numbers"
        read = partial(parse_actions, actions=self._actions, each=each)
        return self._ask_about(b"choose %.9g" % epsilon, states, read)

    def _ask_about(self, head: bytes, states: np.ndarray, read: Callable[..., np.ndarray]) -> np.ndarray:
        lines = [states[at : at + STATES_A_LINE] for at in range(0, len(states), STATES_A_LINE)]
        answers = [
            self._ask(b"%s %s" % (head, spell(line)), partial(read, count=len(line))) for line in lines
        ]
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def _ask(self, request: bytes, read: Callable[[bytes], T], *, public: bool = False) -> T:
        return self._receive(self._send(request, public=public), read)

    def _send(self, request: bytes, *, public: bool = False) -> bytes:
        if not public:
            self._exposure.expose()
        self._process.send(request + b"\n")
        return request

    def _receive(self, request: bytes, read: Callable[[bytes], T]) -> T:
        try:
            reply = self._process.read_line(_MARKER)
        except Stopped as stopped:
            self.alive = False
            raise SubmissionError(self._why_it_stopped(stopped.ending, request)) from None
        try:
            return read(reply)
        except WrongReply as wrong:
            if not is_unknown(reply):
                # After one wrong reply, later ones cannot be matched to their requests.
                self.close()
            finding = wrong.finding(_word(request), reply, may_quote=not self._exposure.seen)
            raise SubmissionError(finding) from None

    def close(self) -> None:
        self.alive = False
        self._process.close()

    def _why_it_stopped(self, ending: Ending, request: bytes) -> Finding:
        finding = self._explain(ending, _word(request))
        if ending.reason != "exit":
            return finding  # A limit's finding quotes nothing.
        if self._exposure.seen:
            return _without_its_words(finding, _word(request))
        if finding.code != "crashed" or request == _word(request).encode():
            return finding
        shown = request.decode()
        if len(shown) > _REQUEST_SHOWN:
            shown = shown[:_REQUEST_SHOWN].rpartition(" ")[0] + " …"
        return replace(finding, message=f"{finding.message} The request was `{shown}`.")


def spell(numbers: np.ndarray) -> bytes:
    """Numbers with 9 significant digits. A whole number has no point, and can be read as an integer."""
    if numbers.dtype.kind == "f":
        # This is a check's hottest line. Rounding, and letting the JSON encoder write the shortest form,
        # gives the digits of %.9g in under half its time.
        numbers = numbers.astype(np.float64)
        scale = _SCALES[_DECADES.searchsorted(np.abs(numbers), "right")]
        numbers = np.rint(numbers * scale) / scale
    words = msgspec.json.encode(numbers.ravel().tolist())[1:-1].replace(b",", b" ")
    return (words + b" ").replace(b".0 ", b" ")[:-1] if (numbers == np.rint(numbers)).any() else words


def _word(request: bytes) -> str:
    return request[:20].partition(b" ")[0].decode()


def _plays(reply: bytes) -> bool:
    if is_unknown(reply):
        return False
    expect_ready(reply)
    return True


def _without_its_words(finding: Finding, request: str) -> Finding:
    """Only the kind of exception and its place. Even the name of a missing package is the program's word."""
    kinds = [word for word in re.findall(r"\w+", finding.output or "") if word in _EXCEPTIONS]
    message = f"Your program stopped{f' with {kinds[-1]}' if kinds else ''} before it answered `{request}`."
    hint = "To see its output, run `qgrade check` with the students' assignment file."
    return replace(finding, message=f"{message} {_WITHHELD}", hint=hint, output=None, withheld=True)
