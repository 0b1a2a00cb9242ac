import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from qlearner.protocol import Responder

from qgrader.assignment import Assignment, BalanceRules
from qgrader.grading import grade_submission
from tests.support import ROOT, codes, qgrade


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    archive = tmp_path_factory.mktemp("export") / "reference.zip"
    assert qgrade("reference", "export", archive).returncode == 0
    return archive


@pytest.mark.parametrize("game", ["cartpole", "course"])
@pytest.mark.parametrize("exported", [True, False])
def test_the_reference_earns_full_marks(export, exported, game):
    assignment = Assignment(seed=2**62, balance=BalanceRules(game=game))
    report = grade_submission(export if exported else ROOT / "reference", assignment)
    assert report.score == 100
    assert report.check("chain").metrics["values"] == pytest.approx([0.4, 1.5, 0.4, 2.5, 1.5, 2.5], abs=0.1)
    if exported:
        assert set(codes(report)) == {"matches-reference"}


def test_the_export_shows_the_pole_with_numpy_alone(export, tmp_path):
    shutil.unpack_archive(export, tmp_path / "work")
    assert (tmp_path / "work/build.bash").read_bytes() == (ROOT / "reference/build.bash").read_bytes()
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/numpy").symlink_to(Path(np.__file__).parent)
    result = subprocess.run(
        [sys.executable, "-S", "-m", "qlearner"],
        cwd=tmp_path / "work",
        env=os.environ | {"PYTHONPATH": str(tmp_path / "packages"), "QGRADE": ""},
        capture_output=True,
        text=True,
    )
    assert result.stdout.endswith("Balanced the pole for 10 s.\n"), result.stderr


def test_export_repeats_itself_but_keeps_another_file(export, tmp_path):
    assert qgrade("reference", "export", export).returncode == 0
    mine = tmp_path / "submission.zip"
    mine.write_bytes(b"my own work")
    assert qgrade("reference", "export", mine).returncode == 2
    assert mine.read_bytes() == b"my own work"
    assert (
        "build.bash" in json.loads(qgrade("reference", "export", mine, "--force", "--json").stdout)["files"]
    )
    assert mine.read_bytes() == export.read_bytes()


def test_a_conversation_over_the_protocol():
    conversation = [
        ("hello 1 pong", "unknown"),
        ("hello 1 cartpole", "ready"),
        ("act 0 0 0.1 1  0 0 -1e-1 -1", "1 0"),
        ("hello 1 course", "ready"),
        ("act 0 0 3.12 0 0 0 -3.12 0", "-0.5 0.5"),
        ("new 2 2 0.5", "ready"),
        ("values", "0.0 0.0 0.0 0.0"),
        ("learn 0 1 0.25 1 0 1 0 1 0 1", "ready"),
        ("values", "0.0 0.75 1.0 0.0"),
        ("new 1 2 0.5", "ready"),
        ("values", "0.0 0.0"),
        ("dance", "unknown"),
        ("", "unknown"),
    ]
    responder = Responder()
    assert [(request, responder.answer(request)) for request, _ in conversation] == conversation


@pytest.mark.parametrize(("game", "upright"), [("cartpole", 0), ("course", np.pi)])
def test_act_takes_the_best_of_act_values(game, upright):
    responder = Responder()
    responder.answer(f"hello 1 {game}")
    seen = " ".join(map(str, (np.random.default_rng(0).normal([0, 0, upright, 0], 0.05, (50, 4))).ravel()))
    best = numbers(responder.answer(f"act-values {seen}")).reshape(50, 2).argmax(axis=1)
    assert set(best) == {0, 1}
    assert np.array_equal(numbers(responder.answer(f"act {seen}")) > 0, best == 1)


def test_the_agent_learns_what_it_remembers_and_starts_afresh():
    ask = Responder().answer
    assert ask("agent 2 2 0.5 4") == "ready"
    untrained = ask("predict 1 0 0 1")
    forgotten = "1 0 0 -1 0 1 1"
    kept = "1 0 0 0.1 0 1 0  1 0 1 -0.5 0 1 1  0 1 0 -0.2 1 0 1  0 1 1 0.6 1 0 1"
    assert ask(f"remember {forgotten} {kept}") == "ready"
    assert ask("predict 1 0 0 1") == untrained
    assert ask("train 300") == "ready"
    assert numbers(ask("predict 1 0 0 1")) == pytest.approx([0.4, -0.5, -0.2, 0.6], abs=0.02)
    assert ask("choose 0 1 0 0 1") == "0 1"
    assert numbers(ask("choose 0.5" + " 1 0" * 2000)).mean() == pytest.approx(0.25, abs=0.04)
    ask("agent 2 2 0.5 4")
    ask("train 10")
    assert ask("predict 1 0 0 1") == untrained


def numbers(reply):
    return np.array(reply.split(), dtype=float)
