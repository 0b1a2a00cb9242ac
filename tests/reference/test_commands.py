import json

import pytest
from qlearner.qfunctions import saved_model
from qlearner.recipes import RECIPES, Shape

from qgrader.cli.games import OWN_GAMES
from qgrader.cli.reference import QFunctionName
from qgrader.cli.reference_training import draw_curve
from qgrader.games import GAMES
from tests.support import qgrade


def test_the_command_line_names_every_game_and_q_function():
    assert list(OWN_GAMES) == list(GAMES) == list(RECIPES)
    assert list(QFunctionName) == list(Shape)


@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        ([], "Balanced the pole for 10 s."),
        (["course", "--seconds", "60", "--seed", "7"], "Balanced the pole for 60 s."),
        (["chain"], "Exact     0.40   1.50   0.40   2.50   1.50   2.50"),
        (["cheese-1d"], "Won in 35 moves."),
        (["cheese"], "Won in 45 moves."),
        (["princess"], "Won in 4 moves."),
    ],
)
def test_run_plays_each_shipped_model(arguments, ending):
    result = qgrade("reference", "run", *arguments)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, ending)


def test_train_saves_a_model_that_run_plays(tmp_path):
    result = qgrade("reference", "train", "chain", "--q-function", "state-action", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Largest error" in result.stdout
    shown = json.loads(
        qgrade("reference", "run", "chain", "--model", tmp_path / "model.json", "--json").stdout
    )
    assert shown["values"] == pytest.approx([0.4, 1.5, 0.4, 2.5, 1.5, 2.5], abs=0.01)


def test_the_seed_decides_the_model_and_an_earlier_one_is_kept(tmp_path):
    results = [
        qgrade("reference", "train", "princess", "--seed", seed, "--json", cwd=tmp_path) for seed in (1, 1, 2)
    ]
    names = [json.loads(result.stdout)["model"] for result in results]
    assert names == ["model.json", "model-2.json", "model-3.json"]
    first, again, other = ((tmp_path / name).read_bytes() for name in names)
    assert first == again != other


def test_train_exits_with_1_and_saves_nothing_if_it_did_not_learn(tmp_path):
    result = qgrade("reference", "train", "cartpole", "--plain", "--max-steps", 3, cwd=tmp_path)
    assert result.returncode == 1
    assert "Did not learn" in result.stdout
    assert not list(tmp_path.iterdir())


def test_train_replaces_only_a_model_and_says_so(tmp_path):
    model, notes = tmp_path / "model.json", tmp_path / "notes.txt"
    model.write_bytes(saved_model("princess").read_bytes())
    notes.write_text("my notes")
    assert f"Replaced {model}" in qgrade("reference", "train", "chain", "-o", model).stdout
    assert qgrade("reference", "train", "chain", "-o", notes).returncode == 2
    assert notes.read_text() == "my notes"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "cartpole", "--q-function", "table"], "continuous"),
        (["train", "Pendulum-v1"], "not discrete"),
        (["run", "FrozenLake8x8-v1"], "no model for FrozenLake8x8-v1"),
        (["train", "chain", "-o", "missing/model.json"], "Cannot write"),
        (["run", "--model", "missing.json"], "Cannot read"),
        (["run", "--model", saved_model("cheese")], "not one of the reference's models for cartpole"),
        (["run", "--model", __file__], "not one of the reference's models"),
    ],
)
def test_wrong_usage_names_the_cause(tmp_path, arguments, cause):
    result = qgrade("reference", *arguments, cwd=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("scores", "heights"),
    [
        ([0], [0]),
        ([-500, -300, -100], [0, 4, 8]),
        ([-13], [8]),
        ([25, 100], [2, 8]),
        ([0.01, 0.11, 1], [1, 4, 8]),
        ([1] * 599 + [2], [4] * 59 + [8]),
    ],
)
def test_the_curve_has_a_bar_for_each_score(scores, heights):
    rows = [line.partition("|")[2].ljust(60) for line in draw_curve("Title", scores, 100) if "|" in line]
    assert [column.count("#") for column in zip(*rows, strict=True)][:: 60 // len(heights)] == heights
