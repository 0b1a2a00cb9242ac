"""Marks by hand, lateness, groups and feedback."""

import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from qgrader.assignment import LateRules
from qgrader.errors import UsageError
from tests.classroom.helpers import FULL, QUICK, row_of, scores, states, table, work, zipped

DUE = datetime(2027, 3, 1, 23, 59)
LATE = replace(QUICK, deadline=DUE, late=LateRules(percent_per_day=10, grace_minutes=15, max_percent=25))
MANUAL = replace(QUICK, manual={"report": 20, "model": 5})
HEADER = "Identifier,Full name,Status,{}Grade,Maximum Grade,Last modified (submission),Feedback comments\n"


def attempt(student, **after):
    return f"HW_{student}_attempt_{DUE + timedelta(**after):%Y-%m-%d-%H-%M-%S}_hw.zip"


def text_of(page):
    return " ".join(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", page).split())


def test_a_grade_waits_for_every_item_and_assistants_each_mark_a_part(course):
    course.assignment = MANUAL
    book = course.file("book.csv", "Student,ID,Section,Q (7)\nPoints Possible,,,25\nAa,a,,\nBb,b,,\nCc,c,,\n")
    result = course.grade({"a.zip": work(0.8), "b.zip": work(1)}, gradebook=book)
    assert [row.state for row in result.students] == ["held", "held", "missing"] and not course.feedback()
    first, second = table(course.out / "marks.csv")
    assert (first["name"], second["to_mark"]) == ("Aa", "report (of 20), model_marks (of 5)")
    assert (course.out / first["work"] / "report.pdf").read_text() == "%PDF"
    assert (course.out / first["page"]).exists()

    given = [
        course.fill_in("marks.csv", "a", report="17,5"),
        course.file("o.csv", "id,model marks\na,0\nb,5"),
    ]
    result = course.grade(overrides=given)
    assert states(result) == {"a": (97.5, "ready"), "b": (105, "held"), "c": (None, "missing")}
    assert [row["Q (7)"] for row in table(course.out / "gradebook.csv")] == ["25", "19.5", "", ""]
    assert [(row["id"], row["to_mark"]) for row in table(course.out / "marks.new.csv")] == [
        ("b", "report (of 20)")
    ]
    assert list(course.feedback()) == ["a.html"]
    assert scores(course.grade(decide="id,score\na,50\n"))["a"] == 67.5


def test_marks_outlast_a_resubmission_but_not_a_lower_maximum(course):
    course.assignment = replace(QUICK, manual={"report": 20})
    course.grade({"a.zip": work(0.5)}, "id,report\na,15\n")
    (row,) = course.grade({"a.zip": work(0.6)}).students
    assert (row.score, row.state) == (75, "ready") and "earlier work" in row.reasons[0]
    assert course.grade(overrides=course.fill_in("review.csv", "a", report="15")).students[0].reasons == []
    assert course.grade(assignment=replace(QUICK, manual={"report": 10})).students[0].state == "held"


@pytest.mark.parametrize("zone", [None, UTC])
def test_each_day_begun_costs_a_share_of_what_was_earned(course, zone):
    times = {
        "a": {},
        "b": {"minutes": 15},
        "c": {"minutes": 15, "seconds": 1},
        "d": {"hours": 25},
        "e": {"days": 9},
    }
    rules = replace(LATE, deadline=DUE.replace(tzinfo=zone))
    result = course.grade(
        {attempt(one, **after): work(0.8) for one, after in times.items()}, assignment=rules
    )
    assert scores(result) == {"a": 80, "b": 80, "c": 72, "d": 64, "e": 60}
    assert [row.late for row in result.students] == [False, False, True, True, True]
    marked = course.grade(assignment=replace(rules, late=None))
    assert set(scores(marked).values()) == {80} and [row.late for row in marked.students].count(False) == 1


def test_the_page_shows_the_arithmetic_and_nothing_of_staffs(course):
    course.assignment = replace(LATE, manual={"report": 20})
    decided = (
        "id,report,extension,adjust,comment,note\n"
        "a,10,2027-03-02,-2.5,Good <b>plots</b>,Copied?\nb,20,2027-03-09,+5,,\nc,0,,-100,,\n"
    )
    result = course.grade({attempt(one, days=3): work(0.8) for one in "abc"}, decided)
    assert scores(result) == {"a": 69.5, "b": 105, "c": 0}
    assert all(round(sum(line.points for line in row.lines), 2) == row.score for row in result.students)
    page = course.feedback()["a.html"]
    for line in ("80 of 100", "report 10 of 20", "2 days late", "20% of 90 -18", "-2.5", "69.5 of 120"):
        assert line in text_of(page).replace("−", "-")
    assert "Good &lt;b&gt;plots" in page
    for secret in ("Copied?", str(QUICK.seed), "index.html", "work-", "similar"):
        assert secret not in page
    assert "../../index.html" in (course.out / "students/a/report.html").read_text()


def test_canvas_is_not_deducted_twice_and_gets_its_own_names(course):
    result = course.grade({"one_LATE_101_5001_hw.zip": work(1)}, assignment=LATE)
    assert states(result) == {"101": (100, "ready")} and "Canvas takes off" in result.notices[0]
    (name,) = course.feedback()
    assert [part for part in name.split("_") if part.isdigit()][:2] == ["101", "5001"]


def test_an_unknown_time_costs_nothing_and_is_said(course):
    result = course.grade({"a.zip": work(1)}, assignment=LATE)
    assert states(result) == {"a": (100, "ready")} and "No late penalty was taken from a" in result.notices[0]
    unread = {
        "11-5 - Aa Bb - 2 Smarch 2027 1410/hw.zip": work(1),
        "12-5 - C - Mar 1, 2027 1410/hw.zip": work(1),
    }
    row = row_of(course.grade(unread, source="other", assignment=LATE), "11")
    assert (row.score, row.state) == (100, "held") and "cannot be read" in row.reasons[0]


def test_an_extension_given_before_the_work_came_follows_the_student(course):
    export = "OrgDefinedId,Username,Q Points Grade <Numeric MaxPoints:100>\n#7,#aa,\n#8,#bb,\n"
    course.assignment, book = LATE, course.file("book.csv", export)
    course.grade(
        {"11-5 - aa A A - Mar 1, 2027 1410/hw.zip": work(1)}, "id,extension\n8,2027-03-05", gradebook=book
    )
    assert scores(course.grade({"12-5 - bb B B - Mar 4, 2027 1410/hw.zip": work(1)})) == {
        "11": 100,
        "12": 100,
    }


def test_moodle_takes_times_from_the_worksheet_and_comments_into_it(course):
    rows = (
        'Participant 1,Aa,Submitted - 1 hour late,{},10.00,"Tuesday, 2 March 2027, 1:00 AM",{}\n'
        "Participant 2,Bb,Submitted - 1 hour late,,10.00,,\n"
    )
    course.assignment, book = LATE, course.file("book.csv", HEADER.format("") + rows.format("", ""))
    files = {f"{name}_assignsubmission_file/hw.zip": work(1) for name in ("Aa_1", "Bb_2")}
    result = course.grade(files, "id,comment\n1,Well done\n2,Not yet\n", gradebook=book)
    assert states(result) == states(course.grade()) == {"1": (90, "ready"), "2": (100, "held")}
    assert (course.out / "gradebook.csv").read_text() == HEADER.format("") + rows.format(9, "Well done")
    assert list(course.feedback()) == ["Aa_1_assignsubmission_file/feedback.html"]

    book.write_text(book.read_text().replace("Tuesday, 2", "Friday, 5"))
    result = course.grade(gradebook=book)
    assert scores(result)["1"] == 90 and "1 handed in again" in result.notices[0]
    again = {"Aa_1_assignsubmission_file/hw.zip": work(0.8)}
    stale = course.file("stale.csv", HEADER.format("") + rows.format("", ""))
    assert states(course.grade(again, source="late", gradebook=stale))["1"] == (72, "held")
    for given in (book, stale):
        assert states(course.grade(source="late", gradebook=given))["1"] == (60, "ready")


def test_a_groups_latest_work_counts_for_every_member(course):
    course.assignment = replace(LATE, manual={"report": 20})
    groups = course.file("groups.csv", "id,group\na,Red\nb,red\nc,Red\nd,Blue\ne,Blue\nf,Green\n")
    files = {attempt("a", days=-1): work(0.2), attempt("b", hours=1): work(0.8, True), attempt("d"): work(1)}
    result = course.grade(files, groups=groups)
    assert result.graded_now == 2 and row_of(result, "f").state == "missing"
    assert [row["id"] for row in table(course.out / "review.csv")] == ["Red"]
    assert [row["id"] for row in table(course.out / "marks.csv")] == ["Red", "Blue"]

    decided = "id,report,accept,adjust,comment,score\nRed,10,,,For all,\nc,,yes,-1,For c,\ne,20,,,,0\n"
    result = course.grade(decide=decided)
    assert scores(result) == {"a": 81, "b": 81, "c": 80, "d": 120, "e": 20, "f": None}
    pages = course.feedback()
    assert sorted(pages) == [f"{one}.html" for one in "abcde"]
    assert "For all" in pages["a.html"] and "For c" not in pages["a.html"] and "For c" in pages["c.html"]
    assert scores(course.grade(decide="id,score,extension\nb,90,\na,,2027-03-03\n"))["a"] == 100
    with pytest.raises(UsageError, match="accept is `no` for Red, but another row"):
        course.grade(decide="id,accept\na,yes\nb,no\n")


def test_a_groups_differing_work_with_no_times_is_held_and_members_are_not_compared(course, monkeypatch):
    compared = []
    monkeypatch.setattr(
        "qgrader.classroom.publishing.find_similar", lambda ids, *_: compared.extend(ids) or []
    )
    groups = course.file("groups.csv", "id,group\na,1\nb,1\nc,2\nd,2\ne,team3\n")
    files = {
        "a.zip": work(1),
        "b.zip": work(0.5),
        "c.zip": work(0.7),
        "d.zip": work(0.7),
        "team3.zip": work(0.1),
    }
    result = course.grade(files, groups=groups)
    assert [row.state for row in result.students] == ["held", "held", "ready", "ready", "ready"]
    assert (compared, scores(result)["e"]) == (["a", "c", "e"], 10)
    assert table(course.out / "review.csv")[0]["id"] == "group 1"
    (course.folder / "in/b.zip").unlink()
    shutil.rmtree(course.out / "students/b")
    assert states(course.grade())["b"] == (100, "ready")


def test_bad_cells_of_a_groups_file(course):
    groups = course.file("groups.csv", "id,group\na,Red\nbb,Red\na,Blue\n")
    with pytest.raises(
        UsageError, match=r"(?s)row 3: no student.*nearest is b.*row 4: a is in the group `Red`"
    ):
        course.grade({"a.zip": work(1)}, groups=groups, gradebook=course.file("b.csv", "id,grade\na,\nb,\n"))


def test_a_moodle_groups_number_is_never_a_participants(course):
    people = [(9, "Aa", "Red"), (3, "Bb", "Red"), (4, "Cc", "Blue"), (5, "Dd", "Green")]
    rows = "".join(f"Participant {number},{name},,{group},,100.00,-,\n" for number, name, group in people)
    files = {"Red_4_assignsubmission_file/hw.zip": work(0.5), "Blue_9_assignsubmission_file/hw.zip": work(1)}
    course.grade(files | {"Lost_5_assignsubmission_file/hw.zip": work(1)}, "id,adjust\n9,-10\n")
    book = course.file("book.csv", HEADER.format("Group,") + rows)
    result = course.grade(decide="id,comment\n3,Only for Bb\n", gradebook=book)
    assert [row["Grade"] for row in table(course.out / "gradebook.csv")] == ["50", "50", "90", ""]
    assert (result.graded_now, row_of(result, "Lost").state) == (0, "held")
    pages = course.feedback()
    assert sorted(pages) == [f"{name}_assignsubmission_file/feedback.html" for name in ("Blue_9", "Red_4")]
    assert not any("Bb" in page for page in pages.values())


def test_a_report_from_another_member_does_not_replace_the_code_and_every_report_is_kept(grade, tmp_path):
    wrapped = zipped({"code.zip": zipped(FULL | {"page.html": "<script>"}), "Report.PDF": "%PDF"})
    files = {"one_101_1_hw.zip": zipped(FULL), "two_102_2_report.pdf": "%PDF", "three_103_3_all.zip": wrapped}
    (tmp_path / "groups.csv").write_text("id,group\n101,Red\n102,Red\n")
    result = grade(files, groups=tmp_path / "groups.csv")
    assert states(result) == {"101": (0, "held"), "102": (0, "held"), "103": (100, "ready")}
    kept = sorted(path.name for path in (tmp_path / "out" / row_of(result, "103").work).iterdir())
    assert kept == ["Report.PDF", "build.bash.txt", "page.html.txt", "run.sh.txt"]


def test_what_is_personal_stays_with_one_member(course):
    course.assignment = replace(QUICK, manual={"report": 20})
    groups = course.file("groups.csv", "id,group\na,Red\nb,Red\nc,Red\n")
    result = course.grade({"a.zip": work(0.5)}, "id,report\nb,10\nc,20\n", groups=groups)
    assert states(result) == {"a": (50, "held"), "b": (60, "ready"), "c": (70, "ready")}
    result = course.grade(decide="id,report,adjust,comment\na,5,-1,You were away\n")
    assert [(row.score, row.comment) for row in result.students] == [
        (54, "You were away"),
        (60, ""),
        (70, ""),
    ]
