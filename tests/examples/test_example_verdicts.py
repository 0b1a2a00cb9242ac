import re
from functools import cache

import pytest

from qgrader.assignment import Assignment, Limits
from qgrader.grading import grade_submission
from tests.starters.kits import needing
from tests.support import EXAMPLES, codes

# The points for build, start, model, balance and chain; then every finding's code.
VERDICTS = {
    "passes-python": ((10, 10, 10, 40, 30), []),
    "passes-java": ((10, 10, 10, 40, 30), []),
    "passes-cpp": ((10, 10, 10, 40, 30), []),
    "mean-not-max": ((10, 10, 10, 40, 8.83), ["mean-not-max"]),
    "balances-model-only": ((10, 0, 10, 40, 0), ["crashed"]),
    "crashed-syntax-error": ((10, 0, 10, 40, 0), ["crashed"]),
    "time-limit-no-flush": ((10, 0, 10, 40, 0), ["time-limit"]),
    "no-run-command": ((0, 0, 10, 40, 0), ["no-run-command"]),
    "model-not-used": (
        (10, 10, 0, 0, 0),
        ["model-not-used", "one-action-only", "bad-states-valued-higher", "bad-reply"],
    ),
    "falls-angle-only": (
        (10, 0, 10, 0, 0),
        ["crashed", "falls-early", "bad-states-valued-higher", "model-played"],
    ),
}


@cache
def graded(name):
    impatient = Assignment(limits=Limits(start_seconds=1))
    return grade_submission(EXAMPLES / name, impatient if name == "time-limit-no-flush" else None)


@pytest.mark.parametrize("name", [needing(name.removeprefix("passes-"), name) for name in VERDICTS])
def test_an_example_gets_its_verdict(name):
    report = graded(name)

    points = tuple(check.points for check in report.checks if check.max_points)
    assert (points, codes(report)) == VERDICTS[name]
    assert report.needs_review == (name in ("model-not-used", "falls-angle-only"))


def test_pushing_by_angle_alone_lasts_as_long_as_in_gymnasium():
    metrics = graded("falls-angle-only").check("balance").metrics

    assert (metrics["player"], round(metrics["mean_seconds"], 2)) == ("model", 0.82)


def test_a_syntax_error_is_shown_in_pythons_words_with_its_place():
    [finding] = graded("crashed-syntax-error").findings

    assert finding.place == "main.py:5"
    assert "SyntaxError" in finding.output


def test_a_missing_flush_is_named():
    [finding] = graded("time-limit-no-flush").findings

    assert "flush" in finding.hint.lower()


def test_every_example_has_a_verdict_and_its_score_in_the_readme():
    rows = re.findall(r"^\| `(.*?)` \| ([\d.]+) \|", (EXAMPLES / "README.md").read_text(), re.MULTILINE)
    listed = {name: float(score) for names, score in rows for name in names.split("`, `")}

    assert listed == pytest.approx({name: sum(points) for name, (points, _) in VERDICTS.items()})
    assert set(listed) == {path.name for path in EXAMPLES.glob("[!.]*") if path.is_dir()}
