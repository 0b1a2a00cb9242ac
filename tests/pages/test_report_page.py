import io
import math
import re

import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from qgrader.reports.html import render_report
from qgrader.reports.templating import SHARED_TEMPLATES
from qgrader.results import CheckResult, Finding
from tests.pages.samples import GATES, HOSTILE, balance, chain, episode, full_report, play, report
from tests.support import EXAMPLES, qgrade


@pytest.fixture
def show(visit):
    return lambda result, **options: visit({"report.html": render_report(result)}, **options)


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_page_gives_the_score_and_puts_errors_first(show):
    page = show(full_report())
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
    for mark, seconds in [(".mean circle", 4.2), (".mean .exact", 4.75), (".interval", 4.2)]:
        assert (centre(page.locator(mark))[0] - axis["x"]) / axis["width"] * 10 == pytest.approx(
            seconds, abs=0.03
        )
    above_exact = [
        centre(figure.locator(".exact"))[1] - centre(figure.locator("circle"))[1]
        for figure in page.locator(".q-value").all()
    ]
    assert [abs(pixels) < 1 for pixels in above_exact] == [True] * 3 + [False] * 3
    assert all(pixels < -5 for pixels in above_exact[3:])


def test_the_learners_drawings_put_each_value_in_its_place(show):
    page = show(full_report())

    def above_the_diagonal(figure):
        line = page.locator(f"{figure} .exact").bounding_box()
        dots = map(centre, page.locator(f"{figure} circle").all())
        heights = [line["y"] + line["height"] * (1 - (x - line["x"]) / line["width"]) - y for x, y in dots]
        return [0 if abs(pixels) < 2 else math.copysign(1, pixels) for pixels in heights]

    assert above_the_diagonal(".cloud") == [0, 1, -1]
    assert above_the_diagonal(".rates") == [0, 1, 0, 1]
    right = centre(page.locator(".kept .exact"))[1]
    bars = page.locator(".kept .bar").all()
    assert [bar.get_attribute("class") for bar in bars] == ["bar passed"] * 3 + ["bar failed"] * 5
    new, old = bars[0].bounding_box(), bars[5].bounding_box()
    assert new["y"] == pytest.approx(right, abs=2)
    assert (old["y"], old["height"]) == pytest.approx((new["y"] + new["height"], new["height"]), abs=2)

    assert page.inner_text(".chains tbody tr").split()[-6:] == ["1.5", "50%", "33%", "5", "of", "10"]
    ticks = page.locator(".q-value").first.locator("svg[y='100%'] text").all_text_contents()
    assert ticks == ["0", "100", "500", "1600"]


def test_a_replay_plays_slowly_steps_by_keyboard_and_shows_the_push_and_the_limit(show):
    result = report([balance(replays={"worst": episode(0.12)})])
    page = show(result, viewport={"width": 900, "height": 1400}, reduced_motion="no-preference")
    expect(page.locator(".replay.started .play")).to_have_text("Play")
    cart = page.locator(".moving .cart")
    assert cart.get_attribute("transform") == page.locator(".still .cart").last.get_attribute("transform")
    assert "The pole fell after 0.12" in page.inner_text(".replay figcaption")
    limits = [line.get_attribute("transform") for line in page.locator(".moving .limit").all()]
    assert limits == ["rotate(-12.0)", "rotate(12.0)"]

    def push():
        side = centre(page.locator(".moving .push"))[0] > centre(page.locator(".moving rect"))[0]
        return page.inner_text(".now"), "right" if side else "left"

    page.get_by_label("Step back").press("Enter")
    assert push() == ("0.10 s, 4.4° right, push left", "left")
    page.locator(".replay input").press("Home")
    assert push() == ("0.00 s, 0.0°, push right", "right")

    # By a clock of the test's own, a tenth of the speed takes 200 ms a step.
    page.select_option(".replay select", "0.1")
    page.evaluate("() => { window.time = 0; performance.now = () => window.time }")
    page.locator(".play").press("Space")
    page.evaluate("window.time = 650")
    expect(page.locator(".now")).to_contain_text("0.06 s")


def test_another_games_returns_endings_and_pictures(show):
    page = show(report([play()]))
    assert page.locator(".spread .bar title").all_text_contents() == [
        f"1 episode from {low} to {high}"
        for low, high in [("−200", "−150"), ("−150", "−100"), (100, 150), (200, 250), (250, 300)]
    ]
    assert page.locator(".spread .bar.failed").count() == 3
    assert page.inner_text(".endings table").split() == ["Reached", "the", "goal", "3", "Crashed", "2"]
    assert "Reached the goal after 300 steps" in page.locator(".replay").last.inner_text()
    for step, colour in [(81, (0, 0, 255)), (40, (0, 255, 0))]:
        assert page.inner_text(".now") == f"step {step} of 81"
        picture = Image.open(io.BytesIO(page.locator(".film").screenshot())).convert("RGB")
        assert picture.getpixel((picture.width // 2, picture.height // 2)) == colour
        page.get_by_label("Step back").press("Enter")


def test_a_report_from_0_1_0_is_drawn_and_plays(show):
    old, chains = balance(), chain()
    del old.metrics["fallen_radians"], old.metrics["action_counts"]
    for replay in old.metrics["replays"].values():
        del replay["force"], replay["ending"]
    for run in chains.metrics["chains"]:
        del run["weight"]
    page = show(report([old, chains], qgrade_version="0.1.0"))
    page.get_by_label("Step back").first.press("Enter")
    assert page.inner_text(".now").startswith("1.18 s") and "push" not in page.inner_text(".replay")
    assert page.locator(".q-value").count() == 6


def test_print_shows_a_still_in_light_colours(show):
    page = show(full_report(), color_scheme="dark")
    page.locator(".replay input").first.fill("3")
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(media="print")
    assert dark != page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.locator(".still:visible").count() == 2
    assert page.locator(".moving:visible, .controls:visible").count() == 0


def test_nothing_moves_unasked(show):
    page = show(report([balance()]), viewport={"width": 900, "height": 1400}, reduced_motion="reduce")
    page.screenshot()  # by now a frame has been drawn
    assert page.locator(".still:visible").count() == 2


def test_without_its_script_a_replay_is_a_still(visit):
    page = visit({"report.html": render_report(report([balance()])).partition("<script>")[0]})
    assert page.locator(".still:visible").count() == 2
    assert page.locator(".player:visible").count() == 0


def test_students_text_stays_text_and_fits_a_phone(show):
    text = HOSTILE + "W" * 300
    page = show(full_report(text + "\x1b[31m"), viewport={"width": 320, "height": 600})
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
        (report([balance(player="model"), SKIPPED[1]]), "Your saved model played", 'id="chain"'),
        (report([balance(game="course", track_half_width=1.0)]), "<code>course</code>", "cartpole"),
        (report([balance(seconds=[0.0], replays={"worst": episode(0)})]), "The worst episode", "A typical"),
        (
            report([play(returns=[-13] * 5, target=-14, floor=-9e3, replays={})]),
            "5 episodes from",
            "no credit",
        ),
        (report([play(returns=[0], target=0, floor=0)]), "1 episode from 0", "nan"),
        (report([play()], isolation="none"), "How it played", "isolation"),
        (report([CheckResult("hygiene", "passed", 0, 0, "", {"waived": True})]), ">waived<", ">passed<"),
        (report([chain([1e308, -1e308, 0, 0, 0, 0])]), "1.0e+308", "nan"),
        (report([chain(counts=[0])]), "transitions", "nan"),
    ],
)
def test_every_kind_of_report(result, said, unsaid):
    html = render_report(result)
    body = html[html.index("<main>") : html.index("</main>")]
    assert said in body
    assert unsaid not in body


def test_the_longest_episodes_make_a_small_page():
    longest = balance(seconds=[600.0] * 10_000, replays={"worst": episode(600), "typical": episode(600)})
    html = render_report(report([longest]))
    assert len(html) < 60_000 and "This is the last 20&nbsp;s" in html


def test_backticks_mark_code_and_let_no_tag_through():
    html = render_report(report([CheckResult("build", "passed", 1, 1, "Runs with `a <b>` and `")]))
    assert "Runs with <code>a &lt;b&gt;</code> and `" in html


def test_undecodable_names_can_be_saved():
    assert "caf\ufffd.zip" in render_report(report(GATES, submission="caf\udce9.zip")).encode().decode()


def test_the_colours_have_the_contrast_of_wcag_aa():
    def contrast(*colours):
        linear = [
            [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in one] for one in colours
        ]
        dark, light = sorted(0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05 for r, g, b in linear)
        return light / dark

    light, dark = re.findall(r"--page: #\w+; --card[^}]+", (SHARED_TEMPLATES / "base.css").read_text())
    for scheme in (light, dark):
        named = re.findall(r"--(\w+): (#\w+)", scheme)
        colours = {name: [part / 255 for part in ImageColor.getrgb(value)] for name, value in named}
        for ground in map(colours.get, ["page", "card", "well"]):
            assert contrast(colours["edge"], ground) >= 3
            for ink in map(colours.get, ["ink", "soft", "data", "good", "bad", "warn", "review"]):
                of_a_tag = [0.9 * below + 0.1 * own for below, own in zip(ground, ink, strict=True)]
                assert contrast(ink, ground) > contrast(ink, of_a_tag) >= 4.5
