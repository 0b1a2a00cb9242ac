import re
from difflib import ndiff
from functools import cache

import pytest

from qgrader.assignment import Assignment, Limits
from qgrader.grading import grade_submission
from tests.starters.kits import ALL_CHECKS, needing
from tests.support import EXAMPLES, codes

NO_PROGRAM = dict.fromkeys(("start", "chain", "network", "replay", "explore"), 0)
# The points of each check that is not passed; then every finding's code, if that is not just the name.
VERDICTS = {
    "passes-python": ({}, []),
    "passes-java": ({}, []),
    "passes-cpp": ({}, []),
    "passes-one-file": ({}, []),
    "mean-not-max": ({"chain": 5.9}, None),
    "does-not-generalise": ({"network": 0}, None),
    "replay-not-random": ({"replay": 0}, None),
    "replay-unbounded": ({"replay": 5}, None),
    "replay-drops-newest": ({"replay": 5}, None),
    "never-explores": ({"explore": 0}, None),
    "not-greedy": ({"explore": 0}, None),
    "wrong-exploration-rate": ({"explore": 2.5}, None),
    "action-never-tried": ({"explore": 2.5}, None),
    "model-not-learned": ({"model": 0, "balance": 0}, None),
    "model-not-used": ({"model": 5}, None),
    "program-differs-from-model": ({"model": 5}, None),
    "explores-in-play": ({"model": 5}, ["program-differs-from-model", "explores-in-play"]),
    "falls-angle-only": ({"balance": 0}, ["falls-early", "actions-ignore-outcome"]),
    "balances-model-only": (NO_PROGRAM, ["crashed"]),
    "crashed-syntax-error": (NO_PROGRAM, ["crashed"]),
    "time-limit-no-flush": (NO_PROGRAM, ["time-limit"]),
    "no-run-command": (NO_PROGRAM | {"build": 0}, None),
}


@cache
def graded(name):
    limits = Limits(start_seconds=1) if name == "time-limit-no-flush" else Limits()
    return grade_submission(EXAMPLES / name, Assignment(points=ALL_CHECKS, limits=limits))


@pytest.mark.parametrize("name", [needing(name.removeprefix("passes-"), name) for name in VERDICTS])
def test_an_example_gets_its_verdict(name):
    report, (lost, findings) = graded(name), VERDICTS[name]

    short = {check.id: check.points for check in report.checks if check.points < check.max_points}
    assert short == pytest.approx(lost, abs=0.05)
    assert codes(report) == ([name] if findings is None else findings)
    assert report.needs_review == (name in ("model-not-used", "model-not-learned"))


def test_pushing_by_angle_alone_lasts_as_long_as_in_gymnasium():
    assert round(graded("falls-angle-only").check("balance").metrics["mean_seconds"], 2) == 0.82


def test_a_syntax_error_is_shown_in_pythons_words_with_its_place():
    [finding] = graded("crashed-syntax-error").findings

    assert finding.place == "main.py:5"
    assert "SyntaxError" in finding.output


def test_a_missing_flush_is_named():
    [finding] = graded("time-limit-no-flush").findings

    assert "flush" in finding.hint.lower()


@pytest.mark.parametrize(
    "name", [name for name, (lost, _) in VERDICTS.items() if lost and "start" not in lost]
)
def test_an_example_with_one_bug_differs_from_the_passing_one_only_there(name):
    right, wrong = (
        (EXAMPLES / n / "main.py").read_text().splitlines()[1:] for n in ("passes-one-file", name)
    )

    changes = [line for line in ndiff(right, wrong) if line[0] in "+-"]

    assert len(changes) <= 7
    assert not changes or any("# the bug" in line for line in changes)


def test_every_example_is_a_real_folder_with_a_verdict_and_its_score_in_the_readme():
    rows = re.findall(
        r"^\| `(.*?)` \| ([\d.]+) \|", (EXAMPLES / "README.md").read_text("utf-8"), re.MULTILINE
    )
    listed = {name: float(score) for names, score in rows for name in names.split("`, `")}

    rubric = Assignment().rubric
    assert listed == pytest.approx(
        {name: sum((rubric | lost).values()) for name, (lost, _) in VERDICTS.items()}
    )
    assert set(listed) == {path.name for path in EXAMPLES.glob("[!.]*") if path.is_dir()}
    assert not any(path.is_symlink() for path in EXAMPLES.rglob("*"))
