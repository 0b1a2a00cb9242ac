import re
import tomllib

from msgspec.structs import replace

from qgrader.classroom.pages import render_index, render_student
from qgrader.classroom.rows import Choice, Line, Overview, Row
from qgrader.reports.html import render_report
from qgrader.reports.templating import SHARED_TEMPLATES
from qgrader.results import Finding
from tests.pages.samples import GATES, HOSTILE, class_rows, pair, report
from tests.support import ROOT

PHONE = {"width": 320, "height": 600}


def pages_of(rows, groups=(), notices=(), **overview):
    cases = [row for row in rows if row.reasons]
    return render_index(rows, list(groups), list(notices), Overview(cases=cases, **overview))


def column(page, number):
    cells = f"#students tbody td:nth-child({number})"
    return page.evaluate("cells => [...document.querySelectorAll(cells)].map(td => td.textContent)", cells)


def test_the_class_at_a_glance(visit):
    rows = class_rows(24)
    rows[2].waived = True
    page = visit(pages_of(rows, notices=["notes.txt belongs to nobody."]))
    assert page.inner_text("h1") == "25 students"
    assert page.locator("#states a").all_inner_texts() == ["21 ready", "3 held", "1 missing"]
    assert "Review 3 cases" in page.inner_text("#next") and "3 held must wait" in page.inner_text("#next")
    assert "notes.txt belongs to nobody." in page.inner_text("#notices")
    assert sum(map(int, page.locator("#scores .count").all_text_contents())) == 24
    assert [row.split("\t")[::2] for row in page.locator("#bugs tr").all_inner_texts()] == [
        ["The target leaves out the next state's value", "12"],
        ["Too close to the pass mark to call", "3"],
    ]
    page.locator("#bugs >> text=Too close").press("Enter")
    page.wait_for_url("**show=borderline#students")
    assert column(page, 2) == ["s1", "s11", "s21"]
    page.select_option("#students select", label="Archive rules waived")
    assert (column(page, 2), column(page, 3)) == (["s2"], ["ready waived "])


def test_a_large_class_shows_its_first_rows_but_sorts_finds_and_prints_them_all(visit):
    rows = class_rows(450)
    page = visit(pages_of(rows))

    def in_sight():
        return page.evaluate(
            "[...document.querySelectorAll('#students tbody tr')].filter(tr => tr.offsetHeight).length"
        )

    scores = sorted(row.score for row in rows[:-1])
    for expected in (scores, scores[::-1]):
        page.locator("[data-sort=score] button").press("Enter")
        *shown, last = column(page, 4)
        assert (list(map(float, shown)), last) == (expected, "")
    assert in_sight() == 400
    page.emulate_media(media="print")
    assert in_sight() == 451 and column(page, 4) == [*shown, last]
    assert page.inner_text("#tally") == "451 of 451 · by score, descending"
    page.emulate_media(media="screen")
    page.locator("text=Show the other 51").press("Enter")
    assert in_sight() == 451
    page.fill("#students input", "student 449")
    assert column(page, 2) == ["s449"]


def test_the_filter_finds_names_and_ids_as_people_type_them(visit):
    names = {"12": "Éta Müßig-Ødd", "112": "Łambda O'Ka", "ab-7": "Nu Mu", "40": "甲乙丙"}
    rows = [Row(id=id, name=name, status="graded", score=77, max_score=100) for id, name in names.items()]
    rows[2].group = "Team 3"
    page = visit(pages_of(rows))
    found = {
        "12": ["eta mussig", "MÜSSIG, ÉTA", "muessig oedd", "mussigodd", "mussigoddeta", "E\u0301ta", "12"],
        "112": ["lambda", "oka", "o’ka", "11"],
        "ab-7": ["AB-7", "ab7", " team 3 "],
        "40": ["乙丙"],
        "": ["77", "ready", "umu", "eta lambda"],
    }
    for expected, queries in found.items():
        for typed in queries:
            page.fill("#students input", typed)
            assert column(page, 2) == expected.split(), typed


def test_the_view_outlives_a_visit_to_a_student(visit):
    rows = class_rows(24)
    theirs = render_student(render_report(report(GATES)), rows[21], for_staff=True)
    page = visit(pages_of(rows) | {rows[21].page: theirs})
    page.select_option("#students select", "held")
    page.fill("#students input", "student")
    for _ in range(2):
        page.locator("[data-sort=id] button").press("Enter")
    for come_back in (page.go_back, lambda: page.click("text=The class")):
        page.click("#students tbody a")
        assert page.inner_text("h1") == "Student 21"
        come_back()
        page.wait_for_url("**/index.html?show=held&find=student&sort=id&down=1*")
        assert column(page, 2) == ["s21", "s11", "s1"]
        assert page.input_value("#students input") == "student"


def test_links_lead_to_the_passages_and_on_to_the_student(visit):
    odd = Row(id="a b#?%", status="graded", score=1, max_score=100, page="students/a b#?%/report.html")
    page = visit(pages_of([*class_rows(1), odd], [pair("s0", odd.id)]) | {odd.page: "<h1>Their report</h1>"})
    page.click("#similar a")
    page.click("text=1 passage")
    page.click("h1 a:last-child")
    assert page.inner_text("h1") == "Their report"


def test_students_text_stays_text_and_fits_a_phone(visit):
    text = HOSTILE + "W" * 300
    fields = dict.fromkeys(["id", "name", "group", "note", "comment", "submission"], text)
    fields |= dict.fromkeys(["page", "work"], "javascript:window.hacked=1")
    row = Row(status="rejected", score=0, max_score=100, reasons=[f"crashed: {text}", text], **fields)
    row.findings = [Finding("crashed", "error", text, text, text, 1, text)]
    row.files, row.choices, row.marks = [text], [Choice(text, {"model": text}, 1)], {"report": None}
    rows = [row, *class_rows(1)]
    pages = pages_of(
        rows, [pair(text, "s0", text)], [text], command=text, manual={"report": 5}, unmarked=[row]
    )
    pages["students/a/report.html"] = render_student(render_report(report(GATES)), row, for_staff=True)
    page = visit(pages, viewport=PHONE)
    folder = page.url.partition("index.html")[0]
    places = ["#notices p", ".case pre", ".files a", ".passage td", ".group td a", "#comment p"]
    for name, place in zip(pages, places, strict=True):
        page.goto(folder + name)
        assert page.text_content(place) == text
        assert page.evaluate("window.hacked") is None
        assert page.locator("img").count() == 0
        assert page.evaluate("[...document.links].every(link => link.protocol == 'file:')")
        assert page.evaluate(
            "[...document.querySelectorAll('html, .case')].every(one => one.scrollWidth <= 320)"
        )


def test_a_class_with_no_scores():
    for rows in ([], class_rows(0)):
        pages = pages_of(rows)
        assert "Nobody has a score" in pages["index.html"] and "Nothing to review" in pages["review.html"]


def test_the_table_needs_no_sideways_scroll_on_a_phone(visit):
    page = visit(pages_of(class_rows(24)), viewport=PHONE)
    assert page.evaluate("(box => box.scrollWidth - box.clientWidth)(document.querySelector('.scroll'))") == 0
    shown = page.locator("#students tbody tr").nth(1).inner_text()
    assert all(word in shown for word in ("Student 1", "s1", "held", "borderline"))


def test_a_students_own_page_adds_up_and_leads_nowhere():
    lines = [Line("Checks", 80, 100), Line("report", 20, 25), Line("1 day late", -10), Line("Adjustment", 2)]
    row = Row(
        id="a", status="graded", score=92, max_score=125, lines=lines, comment="Well done.", waived=True
    )
    row = replace(row, note="PRIVATE", reasons=["PRIVATE"], files=["PRIVATE.py"], work="students/a/work")
    html = render_student(render_report(report(GATES)), row, for_staff=False)
    words = " ".join(re.sub(r"<[^>]+>", " ", html.partition("<main>")[2]).split())
    assert "Checks 80 of 100 report 20 of 25 1 day late −10 Adjustment +2 Total 92 of 125" in words
    assert "Well done." in words and "Staff waived the archive rules" in words
    assert "PRIVATE" not in html and not re.search('href="[^#]', html)


def test_every_documented_finding_is_put_in_words():
    manual = "".join(
        (ROOT / "docs" / name).read_text() for name in ("findings.md", "chain.md", "learning.md")
    )
    documented = set(re.findall(r"^\| `([\w-]+)`", manual, re.MULTILINE)) - {"error", "warning", "review"}
    assert documented == set(tomllib.loads((SHARED_TEMPLATES / "findings.toml").read_text("utf-8")))
