import json

from qgrader.reports.gradescope import render_results
from qgrader.results import CheckResult, Finding, Report


def results(status, score, *checks, needs_review=False):
    report = Report(
        submission="submission",
        sha256="",
        status=status,
        score=score,
        max_score=100,
        needs_review=needs_review,
        isolation="full",
        checks=list(checks),
    )
    return json.loads(render_results(report))


BUILD = CheckResult("build", "passed", 10, 10, "Built")


def test_a_finding_keeps_its_place_output_and_hint_as_plain_text():
    finding = Finding("crashed", "review", "It crashed.", "Mend it.", "main.py", 3, "\x1b[31m<b>oops</b>")
    written = results(
        "graded", 12.5, BUILD, CheckResult("start", "failed", 2.5, 10, "No", {}, [finding]), needs_review=True
    )
    assert written["score"] == sum(test["score"] for test in written["tests"]) == 12.5
    assert [test["status"] for test in written["tests"]] == ["passed", "failed"]
    assert (
        written["tests"][1]["output"]
        == "No\n\nreview: crashed (main.py:3)\nIt crashed.\n  | <b>oops</b>\n→ Mend it."
    )
    assert {part["output_format"] for part in (written, *written["tests"])} == {"text"}
    assert "review" in written["output"] and written["extra_data"]["needs_review"]


def test_a_rejection_is_a_real_zero():
    written = results("rejected", 0, CheckResult("hygiene", "failed", 0, 0, "Forbidden files"))
    assert written["score"] == 0 and "rejected" in written["output"]


def test_the_graders_fault_has_nothing_that_could_be_added_up_to_a_score():
    fault = Finding("grader-error", "error", "javac is missing.", "Install a JDK.")
    written = results("error", None, BUILD, CheckResult("start", "error", 0, 10, "No", {}, [fault]))
    assert not {"score", "tests"} & written.keys()
    assert "not a zero" in written["output"] and "javac is missing." in written["output"]
