"""The step that grades one submission, in this process."""

import io
import json
import zipfile

import pytest

from qgrader.classroom.gradescope.__main__ import main
from tests.classroom.helpers import CRASHES, FULL, QUICK_FILE, zipped
from tests.models.samples import library_file
from tests.support import write_tree

DUE = "2027-03-01T23:00:00.000000-07:00"
LATE = "[late]\npercent_per_day = 10\ngrace_minutes = 30\nmax_percent = 25\n"


@pytest.fixture
def grade(tmp_path):
    def run(files, rules, metadata=None):
        write_tree(tmp_path, {"a.toml": rules, "metadata.json": json.dumps(metadata)})
        submission = write_tree(tmp_path / "submission", files)
        main(tmp_path / "a.toml", submission, tmp_path / "results.json", tmp_path / "metadata.json")
        return json.loads((tmp_path / "results.json").read_text())

    return run


def handed_in(time, *own_due_dates):
    users = [{"id": 1, "assignment": due and {"due_date": due}} for due in own_due_dates]
    return {"created_at": time, "assignment": {"due_date": DUE, "late_due_date": None}, "users": users}


@pytest.mark.parametrize(
    ("metadata", "score", "review", "said"),
    [
        (handed_in("2027-03-02T06:30:00Z", DUE), 40, False, "Score: 40 of 100."),
        (handed_in("2027-03-02T06:30:01Z", DUE), 36, False, "1 day late (due 2027-03-01 23:00 -0700, handed"),
        (handed_in("2027-03-09T00:00:00Z", DUE), 30, False, "25% of 40 is 10, which was taken off"),
        (handed_in("2027-03-04T00:00:00Z", DUE, "2027-03-05T00:00:00Z"), 40, False, "Score: 40"),
        (handed_in("2027-03-04T00:00:00Z", None), 40, True, "20% of 40 is 8. It was not taken off"),
        (None, 40, True, "no late penalty was taken off"),
    ],
    ids=["grace", "a day begun", "capped", "a member's extension", "extensions unknown", "no metadata"],
)
def test_a_late_penalty_is_taken_once_or_left_to_staff(grade, metadata, score, review, said):
    results = grade(CRASHES, QUICK_FILE + LATE, metadata)
    assert (results["score"], results["extra_data"]["needs_review"]) == (score, review)
    assert said in results["output"]


def test_manual_items_are_named_and_not_counted(grade):
    results = grade(FULL, QUICK_FILE + "[manual]\nreport = 25\n", handed_in("2028-01-01T00:00:00Z", DUE))
    assert results["score"] == sum(test["max_score"] for test in results["tests"]) == 100
    assert "not in this score: report (25)" in results["output"]


def test_a_choice_between_archives_asks_for_review(grade):
    results = grade({"a.zip": zipped(FULL), "b.zip": zipped(CRASHES)}, QUICK_FILE)
    assert results["extra_data"]["needs_review"] and "Only b.zip was graded" in results["output"]


def test_a_stable_baselines_model_that_the_platform_unpacked_is_still_that_model(grade):
    archive = zipfile.ZipFile(io.BytesIO(library_file("dqn-tanh.zip")))
    rules = "[points]\nbuild = 0\nstart = 0\nmodel = 0\nchain = 0\nnetwork = 0\nreplay = 0\nexplore = 0\n"
    results = grade({name: archive.read(name) for name in archive.namelist()}, rules)
    assert "model balanced" in results["tests"][-1]["output"] and not results["extra_data"]["needs_review"]
