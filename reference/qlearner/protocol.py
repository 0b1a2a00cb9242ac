"""Answers the grader: one request a line on stdin, one reply on stdout."""

import sys

import numpy as np

from .controls import CONTROLS, gymnasium_controls
from .learner import Learner
from .network import Network
from .qfunctions import NetworkQ, QFunction, Table, saved_model
from .replay import ReplayBuffer, Transitions

# Each pass over a request's transitions carries the rewards one move further back.
PASSES = 20
HIDDEN_UNITS = (32, 32)
BATCH_SIZE = 64
RATE = 0.01


class Responder:
    def answer(self, request: str) -> str:
        match request.split():
            case ["hello", "1", game] if saved_model(game).is_file():
                network = Network.load(saved_model(game))
                self.controls = CONTROLS.get(game) or gymnasium_controls(network)
                self.model = NetworkQ(network, self.controls.encode)
                return "ready"
            case ["act", *numbers]:
                return _words(self.controls.act(self.model, _rows(numbers, self.controls.observation_size)))
            case ["act-values", *numbers]:
                return _words(self.model.values(_rows(numbers, self.controls.observation_size)))

            case ["new", states, actions, gamma]:
                self.learner = _learner(Table(int(states), int(actions)), float(gamma), memory=0)
                return "ready"
            case ["learn", *numbers]:
                s, a, r, s2, end = _rows(numbers, 5).T
                transitions = Transitions(s.astype(int), a.astype(int), r, s2.astype(int), end == 1)
                for _ in range(PASSES):
                    # These games are deterministic, so there is no noise for a smaller rate to average out.
                    self.learner.learn(transitions, rate=1)
                return "ready"
            case ["values"]:
                return _words(self.learner.q.parameters)

            case ["agent", inputs, actions, gamma, memory]:
                self.inputs = int(inputs)
                network = Network.random([self.inputs, *HIDDEN_UNITS, int(actions)], np.random.default_rng(0))
                self.agent = _learner(NetworkQ(network, np.asarray), float(gamma), int(memory))
                return "ready"
            case ["remember", *numbers]:
                n = self.inputs
                rows = _rows(numbers, 2 * n + 3)
                x, a, r, x2, end = rows[:, :n], rows[:, n], rows[:, n + 1], rows[:, n + 2 : -1], rows[:, -1]
                self.agent.remember(Transitions(x, a.astype(int), r, x2, end == 1))
                return "ready"
            case ["train", steps]:
                self.agent.train(int(steps), RATE)
                return "ready"
            case ["predict", *numbers]:
                return _words(self.agent.q.values(_rows(numbers, self.inputs)))
            case ["choose", epsilon, *numbers]:
                return _words(self.agent.choose(_rows(numbers, self.inputs), float(epsilon)))
            case _:
                return "unknown"


def _learner(q: QFunction, gamma: float, memory: int) -> Learner:
    rng = np.random.default_rng(1)
    return Learner(q, gamma, ReplayBuffer(memory, BATCH_SIZE, rng), rng)


def _rows(numbers: list[str], width: int) -> np.ndarray:
    return np.array(numbers, dtype=float).reshape(-1, width)


def _words(numbers: np.ndarray) -> str:
    return " ".join(map(str, numbers.ravel().tolist()))


def serve() -> None:
    responder = Responder()
    for request in sys.stdin:
        sys.stdout.write(f"@qgrade {responder.answer(request)}\n")
        sys.stdout.flush()
