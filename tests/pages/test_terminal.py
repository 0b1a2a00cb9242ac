import pytest

from qgrader.reports.terminal import print_report
from qgrader.results import CheckResult, Finding
from tests.pages.samples import GATES, play, report


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    return lambda result: print_report(result) or capsys.readouterr().out


def test_a_command_stays_on_one_line_and_a_hint_hangs_from_its_arrow(printed):
    hint = "To see it by hand, first of all send `agent 1 2 0.5 1000`, and then train it."
    failed = CheckResult(
        "replay", "failed", 0, 10, "", {}, [Finding("replay-unbounded", "error", "No.", hint)]
    )
    assert (
        "      → To see it by hand, first of all send\n        `agent 1 2 0.5 1000`, and then train it.\n"
    ) in printed(report([failed]))


def test_checks_that_never_ran_are_told_of_once(printed):
    untested = [CheckResult(id, "skipped", 0, 5, "Later", tested=False) for id in ("build", "chain")]
    text = printed(report([*GATES, *untested]))
    assert "Later" not in text and "Not tested: build, chain." in text
    skipped = CheckResult("build", "skipped", 0, 5, "Needs more")
    assert "Needs more" not in printed(report([*GATES, skipped], "rejected"))
    assert "Needs more" in printed(report([*GATES, skipped]))


def test_a_missing_sandbox_is_told_of_only_where_code_runs(printed):
    built = CheckResult("build", "passed", 5, 5, "Built")
    assert "no sandbox" in printed(report([built, play()], isolation="none"))
    assert "no sandbox" not in printed(report([play()], isolation="none"))


def test_of_several_failures_the_first_is_where_to_start(printed):
    failed = [CheckResult(id, "failed", 0, 5, "No") for id in ("model", "chain")]
    assert printed(report([*GATES, *failed])).endswith("Failed: model, chain. Start with `model`.\n")
    assert "Start with" not in printed(report([*GATES, failed[0]]))
