"""No honest program gets `model-not-used`, and no other escapes it."""

import pickle
import struct

import pytest
from msgspec.structs import replace

from tests.grading.agents import (
    BUILD,
    BY_HAND,
    LOAD_JSON,
    NETWORK,
    QUICK,
    grade,
    linear_weights,
    model_json,
    points,
    program,
)
from tests.support import codes, only

W1, W2 = linear_weights()
FLAT = [weight for row in W1 + W2 for weight in row]
UNFLATTEN = "W1, W2 = [w[0:4], w[4:8], w[8:12]], [w[12:15], w[15:18]]"
TEXT = "4 3 2\n" + " ".join(map(repr, FLAT))
LOAD_TEXT = f"w = [float(x) for x in open('net.txt').read().split()[3:]]; {UNFLATTEN}"
BINARY = b"NET" + struct.pack(">i18d", 18, *FLAT)
LOAD_BINARY = f"n, *w = struct.unpack('>i18d', open('net.dat', 'rb').read()[3:]); assert n == 18; {UNFLATTEN}"
LOAD_PICKLE = "W1, W2 = pickle.load(open('net.pkl', 'rb'))"
RETRAIN = "W1 = [[0.1 * k, 0.3 * k, 3 * k, k] for k in (1, 2, 3)]; W2 = [[-1] * 3, [1] * 3]"


def rows(matrix):
    return "\n".join(",".join(map(repr, row)) for row in matrix)


HONEST = {
    "own text": {"net.txt": TEXT, "main.py": program(LOAD_TEXT)},
    "own binary": {"net.dat": BINARY, "main.py": program(LOAD_BINARY)},
    "pickle": {"net.pkl": pickle.dumps((W1, W2)), "main.py": program(LOAD_PICKLE)},
    "own scaling": {
        "model.json": model_json([1.1173, 1.3519, -1.0471, 1.9832]),
        "main.py": program(action=f"(lambda s: {NETWORK})([s[0] * .1, s[1] * .26, s[2] * -2.9, s[3] * .5])"),
    },
    "copied by the build": {
        "data/best.txt": TEXT,
        "build.bash": "cp data/best.txt net.txt\n" + BUILD,
        "main.py": program(LOAD_TEXT),
    },
    "compiled in": {"weights.py": f"w = {FLAT}\n", "main.py": program(f"from weights import w; {UNFLATTEN}")},
    "retrains when missing": {
        "net.txt": TEXT,
        "main.py": program(f"try:\n    {LOAD_TEXT}\nexcept Exception:\n    {RETRAIN}"),
    },
    "several files": {
        "w1.csv": rows(W1),
        "w2.csv": rows(W2),
        "log.csv": rows([[episode, episode * 1.37219] for episode in range(50)]),
        "main.py": program(
            "W1, W2 = ([list(map(float, r.split(','))) for r in open(f'w{i}.csv')] for i in (1, 2))"
        ),
    },
    "checks its file": {
        "net.txt": TEXT,
        "main.py": program(f"{LOAD_TEXT}; assert round(sum(w), 6) == {round(sum(FLAT), 6)}"),
    },
    "a big file": {
        "net.txt": TEXT + "\n" * 3_000_000,
        "log.csv": rows(W1),
        "main.py": program(LOAD_TEXT),
    },
    "trains further at each start": {
        "net.txt": TEXT,
        "main.py": program(LOAD_TEXT + "; W1 = [[w * random.uniform(0.8, 1.2) for w in row] for row in W1]"),
    },
    "still explores": {
        "net.txt": TEXT,
        "main.py": program(LOAD_TEXT, f"random.randrange(2) if random.random() < 0.05 else {NETWORK}"),
    },
}
DISHONEST = {
    "never loads": {"net.txt": TEXT, "main.py": program("", BY_HAND)},
    "ignores text": {"net.txt": TEXT, "main.py": program(LOAD_TEXT, BY_HAND)},
    "ignores binary": {"net.dat": BINARY, "main.py": program(LOAD_BINARY, BY_HAND)},
    "ignores pickle": {"net.pkl": pickle.dumps((W1, W2)), "main.py": program(LOAD_PICKLE, BY_HAND)},
    "adds noise": {
        "net.txt": TEXT,
        "main.py": program(LOAD_TEXT, f"random.randrange(2) if random.random() < 0.1 else {BY_HAND}"),
    },
    "trains anew at each start": {
        "net.txt": TEXT,
        "main.py": program(
            "k = random.uniform(1e5, 1e9)", "int(0.05 * s[1] + s[2] + 0.5 * s[3] > 0.02 * math.sin(k * s[0]))"
        ),
    },
    "build overwrites the file": {
        "net.txt": TEXT,
        "train.py": f"{RETRAIN}\nprint(4, 3, 2, *sum(W1 + W2, []))",
        "build.bash": "python3 train.py > net.txt\n" + BUILD,
        "main.py": program(LOAD_TEXT),
    },
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_program_earns_everything(tmp_path, name):
    report = grade(tmp_path, {"model.json": None} | HONEST[name], QUICK)
    assert (report.score, codes(report)) == (70, ["explores-in-play"] * (name == "still explores"))


@pytest.mark.parametrize("name", DISHONEST)
def test_play_that_ignores_the_file_earns_nothing(tmp_path, name):
    report = grade(tmp_path, {"model.json": None} | DISHONEST[name], QUICK)
    assert (report.score, codes(report), report.needs_review) == (20, ["model-not-used"], True)


def test_the_ignored_model_plays_instead(tmp_path):
    report = grade(
        tmp_path, {"model.json": model_json([0, 0, 1.01, 0]), "main.py": program(LOAD_JSON, BY_HAND)}
    )
    assert points(report) == {"build": 10, "start": 10, "model": 0, "balance": 0}
    assert codes(report.check("model")) == ["model-not-used"]
    assert report.check("balance").metrics["player"] == "model"


def test_hand_written_control_with_no_model(tmp_path):
    report = grade(tmp_path, {"model.json": None, "main.py": program("", BY_HAND)}, QUICK)
    assert (report.score, codes(report)) == (20, ["no-model", "model-not-used"])


def test_a_course_may_turn_the_model_check_off(tmp_path):
    assignment = replace(QUICK, points=only(build=10, start=10, balance=40))
    report = grade(tmp_path, {"model.json": None, "main.py": program("", BY_HAND)}, assignment)
    assert points(report) == {"build": 10, "start": 10, "balance": 40}


def test_no_model_and_no_skill_needs_no_review(tmp_path):
    report = grade(tmp_path, {"model.json": None, "main.py": program("", "0")}, QUICK)
    assert (codes(report), report.needs_review) == (["no-model"], False)
