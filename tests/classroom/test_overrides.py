import pytest
from msgspec.structs import replace

from qgrader.classroom.overrides import Override, read_overrides
from qgrader.errors import UsageError
from tests.classroom.helpers import CRASHES, FORBIDDEN, FULL, QUICK, row_of, scores, table, zipped


@pytest.fixture
def overrides(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "overrides.csv").write_text(text, encoding)
        return tmp_path / "overrides.csv"

    return write


def fill_in(review, student_id, **cells):
    """Edit review.csv as staff would."""
    rows = [row | cells if row["id"] == student_id else row for row in table(review)]
    lines = [list(rows[0]), *([f'"{cell}"' for cell in row.values()] for row in rows)]
    review.write_text("".join(";".join(line) + "\n" for line in lines), "utf-8-sig")
    return review.read_bytes()


def test_as_a_spreadsheet_saves_it(overrides):
    text = "Decisions\nID;Score;Waive hygiene;Activation;Who\n42; 9,5 ;TRUE;ReLU;x\n;;;;\n'=one;0\nTwo;;no\n"
    found, notices = read_overrides(overrides(text, "utf-16"), ["0042", "=one", "two"], 100)
    assert found == {"0042": Override(9.5, activation="relu", waive_hygiene=True), "=one": Override(0)}
    assert "Who" in notices[0]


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
        ("id,activation\none,gelu", "relu, tanh"),
        ("id,scroe,note\none,9,", "Did you mean `score`"),
        ("id,score,Score\none,9,8", "two columns"),
        ("id,score,needs_review\none,9,true", "table of grades"),
        ("student,score\none,9", "needs `id`"),
    ],
)
def test_a_mistake_is_named(overrides, text, message):
    with pytest.raises(UsageError, match=message):
        read_overrides(overrides(text), ["one"], 100)


def test_only_what_affects_grading_regrades(grade, overrides, tmp_path):
    silent = FULL | {"build.bash": "true\n"}
    files = {"a.zip": zipped(FORBIDDEN), "b.zip": zipped(silent), "c.zip": zipped(CRASHES), "d.zip": b"junk"}
    assert scores(grade(files)) == {"a": 0, "b": 0, "c": 40, "d": 0}
    text = "id,score,command,waive_hygiene,accept,note\na,,,yes\nb,,bash run.sh\nc,75,,,,=why\nd,,,,yes\n"
    result = grade(overrides=overrides(text))
    assert (scores(result), result.graded_now) == ({"a": 100, "b": 60, "c": 75, "d": 0}, 2)
    assert table(tmp_path / "out/review.csv") == []
    assert table(tmp_path / "out/grades.csv")[2]["note"] == "'=why"
    forgotten = grade()
    assert forgotten.graded_now == 2 and "no longer apply: a, b, c, d" in forgotten.notices[0]


def test_review_csv_filled_in_is_kept_and_carried_on(grade, tmp_path):
    review = tmp_path / "out/review.csv"
    grade({"a.zip": zipped(FORBIDDEN), "b.zip": zipped(FORBIDDEN), "stray.txt": ""})
    edited = fill_in(review, "a", score="80", note="spoke to them")
    result = grade(overrides=review)
    assert scores(result) == {"a": 80, "b": 0}
    assert review.read_bytes() == edited and result.files["review.csv"] == "review.new.csv"

    newer = review.with_name("review.new.csv")
    assert "Fill in <code>review.new.csv" in review.with_name("index.html").read_text()
    assert [row["status"] for row in table(newer)] == ["rejected", "unclaimed", "settled"]
    fill_in(newer, "b", score="70")
    result = grade(overrides=newer)
    assert (scores(result), row_of(result, "a").note) == ({"a": 80, "b": 70}, "spoke to them")

    # Unedited, but once given as the overrides it may be the only copy.
    newest = review.with_name(result.files["review.csv"])
    carried = newest.read_bytes()
    assert scores(grade(overrides=newest)) == {"a": 80, "b": 70}
    grade()
    assert newest.read_bytes() == carried


def test_a_score_does_not_follow_a_resubmission(grade, overrides, tmp_path):
    grade({"a.zip": zipped(CRASHES)}, overrides=overrides("id,score\na,50\n"))
    for _ in range(2):
        row = row_of(grade({"a.zip": zipped(FULL)}, overrides=tmp_path / "overrides.csv"), "a")
        assert (row.score, row.needs_review) == (100, True)
    (case,) = table(tmp_path / "out/review.csv")
    assert case["score"] == "" and "score of 50" in case["reason"]
    row = row_of(grade(overrides=overrides(f"id,score,submission\na,50,{case['submission']}\n")), "a")
    assert (row.score, row.needs_review) == (50, False)


def test_a_student_with_no_file_can_be_given_a_score(grade, overrides, tmp_path):
    (tmp_path / "book.csv").write_text("id,grade\na,\nb,\n")
    grade({"a.zip": zipped(FULL)}, gradebook=tmp_path / "book.csv", overrides=overrides("id,score\nb,55\n"))
    assert (tmp_path / "out/gradebook.csv").read_text() == "id,grade\na,100\nb,55\n"


def test_the_students_page_follows_the_decision(grade, overrides, tmp_path):
    def page():
        return (tmp_path / "out/students/a/report.html").read_text()

    grade({"a.zip": zipped(CRASHES)})
    original = page()
    assert grade(overrides=overrides("id,score,note\na,75,between us\n")).graded_now == 0
    assert "<b>75</b> of 100" in page() and "which came to 40" in page() and "between us" not in page()
    grade(overrides=overrides("id,accept\na,yes\n"))
    assert "kept the score" in page()
    assert (grade().graded_now, page()) == (0, original)

    (tmp_path / "out/students/a/report.json").write_text("mine")
    result = grade(overrides=overrides("id,score\na,75\n"))
    assert scores(result) == {"a": 75} and "report.json was edited" in result.notices[0]


@pytest.mark.parametrize(
    ("note", "encoding"),
    [("✓ Søren → ½", "utf-8"), ("é charset=cp437", "utf-8"), ("“Núñez”", "cp1252"), ("王", "utf-16")],
)
def test_a_short_file_is_read_in_its_own_encoding(overrides, note, encoding):
    found, _ = read_overrides(overrides(f"id,note\na,{note}\n", encoding), ["a"], 100)
    assert found["a"].note == note


def test_a_score_does_not_follow_a_change_of_the_total(grade, overrides):
    given = overrides("id,score\na,50\n")
    grade({"a.zip": zipped(CRASHES)}, overrides=given)
    (row,) = grade(
        assignment=replace(QUICK, points=replace(QUICK.points, start=10)), overrides=given
    ).students
    assert (row.score, row.max_score, row.needs_review) == (40, 50, True)
