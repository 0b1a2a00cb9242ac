from qgrader.classroom.pages import render_index
from qgrader.classroom.rows import Row
from tests.pages.samples import HOSTILE, class_rows, pair


def column(page, number):
    cells = f"#students tbody tr:not([hidden]) td:nth-child({number})"
    return page.evaluate("cells => [...document.querySelectorAll(cells)].map(td => td.textContent)", cells)


def test_the_class_at_a_glance(visit):
    page = visit(render_index(class_rows(24), [], ["notes.txt belongs to nobody."]))
    assert page.inner_text("h1") == "25 students"
    assert "notes.txt belongs to nobody." in page.inner_text("#notices")
    assert sum(map(int, page.locator("#scores .count").all_text_contents())) == 24
    assert page.locator("#review tbody a").all_inner_texts() == ["Student 1", "Student 11", "Student 21"]
    assert "straddles the pass mark" in page.inner_text("#review")
    assert page.inner_text("#bugs table").split() == ["no-bootstrap", "12", "borderline", "3"]
    page.click("#bugs >> text=borderline")
    assert column(page, 2) == ["s1", "s11", "s21"]


def test_3000_students_sort_by_number_with_the_missing_last_and_filter(visit):
    rows = class_rows(3000)
    page = visit(render_index(rows, [], []))
    scores = sorted(row.score for row in rows[:-1])
    for expected in (scores, scores[::-1]):
        page.locator("#students th:nth-child(4) button").dispatch_event("click")
        *shown, last = column(page, 4)
        assert (list(map(float, shown)), last) == (expected, "")
    page.fill("#students input", "student 2999")
    assert column(page, 2) == ["s2999"]


def test_links_lead_to_the_passages_and_on_to_the_student(visit):
    odd = Row(id="a b#?%", status="graded", score=1, max_score=100, page="students/a b#?%/report.html")
    pages = render_index([*class_rows(1), odd], [pair("s0", odd.id)], [])
    page = visit(pages | {odd.page: "<h1>Their report</h1>"})
    page.click("#similar a")
    page.click("text=1 passage")
    page.click("h1 a:last-child")
    assert page.inner_text("h1") == "Their report"


def test_students_text_stays_text_and_fits_a_phone(visit):
    text = HOSTILE + "W" * 300
    fields = {"name": text, "note": text, "reasons": [text], "page": "javascript:window.hacked=1"}
    row = Row(id=text, status="rejected", score=0, max_score=100, **fields)
    pages = render_index([row, *class_rows(1)], [pair(text, "s0", text)], [text])
    page = visit(pages, viewport={"width": 320, "height": 600})
    assert page.evaluate("document.querySelector('#review a').protocol") == "file:"
    folder = page.url.removesuffix("index.html")
    for name, place in zip(pages, ["#notices p", ".passage td", ".group td a"], strict=True):
        page.goto(folder + name)
        assert page.inner_text(place) == text
        assert page.evaluate("window.hacked") is None
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_class_with_no_scores():
    for rows in ([], class_rows(0)):
        assert "Nobody has a score" in render_index(rows, [], [])["index.html"]


def test_reasons_and_scores_are_in_sight_on_a_phone(visit):
    page = visit(render_index(class_rows(24), [], []), viewport={"width": 375, "height": 600})
    for cell in ("#review td:last-child", "#students td:nth-child(4)"):
        box = page.locator(cell).first.bounding_box()
        assert box["x"] + box["width"] < 360
