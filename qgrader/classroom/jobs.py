"""One student's work on a worker: grade, try the choices that staff have, and render the page."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from qgrader import __version__
from qgrader.activations import Activation
from qgrader.archives import Submission
from qgrader.assignment import Assignment
from qgrader.classroom.profiles import make_profile
from qgrader.classroom.staging import copies_for_staff, stage, unpack_layers
from qgrader.errors import GraderError, as_grader_error
from qgrader.games.lookup import game_for
from qgrader.grading import GATES, grade_submission
from qgrader.models import find_models
from qgrader.players.saved_model import fits, shape_of
from qgrader.reports.html import render_report
from qgrader.results import CheckResult, Finding, Report
from qgrader.sandbox import scratch_folder
from qgrader.text import printable

_MAX_MODELS_TRIED = 6
_MAX_FINDINGS = 10
_TRIAL_SECONDS = 60


class Options(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The decisions that change how a submission is graded."""

    command: str | None = None
    activation: Activation | None = None
    model: str | None = None
    waive_hygiene: bool = False


class Job(msgspec.Struct, frozen=True, kw_only=True):
    student: str
    assignment: Assignment
    options: Options = Options()
    sandbox: bool = True
    version: str = __version__


class Trial(msgspec.Struct, frozen=True):
    """What a decision would earn. With no cells it is a `score`; with no credits it was not tried."""

    label: str
    cells: dict[str, str]
    credits: dict[str, float]


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """What the class's tables need of a report."""

    status: Literal["graded", "rejected", "error"]
    score: float | None
    needs_review: bool
    points: dict[str, float]
    codes: list[str]
    reasons: list[str]
    findings: list[Finding] = []
    waived: bool = False
    trials: list[Trial] = []
    files: list[str] = []  # of which there are copies


class Result(msgspec.Struct, frozen=True):
    verdict: Verdict
    report: bytes
    page: bytes
    profile: bytes  # empty if there is nothing to compare
    copies: dict[str, bytes] = {}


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
            source, doubt = stage(files, scratch, job.assignment)
            grade = partial(_grade, source, job, hidden)
            report = grade(job.options, pictures=True)
            result = result_of(report, doubt)
            if report.status == "error":
                return result
            try:
                layers = unpack_layers(source, scratch, job.assignment)
                return _with_extras(result, report, job, files, layers, grade)
            except Exception as error:  # worth a remark to staff, but it must not cost the student a grade
                remark = printable(f"Not compared with the class: {as_grader_error(error).message}")
                return replace(
                    result, verdict=replace(result.verdict, reasons=[*result.verdict.reasons, remark])
                )
    except Exception as error:
        return failed_job(job, as_grader_error(error))


def copy_work(job: Job, files: dict[str, Path]) -> dict[str, bytes]:
    """The copies alone, for a result that was stored without them. Nothing is run."""
    with scratch_folder() as scratch:
        source, _ = stage(files, scratch, job.assignment)
        return copies_for_staff(files, unpack_layers(source, scratch, job.assignment), ())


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
    return result_of(report)


def lost_job(job: Job) -> Result:
    fault = GraderError(
        "The worker died or hung each time that it graded this submission.",
        "The machine may be short of memory: run again with fewer jobs at a time.",
    )
    return failed_job(job, fault)


def result_of(report: Report, doubt: str | None = None) -> Result:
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
        list(dict.fromkeys(filter(None, [*reasons, doubt]))),
        serious[:_MAX_FINDINGS] if reasons or doubt else [],
        any(check.metrics.get("waived") for check in report.checks),
    )
    return Result(verdict, msgspec.json.encode(report) + b"\n", render_report(report).encode(), b"")


def _grade(
    source: Path, job: Job, hidden: tuple[Path, ...], options: Options, pictures: bool = False
) -> Report:
    assignment = job.assignment
    if options.activation:
        assignment = replace(assignment, model=replace(assignment.model, activation=options.activation))
    return grade_submission(
        source,
        assignment,
        command=options.command,
        waive_hygiene=options.waive_hygiene,
        model=options.model,
        sandbox=job.sandbox,
        hidden=hidden,
        pictures=pictures,
    )


def _with_extras(
    result: Result,
    report: Report,
    job: Job,
    files: dict[str, Path],
    layers: list[Submission],
    grade: Callable[[Options], Report],
) -> Result:
    unpacked = layers[-1] if layers else None
    copies = copies_for_staff(files, layers, {finding.path for finding in report.findings if finding.path})
    trials = list(_trials(report, {}, job, unpacked, grade, time.monotonic())) if unpacked else []
    return replace(
        result,
        verdict=replace(
            result.verdict, trials=trials or list(_benefits_of_doubt(report)), files=list(copies)
        ),
        profile=msgspec.msgpack.encode(make_profile(unpacked)) if unpacked else b"",
        copies=copies,
    )


def _trials(
    report: Report,
    chosen: dict[str, Any],
    job: Job,
    unpacked: Submission,
    grade: Callable[[Options], Report],
    began: float,
) -> Iterator[Trial]:
    """Grade under each answer to what the report asks. An answer may raise the next question."""
    column, answers = _question(report, job, unpacked)
    for answer in answers if column not in chosen else ():
        decided = chosen | {column: answer}
        cells = {name: "yes" if value is True else str(value) for name, value in decided.items()}
        label = ", ".join(
            "Waive the archive rules" if name == "waive_hygiene" else f"The {name} is {printable(text)}"
            for name, text in cells.items()
        ).replace(", The", ", the")
        if time.monotonic() > began + _TRIAL_SECONDS:
            yield Trial(label, cells, {})
            continue
        tried = grade(replace(job.options, **decided))
        if further := list(_trials(tried, decided, job, unpacked, grade, began)):
            yield from further
        elif tried.status == "graded":
            yield Trial(label, cells, _credits(tried))


def _question(report: Report, job: Job, unpacked: Submission) -> tuple[str, list[Any]]:
    codes = {finding.code for finding in report.findings}
    if report.status == "rejected":
        # What was refused is never run unasked outside the sandbox.
        return "waive_hygiene", [True] if job.sandbox else []
    if "ambiguous-model" in codes:
        shape = shape_of(game_for(job.assignment))
        models = find_models(unpacked.root, unpacked.files, shape)
        return "model", [model.name for model in models if shape and fits(model.network, shape)][
            :_MAX_MODELS_TRIED
        ]
    usual = [Activation.relu, Activation.tanh, Activation.sigmoid]
    return "activation", usual if "unknown-activation" in codes else []


def _benefits_of_doubt(report: Report) -> Iterator[Trial]:
    for check in report.checks:
        if check.points < check.max_points and any(one.severity == "review" for one in check.findings):
            yield Trial(f"Give full points for {check.id}", {}, _credits(report) | {check.id: 1.0})


def _credits(report: Report) -> dict[str, float]:
    return {check.id: check.credit or 0 for check in report.checks if check.max_points}


def _is_for_staff(finding: Finding, report: Report) -> bool:
    return finding.severity == "review" or finding.code == "grader-error" or report.status == "rejected"
