"""The report as Gradescope's results.json."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from qgrader.results import CheckResult, Finding, Report
from qgrader.text import printable

_NO_SCORE = (
    "NOT GRADED. {} This is not a zero, and it is not a verdict on your work. "
    "Tell the course staff, who can run the autograder again."
)
_REVIEW = "Staff should look at the notes marked `review` before this score is final."


class Remark(NamedTuple):
    """What is said beside the report, such as lateness."""

    text: str
    points: float = 0
    review: bool = False


def render_results(report: Report, remarks: Sequence[Remark] = ()) -> bytes:
    if report.score is None:
        faults = (_finding_text(finding) for finding in report.findings if finding.code == "grader-error")
        return render_no_score("The grader could not do its job.", *faults)
    score = round(report.score + sum(remark.points for remark in remarks), 2)
    needs_review = report.needs_review or any(remark.review for remark in remarks)
    summary = f"Score: {score:g} of {report.max_score:g}."
    if report.status == "rejected":
        summary += " The submission was rejected, and nothing was run."
    lines = [summary, *("review: " * remark.review + remark.text for remark in remarks)]
    return _encode(
        "\n".join([*lines, _REVIEW] if needs_review else lines),
        # The platform takes this score, and not the sum of the tests.
        score=score,
        tests=[_test(check) for check in report.checks],
        extra_data={
            "qgrade_version": report.qgrade_version,
            "status": report.status,
            "needs_review": needs_review,
            "isolation": report.isolation,
            "codes": [finding.code for finding in report.findings],
        },
    )


def render_no_score(cause: str, *details: str) -> bytes:
    """It has no tests either, since the platform would add their scores up to a grade."""
    text = "\n\n".join([_NO_SCORE.format(cause), *details])
    return _encode(text, extra_data={"status": "error", "needs_review": True})


def _encode(output: str, **fields: Any) -> bytes:
    # Any other format would have the platform render students' text as HTML.
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    results = {"output": printable(output), **formats, "stdout_visibility": "hidden", **fields}
    return msgspec.json.format(msgspec.json.encode(results))


def _test(check: CheckResult) -> dict[str, Any]:
    return {
        "name": check.id,
        "score": check.points,
        "max_score": check.max_points,
        "status": "passed" if check.status == "passed" else "failed",
        "output": printable("\n\n".join([check.message, *map(_finding_text, check.findings)])),
        "output_format": "text",
        "visibility": "visible",
    }


def _finding_text(finding: Finding) -> str:
    heading = f"{finding.severity}: {finding.code}" + (f" ({finding.place})" if finding.place else "")
    quoted = [f"  | {line}" for line in (finding.output or "").splitlines()]
    return "\n".join([heading, finding.message, *quoted, f"→ {finding.hint}"])
