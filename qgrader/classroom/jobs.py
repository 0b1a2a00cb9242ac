"""One student's work on a worker: grade, render the page, and take the similarity profile."""

from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from qgrader import __version__
from qgrader.archives import unpack
from qgrader.assignment import Assignment
from qgrader.classroom.profiles import make_profile
from qgrader.classroom.staging import stage
from qgrader.errors import GraderError, SubmissionError, as_grader_error
from qgrader.grading import GATES, grade_submission
from qgrader.reports.html import render_report
from qgrader.results import CheckResult, Finding, Report
from qgrader.sandbox import scratch_folder
from qgrader.text import printable


class Job(msgspec.Struct, frozen=True, kw_only=True):
    student: str  # as the page names them
    assignment: Assignment
    command: str | None = None
    waive_hygiene: bool = False
    sandbox: bool = True
    version: str = __version__


class Verdict(msgspec.Struct, frozen=True):
    """What the class's tables need of a report."""

    status: Literal["graded", "rejected", "error"]
    score: float | None
    needs_review: bool
    points: dict[str, float]
    codes: list[str]
    reasons: list[str]


class Result(msgspec.Struct, frozen=True):
    verdict: Verdict
    report: bytes
    page: bytes
    profile: bytes  # empty if there is nothing to compare


class Task(NamedTuple):
    job: Job
    files: dict[str, Path]
    # The class's own files on this machine. No part of the job, since moving them regrades nobody.
    hidden: tuple[Path, ...] = ()


# Each task's position and result, as it finishes.
Results = Generator[tuple[int, Result], None, None]
Runner = Callable[[Sequence[Task]], Results]


def run_job(job: Job, files: dict[str, Path], hidden: tuple[Path, ...] = ()) -> Result:
    try:
        with scratch_folder() as scratch:
            source, doubt = stage(files, scratch, job.assignment.archive)
            report = grade_submission(
                source,
                job.assignment,
                command=job.command,
                waive_hygiene=job.waive_hygiene,
                sandbox=job.sandbox,
                hidden=hidden,
            )
            profile, remark = _profile(source, scratch / "profile", job.assignment)
            return _result(job, report, profile, doubt, None if report.status == "error" else remark)
    except Exception as error:
        return failed_job(job, as_grader_error(error))


def failed_job(job: Job, fault: GraderError) -> Result:
    report = Report(
        submission=job.student,
        sha256="",
        status="error",
        score=None,
        max_score=job.assignment.points.total,
        needs_review=False,
        isolation="none",
        checks=[
            CheckResult(GATES[0], "error", 0, 0, "qgrade could not do its job", findings=[fault.finding])
        ],
    )
    return _result(job, report, b"", None, None)


def lost_job(job: Job) -> Result:
    fault = GraderError(
        "The worker died or hung each time that it graded this submission.",
        "The machine may be short of memory: run again with fewer jobs at a time.",
    )
    return failed_job(job, fault)


def _profile(source: Path, folder: Path, assignment: Assignment) -> tuple[bytes, str | None]:
    """A failure here is worth a remark to staff, but must not cost the student a grade."""
    try:
        return msgspec.msgpack.encode(make_profile(unpack(source, folder, assignment.archive))), None
    except SubmissionError:
        return b"", None
    except Exception as error:
        return b"", printable(f"Not compared with the class: {as_grader_error(error).message}")


def _result(job: Job, report: Report, profile: bytes, doubt: str | None, remark: str | None) -> Result:
    serious = [finding for finding in report.findings if finding.severity != "warning"]
    reasons = [f"{finding.code}: {finding.message}" for finding in serious if _is_for_staff(finding, report)]
    scored = [check for check in report.checks if check.max_points and report.score is not None]
    verdict = Verdict(
        report.status,
        report.score,
        # With full marks, nothing that was left out could have helped.
        report.needs_review or bool(doubt and report.score != report.max_score),
        {check.id: check.points for check in scored},
        list(dict.fromkeys(finding.code for finding in serious)),
        list(dict.fromkeys(filter(None, [*reasons, doubt, remark]))),
    )
    page = render_report(report, job.student).encode()
    return Result(verdict, msgspec.json.encode(report) + b"\n", page, profile)


def _is_for_staff(finding: Finding, report: Report) -> bool:
    return finding.severity == "review" or finding.code == "grader-error" or report.status == "rejected"
