import pytest
from playwright.sync_api import expect

from qgrader.reports.html import render_report
from qgrader.results import CheckResult, Finding
from tests.pages.samples import GATES, HOSTILE, balance, chain, episode, full_report, report
from tests.support import EXAMPLES, qgrade


@pytest.fixture
def show(visit):
    return lambda result, student=None, **options: visit(
        {"report.html": render_report(result, student)}, **options
    )


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_page_gives_the_score_and_puts_errors_first(show):
    page = show(full_report(), "Student One")
    assert page.inner_text("h1") == "Student One"
    assert page.inner_text("#score") == "49.13 of 100"
    first = page.locator("#findings article").first
    assert "crashed" in first.inner_text()
    assert first.locator(".place").inner_text().endswith(":12")
    assert first.locator("pre").inner_text() == "NameError: name 'gamma' is not defined"


def test_check_writes_the_page_of_a_real_submission(visit, tmp_path):
    qgrade("check", EXAMPLES / "mean-not-max", "--html", tmp_path / "made.html")
    page = visit({"report.html": (tmp_path / "made.html").read_bytes()})
    assert "mean-not-max" in page.inner_text("#findings")
    assert page.locator(".replay").count() == 2
    assert page.locator(".q-value.failed").count() == 6


def test_the_charts_draw_the_numbers(show):
    page = show(full_report())
    assert sum(map(int, page.locator(".spread .count").all_text_contents())) == 100
    axis = page.locator(".spread .histogram > svg > line").bounding_box()
    for mark, seconds in [(".mean circle", 4.2), (".mean .pass-mark", 4.75), (".interval", 4.2)]:
        assert (centre(page.locator(mark))[0] - axis["x"]) / axis["width"] * 10 == pytest.approx(
            seconds, abs=0.03
        )
    above_exact = [
        centre(figure.locator(".exact"))[1] - centre(figure.locator("circle"))[1]
        for figure in page.locator(".q-value").all()
    ]
    assert [abs(pixels) < 1 for pixels in above_exact] == [True] * 3 + [False] * 3
    assert all(pixels < -5 for pixels in above_exact[3:])


def test_a_replay_plays_to_its_end_and_can_be_wound_back(show):
    page = show(report([balance(replays={"worst": episode(0.2)})]), viewport={"width": 900, "height": 1200})
    cart = page.locator(".moving .cart")
    expect(cart).to_have_attribute("transform", page.locator(".still .cart").last.get_attribute("transform"))
    expect(page.locator(".replay button")).to_have_text("Play")
    page.locator(".replay input").fill("0")
    assert cart.get_attribute("transform") == "translate(0)"
    assert page.inner_text(".replay .controls span") == "0.00 s"


def test_print_shows_a_still_in_light_colours(show):
    page = show(full_report(), color_scheme="dark")
    page.locator(".replay input").first.fill("3")
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(media="print")
    assert dark != page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.locator(".still:visible").count() == 2
    assert page.locator(".moving:visible, .controls:visible").count() == 0


@pytest.mark.parametrize("options", [{"reduced_motion": "reduce"}, {"java_script_enabled": False}])
def test_nothing_moves_unasked(show, options):
    page = show(report([balance()]), viewport={"width": 900, "height": 1200}, **options)
    page.screenshot()  # by now a frame has been drawn
    assert page.locator(".still:visible").count() == 2


def test_students_text_stays_text_and_fits_a_phone(show):
    text = HOSTILE + "W" * 300
    page = show(full_report(text + "\x1b[31m"), text, viewport={"width": 320, "height": 600})
    assert page.evaluate("window.hacked") is None
    assert page.locator("img").count() == 0
    assert page.inner_text("h1") == page.inner_text("#findings pre") == text
    assert page.evaluate("document.documentElement.scrollWidth") == 320


FAULT = Finding("grader-error", "error", "javac is missing.", "Install a JDK.")
SKIPPED = [CheckResult(id, "skipped", 0, 10, "Needs the build") for id in ("balance", "chain")]


@pytest.mark.parametrize(
    ("result", "said", "unsaid"),
    [
        (
            report([*GATES, CheckResult("build", "skipped", 0, 10, "Not tested", tested=False)]),
            "Not tested: build.",
            'id="score"',
        ),
        (report([*GATES, *SKIPPED], "rejected"), "Rejected.", "<svg"),
        (
            report([CheckResult("build", "error", 0, 10, "", {}, [FAULT])], "error", None),
            "not a grade",
            "Every check",
        ),
        (report([balance(player="model"), SKIPPED[1]]), "saved model, without your program", 'id="chain"'),
        (report([balance(game="course", track_half_width=1.0)]), "<code>course</code>", "cartpole"),
        (report([balance(seconds=[0.0], replays={"worst": episode(0)})]), "The worst episode", "A typical"),
        (report([chain([1e308, -1e308, 0, 0, 0, 0])]), "1.0e+308", "nan"),
        (report([chain(counts=[0])]), "0 transitions", "nan"),
    ],
)
def test_every_kind_of_report(result, said, unsaid):
    html = render_report(result)
    body = html[html.index("<main>") : html.index("</main>")]
    assert said in body
    assert unsaid not in body


def test_the_longest_episodes_make_a_small_page():
    longest = balance(seconds=[600.0] * 10_000, replays={"worst": episode(600), "typical": episode(600)})
    assert len(render_report(report([longest]))) < 60_000


def test_backticks_mark_code_and_let_no_tag_through():
    html = render_report(report([CheckResult("build", "passed", 1, 1, "Runs with `a <b>` and `")]))
    assert "Runs with <code>a &lt;b&gt;</code> and `" in html


def test_undecodable_names_can_be_saved():
    assert "caf\ufffd.zip" in render_report(report(GATES, submission="caf\udce9.zip")).encode().decode()
