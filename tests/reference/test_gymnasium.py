import json
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from qlearner.gymnasium_tasks import GymnasiumTask, gymnasium_recipe
from qlearner.protocol import Responder
from qlearner.qfunctions import Table, load_q, saved_model
from qlearner.training import train

from qgrader.assignment import Assignment, PlayRules
from qgrader.cli.reference_training import models_to_add
from qgrader.games.lookup import find_game
from qgrader.grading import grade_submission
from qgrader.models import load_model
from tests.support import codes, only, qgrade, write_tree

NETWORK_GAMES = ["MountainCar-v0", "Acrobot-v1", "LunarLander-v3"]
TABLE_GAMES = ["FrozenLake-v1", "Taxi-v4", "CliffWalking-v1"]

# A course's own game, with all that the six lack: a mixed observation, and actions that count from 5.
SIGNS = """
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

class Signs(gymnasium.Env):
    observation_space = Dict(size=Box(-900, 900, (1,)), unused=Discrete(1))
    action_space = Discrete(2, start=5)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = {"size": self.np_random.uniform(-900, 900, 1).astype(np.float32), "unused": 0}
        return self.seen, {}

    def step(self, action):
        return self.seen, float(action == 5 + (self.seen["size"][0] > 0)), True, False, {}

gymnasium.register("Signs-v0", Signs, reward_threshold=0.9)
"""


def plain_return(name, act, episodes):
    env, total = gymnasium.make(name, max_episode_steps=find_game(name).max_steps), 0
    for seed in range(episodes):
        observation, over = env.reset(seed=seed)[0], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, over = total + reward, terminated or truncated
    return total / episodes


@pytest.mark.parametrize(
    ("name", "episodes"), list(zip(NETWORK_GAMES + TABLE_GAMES, [20, 10, 5, 200, 100, 1], strict=True))
)
def test_each_shipped_model_reaches_the_target_over_the_protocol(name, episodes):
    ask, network = Responder().answer, load_model(saved_model(name))
    assert ask(f"hello 1 {name}") == "ready"

    def words(observation):
        return " ".join(map(str, np.ravel(observation).tolist()))

    assert plain_return(name, lambda seen: int(ask(f"act {words(seen)}")), episodes) >= find_game(name).target
    seen = gymnasium.make(name).reset(seed=0)[0]
    read_by_the_grader = network([np.eye(network.inputs)[seen] if name in TABLE_GAMES else seen])[0]
    assert list(map(float, ask(f"act-values {words(seen)}").split())) == pytest.approx(
        read_by_the_grader, abs=1e-3
    )


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name != "CliffWalking-v1"))
        for name in NETWORK_GAMES + TABLE_GAMES
    ],
)
def test_each_game_is_learned_from_nothing(name):
    recipe = gymnasium_recipe(find_game(name))
    *_, last = train(recipe, seed=1)
    episodes = {"FrozenLake-v1": 2000, "Taxi-v4": 1000, "CliffWalking-v1": 1}.get(name, 100)
    earned = plain_return(name, lambda seen: int(recipe.task.act(last.q, np.array([seen]))[0]), episodes)
    assert last.exam.passed
    assert earned >= find_game(name).target


def test_running_out_of_time_restarts_a_player_but_is_no_ending():
    task, rng = (
        GymnasiumTask(find_game("CliffWalking-v1", max_steps=2, target=-1, floor=-2)),
        np.random.default_rng(0),
    )
    up = np.zeros(1, int)
    first = task.move(task.start(1, rng), up, rng)
    second = task.move(first.states, up, rng)
    assert [column.tolist() for column in second.transitions] == [[24], [0], [-1], [12], [False]]
    assert (first.over.tolist(), second.over.tolist(), second.states.tolist()) == ([False], [True], [36])


@pytest.mark.parametrize(("target", "passed"), [(0.5, True), (0.72, False), (0.9, False)])
def test_an_exam_is_passed_only_by_a_mean_that_is_clearly_above_the_target(target, passed):
    task = GymnasiumTask(find_game("FrozenLake-v1", target=target), exam_episodes=32)
    best_policy = load_q(saved_model("FrozenLake-v1"), task.encode, task.actions)
    assert task.examine(best_policy, np.random.default_rng(0)).passed == passed


def test_an_exam_counts_each_episode_whole():
    task = GymnasiumTask(find_game("CliffWalking-v1", max_steps=7, target=-7, floor=-9), exam_episodes=40)
    assert task.examine(Table(48, 4), np.random.default_rng(0)) == (True, -7)


def test_a_game_of_the_course_is_learned_exported_and_passed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write_tree(tmp_path / "course", {"signs.py": SIGNS}))
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "course")}
    result = qgrade("reference", "export", tmp_path / "ref.zip", "--game", "signs:Signs-v0", env=environment)
    assert result.returncode == 0, result.stderr
    assignment = Assignment(points=only(start=5, model=10, play=30), play=PlayRules("signs:Signs-v0"))
    report = grade_submission(tmp_path / "ref.zip", assignment)
    assert (report.score, set(codes(report))) == (45, {"matches-reference"})


def test_train_and_run_take_the_assignment_and_any_spelling(tmp_path):
    (tmp_path / "a.toml").write_text('[play]\ngame = "FrozenLake-v1"\noptions = { is_slippery = false }\n')
    trained = qgrade("reference", "train", "frozenlake-v1", "-a", "a.toml", "--json", cwd=tmp_path)
    assert json.loads(trained.stdout)["curve"][-1][1] == 1
    shown = qgrade("reference", "run", "-a", "a.toml", "--model", "model.json", "--json", cwd=tmp_path)
    assert json.loads(shown.stdout) == {"game": "FrozenLake-v1", "outcome": "goal", "moves": 6, "return": 1}


def test_cartpole_never_imports_gymnasium(tmp_path):
    script = "import sys; sys.modules['gymnasium'] = None; from qgrader.cli.app import main; main()"
    command = [sys.executable, "-c", script, "reference", "train", "cartpole", "--plain"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("rule", "fresh"),
    [
        ("", False),
        ("target = -20", False),
        ("target = -13", True),
        ("max_steps = 99", True),
        ("options = { is_slippery = false }", True),
    ],
)
def test_an_export_trains_a_model_only_if_the_rules_may_be_harder(tmp_path, rule, fresh):
    (tmp_path / "a.toml").write_text(f'[play]\ngame = "CliffWalking-v1"\n{rule}\n')
    assert list(models_to_add(None, tmp_path / "a.toml")) == ["CliffWalking-v1"] * fresh
