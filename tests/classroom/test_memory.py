"""What a folder remembers from run to run."""

import os
import shutil

import pytest
from msgspec.structs import replace

from qgrader.assignment import Assignment, LateRules, PlayRules
from qgrader.classroom.memory import changes, rules_of
from qgrader.errors import UsageError
from tests.classroom.helpers import QUICK, QUICK_FILE, row_of, scores, states, table, work
from tests.support import only


def test_forgetting_the_assignment_or_its_seed_is_refused_with_the_command(course):
    staff = course.file("the course/a.toml", QUICK_FILE)
    students = course.file("students.toml", QUICK_FILE.partition("\n")[2])
    course.grade({"a.zip": work(1)}, assignment=staff)
    before = course.snapshot()
    for slip in (None, students):
        with pytest.raises(UsageError) as refusal:
            course.grade(decide="id,score\na,5\n", assignment=slip)
        assert (
            f"qgrade grade {course.folder}/in -o {course.out} -a '{staff}' --overrides" in refusal.value.hint
        )
    assert course.snapshot() == before
    assert course.grade(assignment=students, regrade=True).graded_now == 1


def test_staff_are_told_of_no_seed_and_of_changes_before_grading(course):
    events = []
    watch = {"warn": events.append, "progress": lambda *_: events.append("grading")}
    course.grade({"a.zip": work(1)}, assignment=replace(QUICK, seed=0), **watch)
    assert "no secret seed" in events[0]
    events.clear()
    course.grade(assignment=replace(QUICK, points=only(build=40, start=10)), **watch)
    assert events[0].endswith("changed since the last run: the seed, points.start from 60 to 10.")
    assert not any(str(QUICK.seed).encode() in data for data in course.snapshot().values())


def test_a_folder_keeps_the_default_points_that_it_began_with(course, monkeypatch):
    first = course.grade({"a.zip": work(0.5)}, assignment=None)
    monkeypatch.setattr("qgrader.classroom.memory.load_assignment", lambda _: replace(QUICK, seed=0))
    again = course.grade(assignment=None)
    assert (again.graded_now, again.students) == (0, first.students)


def test_a_setting_from_a_later_qgrade_is_no_change():
    now = rules_of(QUICK)
    earlier = {key: value for key, value in now.items() if key not in ("limits.processes", "points.replay")}
    assert changes(earlier, now) == {}
    assert list(changes(earlier, now | {"limits.processes": 5})) == ["limits.processes"]


def test_points_manual_and_late_rescore_and_other_settings_regrade(course):
    course.grade({"a.zip": work(1 / 3, review=True)})
    rules = replace(QUICK, points=only(build=400, start=200), manual={"report": 5}, late=LateRules())
    result = course.grade(source="late", files={"b.zip": work(1)}, assignment=rules)
    row = row_of(result, "a")
    assert (result.graded_now, row.score, row.max_score) == (1, 200, 605)
    assert [choice.score for choice in row.choices] == [200, 466.67, 333.33]
    assert "133.33" in (course.out / row.page).read_text()
    assert '"max_score":600' in (course.out / "students/a/report.json").read_text()
    assert course.grade(assignment=replace(rules, points=only(build=600))).graded_now == 1


def test_a_late_batch_keeps_the_others_and_the_first_download_does_not_undo_it(course):
    book = course.file("book.csv", "id,name,grade\na,Aa,\nb,Bb,\nc,Cc,\n")
    course.grade({"a.zip": work(0.1), "b.zip": work(0.2)}, gradebook=book)
    late = course.grade({"B.zip": work(0.8), "c.zip": work(0.9)}, source="late")
    assert (scores(late), late.graded_now, late.kept) == ({"a": 10, "b": 80, "c": 90}, 2, 1)
    assert (course.out / "gradebook.csv").read_text() == "id,name,grade\na,Aa,10\nb,Bb,80\nc,Cc,90\n"
    again = course.grade(gradebook=book)
    assert (again.students, again.graded_now) == (late.students, 0) and "earlier work of b" in again.notices[
        0
    ]

    shutil.rmtree(course.out / "students")
    assert scores(course.grade(source="late")) == scores(late)
    for name in "bc":
        shutil.rmtree(course.out / "students" / name)
    assert scores(course.grade()) == {"a": 10, "b": 20, "c": None}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("HW_a_attempt_2027-03-01-10-00-00_hw.zip", "HW_a_attempt_2027-03-02-10-00-00_hw.zip"),
        ("one_101_9_hw.zip", "one_LATE_101_10_hw.zip"),
    ],
)
def test_the_later_attempt_counts_in_whatever_order_downloads_come(course, earlier, later):
    course.grade({later: work(0.8)}, source="late")
    assert course.grade({earlier: work(0.2)}).students[0].score == 80


def test_what_needs_work_that_is_not_in_the_input_is_said(course):
    course.grade({"a.zip": work(1), "b.zip": work(1)})
    result = course.grade({"c.zip": work(1)}, "id,command\na,./a\n", source="late")
    assert [row.state for row in result.students] == ["held", "ready", "ready"]
    assert str(course.folder / "in") in result.students[0].reasons[0]
    result = course.grade(source="late", assignment=replace(QUICK, seed=1))
    assert states(result)["b"] == (100, "ready") and "assignment changed, as their" in result.notices[-1]
    result = course.grade(source="late", assignment=replace(QUICK, points=only(build=5)))
    assert states(result)["b"] == (100, "held")


def test_the_column_and_the_platform_are_remembered(course):
    export = "Student,ID,Section,Quiz (8),Deep Q (9)\nOne,101,A,,{}\n"
    course.grade(
        {"one_101_1_a.zip": work(1)}, gradebook=course.file("b.csv", export.format("")), column="deep"
    )
    course.grade(gradebook=course.file("b.csv", export.format(7)))
    assert (course.out / "gradebook.csv").read_text() == export.format(100)

    course.out = course.folder / "other"
    course.grade()
    assert list(scores(course.grade(platform="plain"))) == list(scores(course.grade())) == ["one_101_1_a"]


def test_a_renamed_double_leaves_no_ghost(course):
    course.grade({"a.zip": work(1), "a.tar": work(0.5)})
    (course.folder / "in/a.tar").rename(course.folder / "in/b.zip")
    assert states(course.grade()) == {"a": (100, "ready"), "b": (50, "ready")}


def test_what_we_write_is_private_in_a_folder_that_is_not(course):
    course.out.mkdir()
    course.out.chmod(0o777)
    mask = os.umask(0)
    try:
        course.grade({"a.zip": work(1)}, "id,score\na,5\n", gradebook=course.file("b.csv", "id,grade\na,\n"))
    finally:
        os.umask(mask)
    assert [path for path in course.out.rglob("*") if path.stat().st_mode & 0o077] == []
    assert course.out.stat().st_mode & 0o777 == 0o777


def test_damaged_decisions_stop_the_run(course):
    course.grade({"a.zip": work(1)}, "id,score\na,5\n")
    (course.out / ".qgrade/decisions-2.json").write_text("[{")
    with pytest.raises(UsageError, match="damaged"):
        course.grade()
    assert table(course.out / "grades.csv")[0]["score"] == "5"


def test_a_game_that_cannot_be_graded_is_refused_before_anybody_is(course):
    with pytest.raises(UsageError, match="discrete"):
        course.grade({"a.zip": b""}, assignment=Assignment(play=PlayRules("Pendulum-v1")))
    assert not course.out.exists()
