from qgrader.classroom.pages import render_index
from qgrader.classroom.passages import Excerpt, Passage
from qgrader.classroom.rows import Overview
from qgrader.classroom.similarity import Group, Pair
from qgrader.classroom.similarity_pages import render_similarity
from tests.pages.samples import class_rows, pair

LEFT = "def learn(step):\n    best = max(q[after])\n    return reward + gamma * best"
RIGHT = "def update(step):\n    print(step)\n    top = max(q[after])\n    return reward + gamma * best"


def side_by_side():
    passage = Passage(Excerpt("a.py", 10, 12, LEFT), Excerpt("b.ipynb", 40, 43, RIGHT))
    return dict(
        render_similarity([Group(["s0", "s1"], [Pair("s0", "s1", 0.9, False, [passage])])], class_rows(2))
    )


def test_like_lines_meet_and_differences_are_marked_on_screen_paper_and_phone(visit):
    page = visit(side_by_side())
    rows = page.evaluate(
        """[...document.querySelectorAll('.passage tbody tr')].map(row => [...row.cells].map(
            td => [td.dataset.line, ...[...td.querySelectorAll('mark')].map(mark => mark.textContent)]))"""
    )
    assert rows == [
        [["10", "learn"], ["40", "update"]],
        [[None], ["41", "print(step)"]],
        [["11", "best"], ["42", "top"]],
        [["12"], ["43"]],
    ]
    assert "\n".join(page.locator("td[data-side=B]").all_text_contents()) == RIGHT
    left, right = page.locator("tbody tr").first.locator("td").all()

    page.emulate_media(media="print")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert (
        page.evaluate("getComputedStyle(document.querySelector('td mark')).textDecorationLine") == "underline"
    )

    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 320, "height": 600})
    assert left.bounding_box()["y"] < right.bounding_box()["y"]
    assert page.inner_text(".passage tbody").count("return reward") == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_large_group_is_listed_once_with_all_its_members_and_some_pairs(visit):
    ids = [f"s{n}" for n in range(60)]
    pairs = [Pair("s0", other, 0.9, False) for other in ids[2:]] + pair("s0", "s1").pairs
    page = visit(
        render_index(class_rows(60), [Group(ids, pairs, widespread=True), pair("s2", "s3")], [], Overview())
    )
    assert page.locator("#similar li").count() == 2
    page.locator("#similar a", has_text="and 57 more").press("Enter")
    page.wait_for_url("**#group-1")
    assert page.locator("#group-1 .members li").count() == 60
    assert "21 of 59 pairs" in page.inner_text("#group-1") and "--starter" in page.inner_text("#group-1")
    assert page.locator("#group-1 >> text=1 passage").count() == 1
