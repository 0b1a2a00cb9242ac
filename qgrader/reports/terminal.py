"""The report for a terminal: a line a check, and under each failure its cause, place and next step."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator

# typer's own styling is already loaded, and drops colours when the output is not a terminal.
from typer import echo, style

from qgrader.results import CheckResult, Finding, Report
from qgrader.rubric import CHECKS
from qgrader.text import printable

_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "skipped": ("-", None), "error": ("!", "magenta")}
_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "review": "cyan"}
_ISOLATION_NOTES = {
    "reduced": "Isolation was reduced: this kernel has no Landlock.",
    "none": "The submission ran with no sandbox.",
}
_INDENT = " " * 6


def print_report(report: Report) -> None:
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 50), 110)
    lines = [style(printable(report.submission), bold=True), ""]
    for check in report.checks:
        # The last line says once why these did not run.
        if not check.tested or (check.status == "skipped" and report.status != "graded"):
            continue
        lines.append(_check_line(check, width))
        for finding in check.findings:
            lines += _finding_lines(finding, width)
    lines += [""] * bool(lines[-1]) + [*_verdict(report)]
    encoding = sys.stdout.encoding or "utf-8"
    echo("\n".join(lines).encode(encoding, errors="replace").decode(encoding))


def ran_code(report: Report) -> bool:
    """Where a course grades the saved model alone, there is nothing to isolate."""
    running = {check.id for check in CHECKS if check.runs_code}
    needed = any(check.tested and check.id in running for check in report.checks)
    return report.status == "graded" and (needed or report.isolation != "none")


def _check_line(check: CheckResult, width: int) -> str:
    mark, colour = ("~", "yellow") if check.metrics.get("waived") else _MARKS[check.status]
    earned = "-" if check.status in ("skipped", "error") else f"{check.points:g}"
    points = f"{earned}/{check.max_points:g}" if check.max_points else ""
    head = f"{check.id:<8} {points:>8}  "
    margin = len(head) + 4
    message = ("\n" + " " * margin).join(_wrap(check.message, width - margin))
    return f"  {style(mark, fg=colour, bold=True)} " + style(
        head + message, dim=check.status == "skipped" or None
    )


def _wrap(text: str, width: int) -> Iterator[str]:
    """A `command` that fits a line stays on one, so that it can be copied."""

    def joined(span: re.Match[str]) -> str:
        return span[0].replace(" ", "\0") if len(span[0]) < width else span[0]

    for paragraph in printable(text).splitlines():
        for line in textwrap.wrap(re.sub("`[^`]+`", joined, paragraph), width, break_on_hyphens=False):
            yield line.replace("\0", " ")


def _finding_lines(finding: Finding, width: int) -> Iterator[str]:
    room = width - len(_INDENT)
    label = finding.code if finding.severity == "error" else f"{finding.severity}: {finding.code}"
    place = "  " + printable(finding.place).replace("\n", " ") if finding.place else ""
    yield _INDENT + style(label, fg=_SEVERITY_COLOURS[finding.severity], bold=True) + place
    yield from (_INDENT + line for line in _wrap(finding.message, room))
    for line in printable(finding.output or "").splitlines():
        yield _INDENT + style("│ ", dim=True) + line
    for number, line in enumerate(_wrap(finding.hint, room - 2)):
        yield _INDENT + ("  " if number else "→ ") + line
    yield ""


def _verdict(report: Report) -> Iterator[str]:
    if report.score is None:
        yield (
            style("No score.", fg="magenta", bold=True) + " This is the grader's fault, not the submission's."
        )
        return
    if report.status == "rejected":
        yield style(f"Rejected: 0 of {report.max_score:g}.", fg="red", bold=True) + " Nothing was run."
        return
    if report.untested:
        verdict = style("Problems found.", fg="red", bold=True) if report.failed else "No errors so far."
        yield f"{verdict} `qgrade check` gives the score."
        yield f"Not tested: {', '.join(report.untested)}."
        return
    colour = "yellow" if report.failed else "green"
    yield style(f"Score: {report.score:g} of {report.max_score:g}", fg=colour, bold=True)
    # By now the first failure has scrolled away, and the later ones often follow from it.
    if len(failed := [check.id for check in report.checks if check.status == "failed"]) > 1:
        yield f"Failed: {', '.join(failed)}. Start with `{failed[0]}`."
    if report.needs_review:
        yield "Staff should look at the notes marked `review` before this score is final."
    if ran_code(report) and (note := _ISOLATION_NOTES.get(report.isolation)):
        yield note
