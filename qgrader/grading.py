"""One submission through the checks, in order. This is also the Python API."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from qgrader.archives import Submission, digest, unpack
from qgrader.assignment import Assignment
from qgrader.checks.hygiene import check_hygiene
from qgrader.checks.launching import Launcher, RunOptions
from qgrader.checks.outcome import Outcome
from qgrader.errors import SubmissionError, UsageError, as_grader_error
from qgrader.results import CheckResult, Finding, Report, ReportStatus
from qgrader.rubric import stand_in_credit, stand_in_wins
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
    model: str | None = None,
    pictures: bool = False,
) -> Report:
    """Grade an archive or a folder. Any fault, the student's or ours, comes back in the report.

    Raises UsageError only for a [play] section that cannot be used.
    """
    assignment = assignment or Assignment()
    if assignment.play:
        from qgrader.games.lookup import game_for

        game_for(assignment)  # A game that cannot be graded is refused before anything runs.
    options = RunOptions(command, sandbox, tuple(map(Path, hidden)), model, pictures)
    return _ScoreSheet(Path(path), assignment).fill(list(assignment.rubric), options, waive_hygiene)


def lint_submission(path: Path | str, assignment: Assignment | None = None) -> Report:
    """The two gates alone. Runs none of the submission's code."""
    return _ScoreSheet(Path(path), assignment or Assignment()).fill([], RunOptions())


def build_submission(
    path: Path | str, assignment: Assignment | None = None, *, sandbox: bool = True
) -> Report:
    """The gates and the build."""
    return _ScoreSheet(Path(path), assignment or Assignment()).fill(["build"], RunOptions(isolate=sandbox))


def rescore(report: Report, assignment: Assignment) -> Report | None:
    """The report under other points. None if a check was turned on or off, or another player would count."""
    rubric = assignment.rubric
    before = {check.id: check.max_points for check in report.checks if check.max_points}
    if list(before) != list(rubric):
        return None
    checks = []
    for check in report.checks:
        credit = check.points / (check.max_points or 1) if check.credit is None else check.credit
        gain = check.metrics.get("stand_in_gain")
        if gain and stand_in_wins(before, gain) != stand_in_wins(rubric, gain):
            return None
        if check.metrics.get("stands_in"):
            credit = stand_in_credit(rubric)
        worth = rubric.get(check.id, 0.0)
        checks.append(replace(check, points=round(worth * credit, 2), max_points=worth, credit=credit))
    score = None if report.score is None else _total(checks)
    return replace(report, checks=checks, score=score, max_score=assignment.points.total)


@contextmanager
def open_submission(path: Path, assignment: Assignment, *, sandbox: bool = True) -> Iterator[Launcher]:
    """A submission to be watched rather than graded. A failed gate raises SubmissionError."""
    with scratch_folder() as scratch:
        submission = _unpack(path, scratch, assignment)
        for finding in check_hygiene(submission, assignment).findings:
            if finding.severity == "error":
                raise SubmissionError(finding)
        with Launcher(submission, assignment, RunOptions(isolate=sandbox)) as launcher:
            yield launcher


def _unpack(path: Path, scratch: Path, assignment: Assignment) -> Submission:
    return unpack(path, scratch / "submission", assignment.archive, bare_model=not assignment.runs_code)


def _total(checks: list[CheckResult]) -> float:
    return round(sum(check.points for check in checks), 2)


def _with_public_words(
    outcome: Outcome, check: "Callable[[Attempt], Outcome]", attempt: "Attempt"
) -> Outcome:
    """Where a failure's output had to be withheld, quote the same failure on the games that students have."""
    if not any(finding.withheld for finding in outcome.findings):
        return outcome
    with attempt.again(replace(attempt.assignment, seed=0)) as public:
        quotable = check(public).findings

    def quoted(secret: Finding) -> Finding:
        same = (one for one in quotable if (one.code, one.place) == (secret.code, secret.place))
        return replace(next(same, secret), severity=secret.severity) if secret.withheld else secret

    return replace(outcome, findings=list(map(quoted, outcome.findings)))


class _ScoreSheet:
    def __init__(self, path: Path, assignment: Assignment) -> None:
        self.path = path
        self.assignment = assignment
        self.outcomes: dict[str, Outcome] = {}
        self.timing: dict[str, float] = {}
        self.launcher: Launcher | None = None
        self.current = GATES[0]

    def fill(self, checks: list[str], options: RunOptions, waive_hygiene: bool = False) -> Report:
        began = time.perf_counter()
        try:
            with scratch_folder() as scratch:
                submission = self._pass_gates(scratch, waive_hygiene)
                if submission and checks:
                    with Launcher(submission, self.assignment, options) as self.launcher:
                        self._run(checks, self.launcher)
        except UsageError:
            raise
        except Exception as error:
            finding = as_grader_error(error).finding
            self.outcomes[self.current] = Outcome("error", "qgrade could not do its job", [finding])
        self.timing["total"] = round(time.perf_counter() - began, 4)
        return self._report(checks)

    def _pass_gates(self, scratch: Path, waive_hygiene: bool) -> Submission | None:
        try:
            with self._checking("archive"):
                submission = _unpack(self.path, scratch, self.assignment)
        except SubmissionError as error:
            self.outcomes["archive"] = Outcome("failed", "Could not be unpacked", [error.finding])
            return None
        self.outcomes["archive"] = Outcome(
            "passed", plural(len(submission.files), "file"), submission.warnings
        )
        with self._checking("hygiene"):
            hygiene = check_hygiene(submission, self.assignment)
        # Nothing can be built without a script, so that much cannot be waived.
        can_be_graded = submission.build_script() or not self.assignment.runs_code
        if waive_hygiene and hygiene.status == "failed" and can_be_graded:
            waived = [replace(finding, severity="warning") for finding in hygiene.findings]
            hygiene = Outcome("passed", "Waived by staff", waived, {"waived": True})
        self.outcomes["hygiene"] = hygiene
        return submission if hygiene.status == "passed" else None

    def _run(self, checks: list[str], launcher: Launcher) -> None:
        with self._checking(checks[0]):
            if checks != ["build"]:
                launcher.start_early()
            # numpy loads here, while the program starts.
            from qgrader.checks.attempt import Attempt
            from qgrader.checks.table import FUNCTIONS

        attempt = Attempt(launcher)
        for name in checks:
            with self._checking(name):
                self.outcomes[name] = _with_public_words(FUNCTIONS[name](attempt), FUNCTIONS[name], attempt)
        self._doubt_the_command(checks, attempt)

    def _doubt_the_command(self, checks: list[str], attempt: "Attempt") -> None:
        """A run command that we had to guess may be why points were lost."""
        lost = any(self.outcomes[name].status != "passed" for name in checks if name != "build")
        if lost and attempt.submission.build_script() and not attempt.start_failure:
            first = self.outcomes[checks[0]]
            doubts = attempt.build.doubt(attempt.command)
            self.outcomes[checks[0]] = replace(first, findings=[*first.findings, *doubts])

    @contextmanager
    def _checking(self, name: str) -> Iterator[None]:
        self.current, began = name, time.perf_counter()
        yield
        self.timing[name] = round(self.timing.get(name, 0) + time.perf_counter() - began, 4)

    def _report(self, checks: list[str]) -> Report:
        stopper = self.outcomes[self.current].status
        status: ReportStatus = "error" if stopper == "error" else "graded"
        if stopper == "failed" and self.current in GATES:
            status = "rejected"
        results, rubric = [], self.assignment.rubric
        for name in dict.fromkeys([*GATES, *checks, *rubric]):
            tested, worth = name in (*GATES, *checks), rubric.get(name, 0.0)
            why = f"Needs the {self.current} check to pass" if tested else "Not tested: needs `qgrade check`"
            outcome = self.outcomes.get(name, Outcome("skipped", why))
            credit = 1.0 if outcome.status == "passed" else float(outcome.credit)
            told = outcome.message, outcome.metrics, outcome.findings
            results.append(
                CheckResult(name, outcome.status, round(worth * credit, 2), worth, *told, credit, tested)
            )
        return Report(
            submission=printable(self.path.absolute().name),
            sha256=digest(self.path),
            status=status,
            score=None if status == "error" else _total(results),
            max_score=self.assignment.points.total,
            needs_review=any(
                finding.severity == "review" for result in results for finding in result.findings
            ),
            isolation=self.launcher.isolation if self.launcher else "none",
            timing=self.timing,
            checks=results,
        )
