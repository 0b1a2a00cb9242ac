"""From the review and marks pages to a saved file, and on to the grades."""

import shlex

import pytest
from msgspec.structs import replace

from qgrader.classroom.pages import render_index
from qgrader.classroom.rows import Choice, Overview, Row
from qgrader.results import Finding
from tests.classroom.helpers import QUICK, Course, row_of, scores, states, table, use_stand_in, work

AWKWARD = '=1+1, "é"; 甲\nand a second line'


@pytest.fixture
def course(tmp_path, monkeypatch):
    use_stand_in(monkeypatch)
    return Course(tmp_path)


def save(page, folder):
    with page.expect_download() as download:
        page.locator("#save").press("Enter")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    assert shlex.split(page.inner_text("#run pre"))[-2:] == ["--overrides", f"~/Downloads/{path.name}"]
    return path


def test_the_saved_file_settles_what_was_chosen_and_nothing_else(visit, course):
    first = course.grade({f"{id}.zip": work(0.5, review=True) for id in ("a", "b", "c", "=d", "e")})
    assert set(states(first).values()) == {(50, "held")}
    page = visit({"out/review.html": (course.out / "review.html").read_bytes()})
    a, b, c, d, e = (page.locator(f"[data-id='{id}']") for id in ("a", "b", "c", "=d", "e"))
    assert "It is close." in a.inner_text()
    a.locator("[type=radio]").first.press("ArrowDown")
    a.locator("[name=comment]").fill(AWKWARD)
    promised = b.locator("label", has_text="Give full points for start")
    assert promised.locator("b").text_content() == "80"
    promised.locator("input").press("Space")
    c.locator("[name=score]").fill("101")
    d.locator("[name=score]").fill("0")
    d.locator("[name=adjust]").fill("2.5")
    e.locator("[name=score]").fill("99")
    e.locator("[type=radio]").first.press("Space")

    page.locator("#save").press("Enter")
    assert page.inner_text("#count").startswith("Not saved. c") and page.is_hidden("#run")
    page.keyboard.press("Backspace")
    c.locator("[name=adjust]").fill("-4")
    c.locator("[name=score]").fill("61.5")

    a.locator(".files a", has_text="earns.txt").press("Enter")
    page.wait_for_url("**/earns.txt")
    page.go_back()
    assert page.inner_text("#count") == "4 of 5 filled in"

    saved = save(page, course.folder)
    assert table(saved)[0]["id"] == "'=d"  # which a spreadsheet would otherwise run
    result = course.grade(overrides=saved)
    assert scores(result) == {"a": 50, "b": 80, "c": 57.5, "=d": 2.5, "e": 50}
    assert [id for id, state in states(result).items() if "held" in state] == ["e"]
    assert row_of(result, "a").comment == AWKWARD
    page.reload()
    assert page.inner_text("#count") == "0 of 1 filled in"


def test_a_choice_in_draft_is_dropped_once_the_score_has_changed(visit, course):
    course.grade({"a.zip": work(0.5, review=True, seed_matters=True)})
    page = visit({"out/review.html": (course.out / "review.html").read_bytes()})
    page.get_by_label("Keep this score").press("Space")
    assert page.inner_text("#count") == "1 of 1 filled in"
    course.grade(assignment=replace(QUICK, seed=5), regrade=True)
    page.reload()
    assert page.inner_text("#count") == "0 of 1 filled in"


def test_marks_in_draft_outlive_a_new_run_until_they_are_applied(visit, course):
    course.assignment = replace(QUICK, manual={"report": 25, "note": 5})
    course.grade({"a.zip": work(1), "b.zip": work(0.5, review=True)})
    page = visit({"out/marks.html": (course.out / "marks.html").read_bytes()})
    for id, column, marks in [("a", "report", "20"), ("a", "note_marks", "0"), ("b", "report", "12.5")]:
        page.fill(f"[data-id={id}] [name={column}]", marks)
    course.grade(decide="id,score\nb,70\n")
    page.reload()
    result = course.grade(overrides=save(page, course.folder))
    assert states(result) == {"a": (120, "ready"), "b": (82.5, "held")}
    page.reload()
    assert page.inner_text("#count") == "0 of 1 filled in"
    assert page.get_attribute("[name=report]", "placeholder") == "12.5"


def test_a_case_shows_its_evidence_and_offers_what_fits(visit, tmp_path):
    seen = Finding("missing-package", "review", "No `torch`.", "Ask.", "main.py", 3, "ModuleNotFoundError")
    other = Finding("no-run-command", "error", "It printed none.", "Print one.")
    row = Row(
        id="a", status="graded", score=5, graded_as=5, max_score=100, late=True, submission="w/100/review/5"
    )
    row.reasons, row.findings = ["missing-package: No `torch`.", "It may be late."], [other, seen]
    row.codes, row.work, row.files = [other.code, seen.code], "students/a/work", ["main.py"]
    row.choices = [Choice("Both", {"model": "best.json", "activation": "tanh"}, None)]
    page = visit({"review.html": render_index([row], [], [], Overview(cases=[row]))["review.html"]})
    shown = page.inner_text(".case")
    assert all(
        words in shown for words in ("main.py, line 3", "ModuleNotFoundError", "It may be late.", "not tried")
    )
    assert "Also found: The build printed no run command" in shown
    assert page.get_attribute(".note h3 a", "href") == "./students/a/work/main.py.txt"
    page.fill("[name=command]", "python3 'my main.py'")
    page.fill("[name=extension]", "2027-03-15T18:00")
    cells = {"command": "python3 'my main.py'", "extension": "2027-03-15T18:00"}
    assert table(save(page, tmp_path)) == [{"id": "a", **cells, "submission": row.submission}]
