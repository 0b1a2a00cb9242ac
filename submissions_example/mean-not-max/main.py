"""Balances, but its learner averages the next state's values where it should take the largest."""

import json
import sys
from pathlib import Path

import numpy as np

hidden, _, output = json.loads(Path("model.json").read_text())

for line in sys.stdin:
    request, *words = line.split()
    reply = ["ready"]
    if request == "act":
        units = np.tanh(
            np.array(words, float).reshape(-1, 4) @ np.transpose(hidden["weights"]) + hidden["bias"]
        )
        reply = np.argmax(units @ np.transpose(output["weights"]) + output["bias"], axis=1)
    elif request == "new":
        q, gamma = [[0.0] * int(words[1]) for _ in range(int(words[0]))], float(words[2])
    elif request == "learn":
        for s, a, r, s2, end in np.array(words, float).reshape(-1, 5).tolist():
            future = sum(q[int(s2)]) / len(q[0])  # the bug: this should be max(q[int(s2)])
            q[int(s)][int(a)] = r if end else r + gamma * future
    elif request == "values":
        reply = np.ravel(q)
    elif request != "hello":
        reply = ["unknown"]
    print("@qgrade", *reply, flush=True)
