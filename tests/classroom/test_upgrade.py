"""A folder that qgrade 0.1.0 wrote, with its download, assignment, export and overrides."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from qgrader.assignment import load_assignment
from qgrader.classroom import grade_class
from qgrader.errors import UsageError
from tests.classroom.helpers import FULL, row_of, states, table, use_stand_in, work, zipped
from tests.support import FIVE_CHECKS, write_tree

GRADES = {"101": 100, "102": 20, "103": 10, "104": 75, "105": 50, "106": 0, "108": 55}
AS_IT_WAS = {one: (score, "ready") for one, score in GRADES.items()} | {"107": (0, "held")}


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("graded_by_0.1.0.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def grade(source="download.zip", assignment="assignment.toml", **options):
    return grade_class(source, "results", assignment, jobs=2, **options)


def test_it_opens_whole_without_its_overrides():
    uploaded, columns = Path("results/gradebook.csv").read_text(), table(Path("results/grades.csv"))
    for overrides in (None, "overrides.csv"):
        result = grade(gradebook="export.csv", overrides=overrides)
        assert (result.graded_now, states(result)) == (0, AS_IT_WAS | {"109": (None, "missing")})
        assert Path("results/gradebook.csv").read_text() == uploaded
        for before, now in zip(columns, table(Path("results/grades.csv")), strict=True):
            assert before.items() <= now.items()
    decided = {(row["id"], row["decision"], row["value"]) for row in table(Path("results/decision-log.csv"))}
    assert decided >= {("102", "waive_hygiene", "yes"), ("103", "command", "bash run.sh")}
    assert decided >= {("105", "activation", "tanh"), ("106", "accept", "yes"), ("104", "score", "75")}
    assert "report.pdf" in row_of(result, "101").files
    assert not Path("results/students").stat().st_mode & 0o077


def test_a_late_batch_keeps_everybody_and_the_first_download_grades_nobody(monkeypatch):
    use_stand_in(monkeypatch)
    late = write_tree(Path("late"), {"nine_LATE_109_20_hw.zip": work(0.5)})
    expected = AS_IT_WAS | {"109": (50, "ready")}
    assert states(grade(late)) == expected
    Path("o.csv").write_text("id,score\n101,99\n")
    assert row_of(grade(late, overrides="o.csv"), "101").score == 99
    again = grade()
    assert (again.graded_now, states(again)) == (0, expected | {"101": (99, "ready")})


def test_its_review_csv_still_settles_and_its_points_can_change():
    review = Path("results/review.csv")
    review.write_text(review.read_text().replace(",,,,,,,s", ",,,,,yes,,s"))
    assert states(grade(overrides=review))["107"] == (0, "ready")
    points = replace(FIVE_CHECKS, balance=50, chain=20)
    rules = replace(load_assignment("assignment.toml"), points=points, manual={"report": 5})
    result = grade(assignment=rules, overrides=review)
    assert (result.graded_now, row_of(result, "105").score, row_of(result, "104").score) == (0, 60, 75)


def test_without_its_assignment_it_is_refused():
    with pytest.raises(UsageError, match=r"not with the defaults.*-a FILE"):
        grade(assignment=None)
    assert not Path("results/.qgrade/memory-1.json").exists()


def test_a_resubmission_loses_the_old_score_and_an_edited_report_loses_no_grade():
    Path("results/students/101/report.json").write_text("mine")
    late = write_tree(Path("late"), {"four_104_30_hw.zip": zipped(FULL)})
    result = grade(late, overrides="overrides.csv")
    assert row_of(result, "101").score == 100
    assert "score of 75 was for other work" in row_of(result, "104").reasons[-1]
