"""The Python kit on Gymnasium and in PyTorch, and the adapter.

The slow tests need PyTorch and Gymnasium, in this Python or in the one that QGRADE_TEST_PYTHON names.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from qgrader.assignment import Assignment, Environment, Limits, load_assignment
from qgrader.games.lookup import find_game
from qgrader.grading import grade_submission
from tests.starters.kits import ALL_CHECKS, points, run, shell
from tests.starters.solutions import ADAPTER_LINES, filled_adapter, python_learner
from tests.support import EXAMPLES, codes, only, write_tree

PYTHON = os.environ.get("QGRADE_TEST_PYTHON", sys.executable)
# Prints what the kit makes of a game's first step: the observation, and then the network's inputs.
PROBE = """
import game
world = game.make()
world.reset(seed=3)
observation = world.step(1)[0]
print(*observation.tolist())
print(*game.sense([observation])[0].tolist())
"""


@pytest.fixture
def torch_python():
    if shell("python3 -c 'import torch, gymnasium'", ".", python=PYTHON).returncode:
        pytest.skip(f"{PYTHON} has no PyTorch or no Gymnasium")
    return PYTHON


def graded(kit, python=None, rubric=ALL_CHECKS):
    assignment = load_assignment(kit / "assignment.toml")
    environment = replace(assignment.environment, python=python)
    return grade_submission(kit, replace(assignment, seed=9, points=rubric, environment=environment))


@pytest.mark.parametrize("name", ["Acrobot-v1", "Taxi-v4", "Blackjack-v1"])
def test_a_gymnasium_kit_sees_what_the_grader_sends(name, tmp_path):
    write_tree(tmp_path, {"a.toml": f'[play]\ngame = "{name}"\ntarget = 5\nfloor = -9\nmax_steps = 20'})
    run("new", tmp_path, "-a", tmp_path / "a.toml")
    game = find_game(name, target=5, floor=-9)
    world = game.make()
    world.reset(seed=3)
    [sent] = game.flatten([world.step(1)[0]])

    observation, inputs = (
        np.array(line.split(), float) for line in shell("python3", tmp_path, PROBE).stdout.splitlines()
    )

    assert observation.tolist() == sent.tolist()
    assert inputs.tolist() == (np.eye(game.inputs)[sent[0]] if game.numbered else sent).tolist()


def test_a_gymnasium_kit_learns_a_game_with_numbered_states_under_the_courses_options(tmp_path):
    settings = '[play]\ngame = "FrozenLake-v1"\nepisodes = 10\n'
    settings += 'options = { is_slippery = false, desc = ["SFF", "FHG"] }'
    run("new", write_tree(tmp_path, {"a.toml": settings}), "-a", tmp_path / "a.toml")
    rubric = only(start=1, model=1, play=1)
    untouched = graded(tmp_path, rubric=rubric)
    write_tree(tmp_path, {"learner.py": python_learner(gymnasium_steps=400)})

    training = shell("python3 main.py train 1", tmp_path)

    assert points(untouched) == {"start": 1}
    assert (training.returncode, training.stderr) == (0, "")
    assert "a mean return of 1.00" in training.stdout
    assert graded(tmp_path, rubric=rubric).score == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("framework", "game"),
    [("torch", "cartpole"), ("torch", "course"), ("torch", "FrozenLake-v1"), ("numpy", "LunarLander-v3")],
)
def test_a_completed_kit_scores_100(framework, game, tmp_path, request):
    python = request.getfixturevalue("torch_python") if framework == "torch" else sys.executable
    run("new", tmp_path, "--framework", framework, "--game", game)
    untouched = graded(tmp_path, python)
    learner = python_learner(torch=framework == "torch", gymnasium_steps=30_000 * ("-v" in game))
    write_tree(tmp_path, {"learner.py": learner})

    training = shell("python3 main.py train 1", tmp_path, python=python, timeout=1500)
    report = graded(tmp_path, python)

    assert points(untouched) == {"build": 5, "start": 5}
    assert training.returncode == 0, training.stderr
    assert (report.score, report.needs_review, codes(report)) == (100, False, [])


def adapted(folder, imports, bodies):
    run("new", folder, "--adapter")
    adapter = folder / "qgrade_adapter.py"
    blank = adapter.read_text("utf-8")
    adapter.write_text(filled_adapter(blank, imports, bodies), "utf-8")
    return [line for line in adapter.read_text("utf-8").splitlines() if line not in blank.splitlines()]


def test_an_adapter_that_is_still_to_do_fails_each_check_without_crashing(tmp_path):
    adapted(write_tree(tmp_path, {"mine.py": ""}), "", {})

    talk = shell(
        "QGRADE=1 python3 qgrade_adapter.py",
        tmp_path,
        "hello 1 cartpole\nact 0 0 0 0\nagent 1 2 0 9\nvalues\n\n",
    )

    assert talk.stdout.replace("@qgrade", "").split() == ["ready"] + ["unknown"] * 4
    assert re.findall(r"(\w+)\(\) in qgrade_adapter.py is still to do", talk.stderr) == [
        "load_agent",
        "new_agent",
    ]


def test_the_adapter_connects_a_learner_whose_outputs_stay_within_one(tmp_path):
    example = EXAMPLES / "passes-one-file"
    source = (example / "main.py").read_text().partition("for line in sys.stdin")[0]
    write_tree(tmp_path, {"mine.py": source, "model.json": (example / "model.json").read_text()})
    bodies = {
        "load_agent": "agent = mine.Agent(4, 2, 0)\n    agent.weights = mine.model\n    return agent",
        "new_agent": "return mine.Agent(inputs, actions, gamma, memory)",
        "q_values": "q = agent.predict(states)\n    return q.clip(-1, 1) if agent.gamma else q",
        "remember": "agent.remember([[*state, action, reward, *next_state, end]])",
        "train": "agent.train(1)",
        "choose": "return agent.choose(epsilon, state)[0]",
    }
    adapted(tmp_path, "import mine", bodies)
    adapter = tmp_path / "qgrade_adapter.py"
    adapter.write_bytes(adapter.read_bytes().replace(b"ENDS_IN_TANH = False", b"ENDS_IN_TANH = True"))

    report = grade_submission(tmp_path, Assignment(points=ALL_CHECKS))

    assert (report.score, report.needs_review, codes(report)) == (100, False, [])


@pytest.mark.slow
def test_fifteen_lines_in_the_adapter_earn_a_tutorials_dqn_100(tmp_path, torch_python):
    shutil.copy(Path(__file__).with_name("solutions") / "tutorial_dqn.py", tmp_path / "dqn.py")
    assert shell("python3 dqn.py", tmp_path, python=torch_python, timeout=1500).returncode == 0

    added = adapted(tmp_path, "import torch\nfrom dqn import DQNAgent", ADAPTER_LINES)
    environment = Environment(packages=("numpy", "torch", "gymnasium"), python=torch_python)
    report = grade_submission(
        tmp_path,
        Assignment(points=ALL_CHECKS, seed=9, environment=environment, limits=Limits(start_seconds=30)),
    )

    assert len(added) <= 15
    assert (report.score, report.needs_review, codes(report)) == (100, False, [])
