"""One submission through the checks, in order. This is also the Python API."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from qgrader.archives import Submission, digest, unpack
from qgrader.assignment import Assignment
from qgrader.checks.hygiene import check_hygiene
from qgrader.checks.outcome import Outcome
from qgrader.checks.run_options import RunOptions
from qgrader.errors import SubmissionError, as_grader_error
from qgrader.results import NOT_TESTED, CheckResult, Isolation, Report, ReportStatus
from qgrader.sandbox import scratch_folder
from qgrader.text import plural, printable

if TYPE_CHECKING:
    from qgrader.checks.attempt import Attempt

GATES = ("archive", "hygiene")


def grade_submission(
    path: Path | str,
    assignment: Assignment | None = None,
    *,
    command: str | None = None,
    waive_hygiene: bool = False,
    sandbox: bool = True,
    hidden: Iterable[Path | str] = (),
) -> Report:
    """Grade an archive or a folder. Any fault, the student's or ours, comes back in the report."""
    options = RunOptions(command, sandbox, tuple(map(Path, hidden)))
    sheet = _ScoreSheet(Path(path), assignment or Assignment())
    return sheet.fill(list(sheet.points), options, waive_hygiene)


def lint_submission(path: Path | str, assignment: Assignment | None = None) -> Report:
    """The two gates alone. Runs none of the submission's code."""
    return _ScoreSheet(Path(path), assignment or Assignment()).fill([], RunOptions())


def build_submission(
    path: Path | str, assignment: Assignment | None = None, *, sandbox: bool = True
) -> Report:
    """The gates and the build."""
    return _ScoreSheet(Path(path), assignment or Assignment()).fill(["build"], RunOptions(isolate=sandbox))


@contextmanager
def open_attempt(path: Path, assignment: Assignment, *, sandbox: bool = True) -> Iterator[Attempt]:
    """A submission to be watched rather than graded. A failed gate raises SubmissionError."""
    from qgrader.checks.attempt import Attempt

    with scratch_folder() as scratch:
        submission = unpack(path, scratch / "submission", assignment.archive)
        for finding in check_hygiene(submission, assignment).findings:
            if finding.severity == "error":
                raise SubmissionError(finding)
        with Attempt(submission, assignment, RunOptions(isolate=sandbox)) as attempt:
            yield attempt


def _work_ahead(checks: list[str], attempt: Attempt) -> None:
    """What the later checks need that takes no program. Above all, this loads numpy."""
    for module in (
        "numpy.random",
        "qgrader.checks.who_plays",
        *(f"qgrader.checks.{name}" for name in checks),
    ):
        import_module(module)
    if "model" in checks:
        _ = attempt.reference_matches


class _ScoreSheet:
    def __init__(self, path: Path, assignment: Assignment) -> None:
        self.path = path
        self.assignment = assignment
        # Each key of [points] names a module in qgrader.checks.
        self.points: dict[str, float] = {
            name: worth for name, worth in asdict(assignment.points).items() if worth
        }
        self.outcomes: dict[str, Outcome] = {}
        self.timing: dict[str, float] = {}
        self.isolation: Isolation = "none"
        self.current = GATES[0]

    def fill(self, checks: list[str], options: RunOptions, waive_hygiene: bool = False) -> Report:
        began = time.perf_counter()
        try:
            with scratch_folder() as scratch:
                submission = self._pass_gates(scratch / "submission", waive_hygiene)
                if submission and checks:
                    self._run(checks, submission, options)
        except Exception as error:
            finding = as_grader_error(error).finding
            self.outcomes[self.current] = Outcome("error", "qgrade could not do its job", [finding])
        self.timing["total"] = round(time.perf_counter() - began, 4)
        return self._report(checks)

    def _pass_gates(self, folder: Path, waive_hygiene: bool) -> Submission | None:
        try:
            with self._checking("archive"):
                submission = unpack(self.path, folder, self.assignment.archive)
        except SubmissionError as error:
            self.outcomes["archive"] = Outcome("failed", "Could not be unpacked", [error.finding])
            return None
        self.outcomes["archive"] = Outcome(
            "passed", plural(len(submission.files), "file"), submission.warnings
        )
        with self._checking("hygiene"):
            hygiene = check_hygiene(submission, self.assignment)
        # Nothing can be built without a script, so that much cannot be waived.
        if waive_hygiene and hygiene.status == "failed" and submission.build_script():
            waived = [replace(finding, severity="warning") for finding in hygiene.findings]
            hygiene = Outcome("passed", "Waived by staff", waived)
        self.outcomes["hygiene"] = hygiene
        return submission if hygiene.status == "passed" else None

    def _run(self, checks: list[str], submission: Submission, options: RunOptions) -> None:
        from qgrader.checks.attempt import Attempt

        self.current = checks[0]
        with Attempt(submission, self.assignment, options) as attempt:
            attempt.meanwhile = partial(_work_ahead, checks)
            self.isolation = attempt.sandbox.isolation
            for name in checks:
                with self._checking(name):
                    self.outcomes[name] = import_module(f"qgrader.checks.{name}").check(attempt)

    @contextmanager
    def _checking(self, name: str) -> Iterator[None]:
        self.current, began = name, time.perf_counter()
        yield
        self.timing[name] = round(time.perf_counter() - began, 4)

    def _report(self, checks: list[str]) -> Report:
        stopper = self.outcomes[self.current].status
        status: ReportStatus = "error" if stopper == "error" else "graded"
        if stopper == "failed" and self.current in GATES:
            status = "rejected"
        results = []
        for name in dict.fromkeys([*GATES, *checks, *self.points]):
            if name in (*GATES, *checks):
                missing = Outcome("skipped", f"Needs the {self.current} check to pass")
            else:
                missing = Outcome("skipped", NOT_TESTED)
            outcome, worth = self.outcomes.get(name, missing), float(self.points.get(name, 0))
            credit = 1.0 if outcome.status == "passed" else outcome.credit
            earned = round(worth * credit, 2)
            results.append(
                CheckResult(
                    name, outcome.status, earned, worth, outcome.message, outcome.metrics, outcome.findings
                )
            )
        return Report(
            submission=printable(self.path.absolute().name),
            sha256=digest(self.path),
            status=status,
            score=None if status == "error" else round(sum(result.points for result in results), 2),
            max_score=self.assignment.points.total,
            needs_review=any(
                finding.severity == "review" for result in results for finding in result.findings
            ),
            isolation=self.isolation,
            timing=self.timing,
            checks=results,
        )
