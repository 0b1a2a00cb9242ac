"""Small submissions made on the fly: one protocol loop, with the parts that a test varies filled in."""

import json
import textwrap

from msgspec.structs import replace

from qgrader.assignment import Assignment, BalanceRules
from qgrader.grading import grade_submission
from tests.support import FIVE_CHECKS, only, write_tree

BUILD = "#!/bin/bash\necho 'To run: python3 main.py'\n"
GAINS = [0.1173, 0.3519, 3.0471, 0.9832]
FIVE = Assignment(points=FIVE_CHECKS)
NO_CHAIN = Assignment(
    points=only(build=10, start=10, model=10, balance=40), balance=BalanceRules(episode_seconds=5)
)
QUICK = replace(NO_CHAIN, balance=BalanceRules(episodes=20, target_seconds=3, episode_seconds=3))


def linear_weights(gains=GAINS):
    """A hidden layer that passes on one weighted sum, and an output layer that pushes by its sign."""
    hidden = [[gain * scale for gain in gains] for scale in (0.3117, 0.7213, -0.5309)]
    return hidden, [[-0.8111, -0.6127, 0.4231], [0.7919, 0.5417, -0.9203]]


def valued_weights(gains=GAINS, upright=4.0):
    """The same moves, and two more units that value an upright pole, as training would."""
    hidden, output = linear_weights(gains)
    lean = [0.0, 0.0, 10.0, 2.0]
    return [*hidden, lean, lean], [0.0, 0.0, 0.0, 1.5, -1.5], [[*row, upright, -upright] for row in output]


def model_json(gains=GAINS, upright=4.0):
    hidden, bias, output = valued_weights(gains, upright)
    return json.dumps(
        [
            {"type": "linear", "units": 5, "weights": hidden, "bias": bias},
            {"type": "tanh", "units": 5},
            {"type": "linear", "units": 2, "weights": output, "bias": [0.0] * 2},
        ]
    )


LOAD_JSON = "layers = json.load(open('model.json')); W1, W2 = layers[0]['weights'][:3], layers[2]['weights']"
NETWORK = "int(dot(W2[1], hidden(s)) > dot(W2[0], hidden(s)))"
BY_HAND = "int(s[2] + 0.5 * s[3] > 0)"


def program(load=LOAD_JSON, action=NETWORK, each_act="pass", values="[]"):
    return f"""\
import json, math, os, pickle, random, struct, sys, time
dot = lambda a, b: sum(x * y for x, y in zip(a, b))
hidden = lambda s: [math.tanh(dot(row, s)) for row in W1]
{textwrap.dedent(load)}
for count, line in enumerate(sys.stdin):
    word, *numbers = line.split()
    numbers = [float(n) for n in numbers if word != "hello"]
    reply = "ready"
    if word == "act":
        {each_act}
        reply = " ".join(str({action}) for s in zip(*[iter(numbers)] * 4))
    elif word == "act-values":
        reply = " ".join(str(v) for s in zip(*[iter(numbers)] * 4) for v in {values}) or "unknown"
    elif word == "new":
        q, gamma = [[0.0] * int(numbers[1]) for _ in range(int(numbers[0]))], numbers[2]
    elif word == "learn":
        for s, a, r, s2, end in zip(*[iter(numbers)] * 5):
            q[int(s)][int(a)] = r + (0 if end else gamma * max(q[int(s2)]))
    elif word == "values":
        reply = " ".join(str(value) for row in q for value in row)
    print("@qgrade", reply, flush=True)
"""


def submission(folder, changes=()):
    """A submission that scores 100, with some files replaced, or left out where their content is None."""
    files = {"build.bash": BUILD, "main.py": program(), "model.json": model_json()} | dict(changes)
    return write_tree(folder / "work", {name: text for name, text in files.items() if text is not None})


def grade(folder, changes=(), assignment=QUICK, **options):
    return grade_submission(submission(folder, changes), assignment, **options)


def points(report):
    return {check.id: check.points for check in report.checks if check.max_points}
