"""Answers the grader: one request a line on stdin, one reply for each on stdout."""

import sys

import numpy as np

import game
from learner import Learner

# How the learner is worked on the grader's chains. The rate falls, or the values would jitter forever.
TRANSITIONS_PER_PRACTICE = 8
CHAIN_RATE = 0.01
PRACTICES_TO_HALVE = 100


def serve(network):
    rng = np.random.default_rng(0)
    learner, one_hot, practices = None, None, 0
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
            learner, one_hot, practices = Learner(states, actions, gamma, rng), np.eye(states), 0
        elif request == "learn" and learner:
            rows = np.array(words, float).reshape(-1, 5)
            state, action, _, next_state, end = rows.astype(int).T
            learner.remember(one_hot[state], action, rows[:, 2], one_hot[next_state], end == 1)
            for _ in range(0, len(rows), TRANSITIONS_PER_PRACTICE):
                learner.practise(CHAIN_RATE / (1 + practices / PRACTICES_TO_HALVE))
                practices += 1
        elif request == "values" and learner:
            reply = learner.network.predict(one_hot).ravel().tolist()
        else:
            reply = ["unknown"]
        print("@qgrade", " ".join(map(str, reply)), flush=True)
