"""Answers the grader: one request a line on stdin, one reply for each on stdout."""

import sys
from itertools import count, islice

import numpy as np

import game
from learner import Learner

# How the learner is worked on the grader's chains. The rate falls, or the values would jitter forever.
TRANSITIONS_PER_PRACTICE, MOST_PRACTICES_A_LINE = 8, 128
CHAIN_RATE, PRACTICES_TO_HALVE = 0.01, 100


def serve(network):
    rng = np.random.default_rng(0)
    learner = one_hot = rates = None
    for line in sys.stdin:
        request, *words = line.split() or [""]
        reply = ["ready"]
        if request == "hello" and words == ["1", game.NAME]:
            pass
        elif request == "act":
            carts = np.array(words, float).reshape(-1, 4)
            reply = game.MOVES[network.best_actions(game.sense(carts))].tolist()
        elif request == "new":
            states, actions, gamma = int(words[0]), int(words[1]), float(words[2])
            learner, one_hot = Learner(states, actions, gamma, rng), np.eye(states)
            rates = (CHAIN_RATE / (1 + practices / PRACTICES_TO_HALVE) for practices in count())
        elif request == "learn" and learner:
            rows = np.array(words, float).reshape(-1, 5)
            state, action, _, next_state, end = rows.astype(int).T
            learner.remember(one_hot[state], action, rows[:, 2], one_hot[next_state], end == 1)
            for rate in islice(rates, min(1 + len(rows) // TRANSITIONS_PER_PRACTICE, MOST_PRACTICES_A_LINE)):
                learner.practise(rate)
        elif request == "values" and learner:
            reply = learner.network.predict(one_hot).ravel().tolist()
        else:
            reply = ["unknown"]
        print("@qgrade", " ".join(map(str, reply)), flush=True)
