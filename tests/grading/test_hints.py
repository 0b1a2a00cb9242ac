"""Slips that students make, and the words that must tell them which one it was."""

import pickle

import pytest
from msgspec.structs import replace

from qgrader.assignment import Assignment, BalanceRules, Limits
from tests.grading.agents import LOAD_JSON, QUICK, grade, model_json, program
from tests.support import codes, needs, only

IMPATIENT = replace(QUICK, limits=Limits(start_seconds=0.5))
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
ZEROS = pickle.dumps(([[0.0] * 4] * 3, [[0.0] * 3] * 2))
LOAD_PICKLE = "W1, W2 = pickle.load(open('net.pkl', 'rb'))"
NO_MAIN = {"m.cpp": "int mian() {}", "build.bash": "g++ m.cpp -o cart\necho ./cart"}


@pytest.mark.parametrize(
    ("files", "check", "words"),
    [
        ({"main.py": program().replace('"@qgrade"', '"@qgrade:"')}, "start", "one space"),
        ({"main.py": program().replace('"@qgrade", ', "")}, "start", "one space"),
        ({"main.py": program().replace("flush=True", "file=sys.stderr")}, "start", "stderr"),
        ({"main.py": program(LOAD_JSON + "; print('@qgrade ready')")}, "start", "too many"),
        ({"main.py": program("open('models\\\\net.txt')")}, "start", "separated by /"),
        ({"model.json": LFS_POINTER}, "model", "git lfs pull"),
        pytest.param({"build.bash": "echo java Main"}, "start", "with its package", marks=needs("java")),
        ({"build.bash": "echo ./cart", "cart": b"\xcf\xfa\xed\xfe" + bytes(99)}, "start", "another kind"),
        ({"model.json": None, "net.pkl": ZEROS, "main.py": program(LOAD_PICKLE)}, "model", "all zero"),
        ({"main.py": program().replace('= "ready"', '= "unknown"')}, "start", "-a assignment.toml"),
        pytest.param(NO_MAIN, "start", "compiler's error", marks=needs("g++")),
    ],
)
def test_the_hint_names_the_slip(tmp_path, files, check, words):
    assignment = IMPATIENT if "main.py" in files else QUICK
    assert words in grade(tmp_path, files, assignment).check(check).findings[0].hint


def test_a_diverged_model_is_no_accusation(tmp_path):
    report = grade(tmp_path, {"model.json": model_json([float("nan")] * 4)})
    assert (codes(report), report.needs_review) == (["no-model"], False)
    assert "diverged" in report.findings[0].hint


def test_an_action_index_is_no_force(tmp_path):
    report = grade(tmp_path, assignment=replace(QUICK, balance=BalanceRules(game="course")))
    assert "not the index" in report.check("balance").findings[0].hint


def test_a_crash_is_shown_when_only_the_model_is_graded(tmp_path):
    files = {"main.py": "1 / 0", "model.json": None}
    assert codes(grade(tmp_path, files, Assignment(points=only(model=10)))) == ["no-model", "crashed"]
