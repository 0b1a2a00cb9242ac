"""Answers the grader: one request a line on stdin, one reply on stdout."""

import sys

import numpy as np

from .controls import CONTROLS
from .learner import Learner
from .qfunctions import Table, load_q, saved_model
from .replay import Transitions

# Each pass over a request's transitions carries the rewards one move further back.
PASSES = 20


class Responder:
    def answer(self, request: str) -> str:
        match request.split():
            case ["hello", "1", game] if game in CONTROLS:
                self.controls = CONTROLS[game]
                self.q = load_q(saved_model(game), self.controls.encode, len(self.controls.pushes))
                return "ready"
            case ["act", *numbers]:
                observations = np.array(numbers, dtype=float).reshape(-1, 4)
                return _words(self.controls.act(self.q, observations))
            case ["new", states, actions, gamma]:
                self.table = Table(int(states), int(actions))
                self.learner = Learner(self.table, float(gamma))
                return "ready"
            case ["learn", *numbers]:
                s, a, r, s2, end = np.array(numbers, dtype=float).reshape(-1, 5).T
                transitions = Transitions(s.astype(int), a.astype(int), r, s2.astype(int), end == 1)
                for _ in range(PASSES):
                    # These games are deterministic, so there is no noise for a smaller rate to average out.
                    self.learner.learn(transitions, rate=1)
                return "ready"
            case ["values"]:
                return _words(self.table.table.ravel())
            case _:
                return "unknown"


def _words(numbers: np.ndarray) -> str:
    return " ".join(map(str, numbers.tolist()))


def serve() -> None:
    responder = Responder()
    for request in sys.stdin:
        sys.stdout.write(f"@qgrade {responder.answer(request)}\n")
        sys.stdout.flush()
