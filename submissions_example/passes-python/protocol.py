"""Answers the grader: one request a line on stdin, one reply for each on stdout."""

import sys

import numpy as np

import game
from learner import Learner
from memory import unpack

# The rate on the grader's small games. It falls, or the values would jitter forever.
FIRST_RATE, PRACTICES_TO_HALVE = 0.03, 200
# On a chain, how much to remember and to practise is left to the program.
CHAIN_MEMORY, PRACTICES_A_LINE, TRANSITIONS_PER_EXTRA = 20_000, 16, 16


class Lesson:
    """A fresh Learner, the same class that trains your model, on one of the grader's small games."""

    def __init__(self, inputs, actions, gamma, capacity=CHAIN_MEMORY):
        self.learner = Learner(int(inputs), int(actions), gamma, int(capacity), np.random.default_rng(0))
        self.inputs, self.practices, self.has_experience = int(inputs), 0, False

    def remember(self, *transitions):
        self.learner.remember(*transitions)
        self.has_experience = True

    def practise(self, times):
        for _ in range(times if self.has_experience else 0):
            self.learner.practise(FIRST_RATE / (1 + self.practices / PRACTICES_TO_HALVE))
            self.practices += 1

    def answer(self, request, words):
        if request == "learn":
            states, actions, rewards, next_states, ends = unpack(read(words).reshape(-1, 5))
            self.remember(self.one_hot(states), actions, rewards, self.one_hot(next_states), ends)
            self.practise(PRACTICES_A_LINE + len(states) // TRANSITIONS_PER_EXTRA)
        elif request == "values":
            return text(self.learner.network.predict(np.eye(self.inputs)))
        elif request == "remember":
            self.remember(*unpack(read(words).reshape(-1, 2 * self.inputs + 3)))
        elif request == "train":
            self.practise(int(words))
        elif request == "predict":
            return text(self.learner.network.predict(read(words).reshape(-1, self.inputs)))
        elif request == "choose":
            numbers = read(words)
            return text(self.learner.choose(numbers[1:].reshape(-1, self.inputs), numbers[0]))
        else:
            return "unknown"
        return "ready"

    def one_hot(self, states):
        """State 1 of 3 becomes the inputs 0, 1, 0."""
        return np.eye(self.inputs)[states[:, 0].astype(int)]


def text(numbers):
    numbers = np.ravel(numbers).tolist()
    return "%.9g " * len(numbers) % tuple(numbers)


def read(words):
    return np.loadtxt([words], ndmin=1) if words else np.zeros(0)


def serve(network):
    lesson = None
    for line in sys.stdin:
        request, _, words = line.strip().partition(" ")
        if request == "hello":
            reply = "ready" if words.split() == ["1", game.NAME] else "unknown"
        elif request in ("act", "act-values"):
            states = game.sense(read(words).reshape(-1, game.OBSERVED))
            reply = text(
                game.MOVES[network.best_actions(states)] if request == "act" else network.predict(states)
            )
        elif request in ("new", "agent"):
            lesson, reply = Lesson(*read(words).tolist()), "ready"
        else:
            reply = lesson.answer(request, words) if lesson else "unknown"
        print("@qgrade", reply.rstrip(), flush=True)
