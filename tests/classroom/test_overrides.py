"""Overrides files, and the decisions that the folder keeps from them."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from qgrader.errors import UsageError
from tests.classroom.helpers import (
    CRASHES,
    FORBIDDEN,
    FULL,
    QUICK,
    row_of,
    scores,
    states,
    table,
    work,
    zipped,
)
from tests.support import only, write_tree

DOUBTFUL = work(0.4, review=True, seed_matters=True)
OTHER_SEED = replace(QUICK, seed=5)


def logged(course):
    return [(row["id"], row["decision"], row["value"]) for row in table(course.out / "decision-log.csv")]


def test_as_a_spreadsheet_saves_it(course):
    text = "Decisions\nID;Score;Waive hygiene;Activation;Who\n42; 9,5 ;TRUE;ReLU;x\n;;;;\n'=one;0\nTwo;;no\n"
    files = dict.fromkeys(["0042.zip", "=one.zip", "two.zip"], work(1))
    result = course.grade(files, text.encode("utf-16"))
    assert scores(result) == {"0042": 9.5, "=one": 0, "two": 100} and "Who" in result.notices[0]
    assert logged(course)[1:3] == [("0042", "activation", "relu"), ("0042", "waive_hygiene", "yes")]


@pytest.mark.parametrize(
    ("note", "encoding"),
    [("✓ Søren → ½", "utf-8"), ("é charset=cp437", "utf-8"), ("“Núñez”", "cp1252"), ("王", "utf-16")],
)
def test_a_short_file_is_read_in_its_own_encoding(course, note, encoding):
    assert course.grade({"a.zip": work(1)}, f"id,note\na,{note}\n".encode(encoding)).students[0].note == note


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,score\none,900", "row 2.*from 0 to 100"),
        ("id,score\none,-1", "from 0 to 100"),
        ("id,score\none,9,5", "more cells"),
        ("id,score\nonee,9", "nearest is one"),
        ("id,score\n,9", "no id"),
        ("id,score\none,9\none,8", "another row"),
        ("id,accept\none,maybe", "yes or no"),
        ("id,activation\none,cosine", "relu, tanh"),
        ("id,adjust\none,-10%", "write points"),
        ("id,extension\none,next week", "not a date"),
        ("id,extension\none,March 15", "not a date"),
        ("id,extension\none,2027-03-15 18:00 PST", "not a date"),
        ("id,extension\none,2027-03-15T18:00Z", "time zone"),
        ("id,extension\none,2026-03-15", "after the deadline"),
        ("id,extension\none,03/04/2027", "2027-03-04 or 2027-04-03"),
        ("id,score,submission\none,9,hw.zip", "leave it as qgrade wrote it"),
        ("id,scroe,note\none,9,", "Did you mean `score`"),
        ("id,grade\none,9", "Did you mean `score`"),
        ("id,score,Score\none,9,8", "two columns"),
        ("id,score,needs_review\none,9,true", "table of grades"),
        ("student,score\none,9", "needs `id`"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(course, text, message):
    with pytest.raises(UsageError, match=message):
        course.grade({"one.zip": b""}, text, assignment=replace(QUICK, deadline=datetime(2027, 3, 1)))
    assert not course.out.exists()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2027-03-04", "2027-03-04 23:59:59"),
        ("2027/03/04 18:00", "2027-03-04 18:00:00"),
        ("3/15/2027 6:30 PM", "2027-03-15 18:30:00"),
        ("15.03.27", "2027-03-15 23:59:59"),
        ("4 March 2027 6pm", "2027-03-04 18:00:00"),
        ("2027-03-04T18:00+02:00", "2027-03-04 16:00:00"),
    ],
)
def test_an_extension_as_people_write_it(course, text, meant):
    course.assignment = replace(QUICK, deadline=datetime(2027, 3, 1, tzinfo=UTC))
    course.grade({"a.zip": work(1)}, f"id,extension\na,{text}\n")
    assert logged(course) == [("a", "extension", meant)]


def test_all_bad_cells_are_listed_at_once_and_nothing_changes(course):
    course.assignment = replace(QUICK, manual={"report": 25})
    course.grade({"a.zip": work(1), "b.zip": work(1)})
    before = course.snapshot()
    first = course.file("x.csv", "id,report,extension\na,26,1/2/2027\nb,20,\nc,5,\n")
    with pytest.raises(UsageError) as refusal:
        course.grade({"d.zip": work(1)}, overrides=[first, course.file("y.csv", "id,report\n\nb,21\n")])
    places = [line.split(": ")[0].rpartition("/")[2] for line in refusal.value.message.splitlines()]
    assert places == ["x.csv, row 2", "x.csv, row 2", "x.csv, row 4", "y.csv, row 3"]
    assert "x.csv, row 3; keep one" in refusal.value.message and course.snapshot() == before


def test_decisions_are_merged_kept_changed_and_cleared(course):
    first = course.file("first.csv", "id,score,note\na,80,\nb,70,seen\n")
    second = course.file("second.csv", "id,score,note\na,,why\nb,70,\n")
    result = course.grade({"a.zip": DOUBTFUL, "b.zip": DOUBTFUL}, overrides=[first, second])
    assert course.grade().students == result.students and scores(result) == {"a": 80, "b": 70}
    result = course.grade(decide="id,score\na,90\nb,Clear\n")
    assert states(result) == {"a": (90, "ready"), "b": (40, "held")}
    assert [row.note for row in result.students] == ["why", "seen"]

    repeated = course.grade(overrides=[first, second])
    assert states(repeated) == states(result) and "a's score in first.csv" in repeated.notices[0]
    assert logged(course)[-2:] == [("a", "score", "90"), ("b", "score", "clear")]
    entry = table(course.out / "decision-log.csv")[0]
    assert entry["file"] == str(first) and datetime.fromisoformat(entry["when"]).tzinfo


def test_only_what_affects_grading_regrades(grade, tmp_path):
    silent = FULL | {"build.bash": "true\n"}
    files = {"a.zip": zipped(FORBIDDEN), "b.zip": zipped(silent), "c.zip": zipped(CRASHES), "d.zip": b"junk"}
    first = grade(files)
    assert scores(first) == {"a": 0, "b": 0, "c": 40, "d": 0}
    offered = [(choice.cells, choice.score) for choice in first.students[0].choices]
    assert offered == [({"accept": "yes"}, 0), ({"waive_hygiene": "yes"}, 100)]
    text = "id,score,command,waive_hygiene,accept,note\na,,,yes,yes\nb,,bash run.sh\nc,75,,,,=why\nd,,,,yes\n"
    result = grade(overrides=write_tree(tmp_path, {"o.csv": text}) / "o.csv")
    assert (scores(result), result.graded_now) == ({"a": 100, "b": 60, "c": 75, "d": 0}, 2)
    assert table(tmp_path / "out/review.csv") == []
    assert table(tmp_path / "out/grades.csv")[2]["note"] == "'=why"
    forgotten = grade()
    assert (forgotten.graded_now, forgotten.students) == (0, result.students)


def test_review_csv_filled_in_is_kept(course):
    course.grade({"a.zip": DOUBTFUL, "b.zip": DOUBTFUL, "stray.txt": ""})
    review = course.fill_in("review.csv", "a", score="80", note="spoke to them")
    edited = review.read_bytes()
    result = course.grade(overrides=review)
    assert states(result) == {"a": (80, "ready"), "b": (40, "held")}
    assert review.read_bytes() == edited and result.files["review.csv"] == "review.new.csv"
    assert "review.new.csv" in (course.out / "index.html").read_text()
    assert [row["status"] for row in table(course.out / "review.new.csv")] == ["review", "unclaimed"]
    result = course.grade(overrides=course.fill_in("review.new.csv", "b", accept="x"))
    assert states(result) == {"a": (80, "ready"), "b": (40, "ready")}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"graded_as": "85"}, "`graded_as` was changed.*column `score`"),
        ({"graded_as": "85", "accept": "yes"}, "column `score`"),
        ({"graded_as": "85", "submission": ""}, "column `score`"),
        ({"status": "ok"}, "`status` was changed.*column `accept`"),
    ],
)
def test_an_edit_to_what_review_csv_tells_names_the_column_to_use(course, cells, message):
    course.grade({"a.zip": DOUBTFUL})
    with pytest.raises(UsageError, match=message):
        course.grade(overrides=course.fill_in("review.csv", "a", **cells))


@pytest.mark.parametrize("column", ["score", "accept"])
def test_a_decision_does_not_follow_a_resubmission(course, column):
    given = course.file("o.csv", f"id,{column}\na,1\n")
    course.grade({"a.zip": work(0.4)}, overrides=given)
    for _ in range(2):
        (row,) = course.grade({"a.zip": work(0.4, review=False, seed_matters=True)}, overrides=given).students
        assert (row.score, row.state) == (40, "held") and "for other work" in row.reasons[0]
    result = course.grade(overrides=course.fill_in("review.csv", "a", **{column: "1"}))
    assert states(result) == {"a": (1 if column == "score" else 40, "ready")}


def test_accept_belongs_to_the_score_that_was_accepted(course):
    course.grade({"a.zip": DOUBTFUL, "b.zip": work(0.4, review=True)})
    given = course.file("o.csv", "id,accept\na,yes\nb,yes\n")
    for _ in range(2):
        result = course.grade(overrides=given, assignment=OTHER_SEED)
        assert states(result) == {"a": (20, "held"), "b": (40, "ready")}
    assert "accepted 40 of 100, but the score is now 20" in result.students[0].reasons[-1]
    assert course.grade().students[0].state == "ready"
    assert course.grade(decide="id,accept\na,no\n").students[0].state == "held"


def test_an_old_review_csv_accepts_only_the_score_that_it_shows(course):
    course.grade({"a.zip": DOUBTFUL})
    review = course.fill_in("review.csv", "a", accept="yes")
    course.grade(assignment=OTHER_SEED)
    assert states(course.grade(overrides=review, assignment=OTHER_SEED)) == {"a": (20, "held")}


def test_accept_before_grading_belongs_to_the_first_score(course):
    assert states(course.grade({"a.zip": DOUBTFUL}, "id,accept\na,yes\n")) == {"a": (40, "ready")}
    assert states(course.grade(assignment=OTHER_SEED)) == {"a": (20, "held")}


def test_a_score_does_not_follow_a_change_of_the_total(course):
    course.grade({"a.zip": work(0.4)}, "id,score\na,50\n")
    (row,) = course.grade(assignment=replace(QUICK, points=only(build=40, start=10))).students
    assert (row.score, row.max_score, row.needs_review) == (20, 50, True)


def test_a_student_with_no_file_can_be_given_a_score_and_has_none_to_accept(course):
    book = course.file("book.csv", "id,grade\na,\nb,\nc,\n")
    result = course.grade({"a.zip": work(1)}, "id,score,accept\nb,55,\nc,,yes\n", gradebook=book)
    assert (course.out / "gradebook.csv").read_text() == "id,grade\na,100\nb,55\nc,\n"
    assert "no score to accept for c" in result.notices[0]
    assert "55" in course.feedback()["b.html"]
    other = course.file("other.csv", "id,grade\na,\n")
    assert row_of(course.grade(gradebook=other), "b").score == 55


def test_the_students_page_follows_the_decision(course):
    def page():
        return (course.out / "students/a/report.html").read_text()

    course.grade({"a.zip": work(0.4)})
    original = page()
    assert course.grade(decide="id,score,note\na,75,between us\n").graded_now == 0
    assert "<b>75</b>" in page() and "came to 40" in page() and "between us" not in page()
    course.grade(decide="id,accept,score\na,yes,clear\n")
    assert "kept the score" in page()
    course.grade(decide="id,accept\na,clear\n")
    assert page() == original

    (course.out / "students/a/report.json").write_text("mine")
    course.grade(decide="id,score\na,75\n")
    assert "<b>75</b>" in page() and (course.out / "students/a/report.json").read_text() == "mine"


def test_a_command_for_earlier_work_is_questioned_where_points_were_lost(course):
    assert course.grade({"a.zip": work(0.5)}, "id,command\na,./old\n").students[0].state == "ready"
    assert course.grade({"a.zip": work(1)}).students[0].state == "ready"
    assert "`./old` was given for earlier work" in course.grade({"a.zip": work(0.6)}).students[0].reasons[0]
    assert course.grade(decide="id,command\na,clear\n").students[0].state == "ready"
