"""A whole class, in order: read the inputs, grade what is missing, settle, and write the results."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader import __version__
from qgrader.assignment import Assignment
from qgrader.classroom.cluster import run_on_cluster
from qgrader.classroom.inputs import Inputs, Request, open_inputs
from qgrader.classroom.jobs import Job, Runner, Task, result_of
from qgrader.classroom.memory import changes
from qgrader.classroom.publishing import ClassResult, publish_class
from qgrader.classroom.store import Kept, Record
from qgrader.classroom.workers import all_cores, run_locally
from qgrader.classroom.works import Work
from qgrader.errors import GraderError
from qgrader.grading import rescore
from qgrader.results import Report
from qgrader.text import listed, plural

Progress = Callable[[int, int], None]
Place = Path | str
# Sections of the assignment that no run of a submission depends on.
_ARITHMETIC = ("deadline", "manual", "late", "points")


def grade_class(
    submissions: Place,
    output: Place,
    assignment: Assignment | Place | None = None,
    *,
    gradebook: Place | None = None,
    column: str | None = None,
    overrides: Place | Iterable[Place] | None = None,
    groups: Place | None = None,
    starter: Place | Iterable[Place] | None = None,
    platform: str | None = None,
    regrade: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    sandbox: bool = True,
    progress: Progress | None = None,
    warn: Callable[[str], object] = lambda text: None,
) -> ClassResult:
    """Grade a folder of submissions or a platform's download into `output`, resuming what is there.

    `progress(done, total)` is called as results come in, and `warn(text)` with what staff should know before
    grading starts. Bad input raises UsageError before anything is changed.
    """
    if os.name != "posix":
        raise GraderError("A class cannot be graded on Windows itself.", "Use WSL or a Linux container.")
    request = Request(
        source=Path(submissions),
        output=Path(output),
        assignment=Path(assignment) if isinstance(assignment, str) else assignment,
        gradebook=Path(gradebook) if gradebook else None,
        column=column,
        overrides=_paths(overrides),
        starter=_paths(starter),
        groups=Path(groups) if groups else None,
        platform=platform,
        regrade=regrade,
        sandbox=sandbox,
    )
    with open_inputs(request) as inputs:
        for warning in inputs.warnings:
            warn(warning)
        graded_now = _grade(inputs, _runner(jobs, scheduler), progress or (lambda done, total: None))
        # Thousands of paths are megabytes, and the pages are about to need the room.
        inputs.files.clear()
        inputs.download.uploads.clear()
        return publish_class(inputs, graded_now)


def _paths(given: Place | Iterable[Place] | None) -> list[Path]:
    return [Path(given)] if isinstance(given, Place) else list(map(Path, given or ()))


def _runner(jobs: int | None, scheduler: str | None) -> Runner:
    if scheduler is None:
        return partial(run_locally, jobs=max(jobs or all_cores(), 1))
    return partial(run_on_cluster, address=scheduler)


def _grade(inputs: Inputs, run: Runner, progress: Progress) -> int:
    """Bring every record up to date that can be. Returns how many submissions were graded."""
    request, memory, assignment = inputs.request, inputs.memory, inputs.assignment
    now = memory.rules[memory.latest]
    changed = {
        mark: {key.partition(".")[0] for key in changes(old, now)} for mark, old in memory.rules.items()
    }
    missing: list[tuple[Work, Job]] = []
    by_other_rules, by_other_versions = [], []
    counted = [(team, team.work) for team in inputs.roll.teams if team.work]
    for team, work in counted:
        job = Job(student=work.id, assignment=assignment, options=inputs.decisions.options(team))
        record = inputs.records.get(work.id)
        sections = changed.get(record.rules, {"all"}) if record else {"all"}
        fits = sections.issubset(_ARITHMETIC)
        if record and fits and "points" in sections:
            fits = _rescore(inputs, work, record)
        # An error may not happen again.
        holds = record and fits and record.verdict.status != "error" and not request.regrade
        holds = record and holds and (record.options, record.sandbox) == (job.options, request.sandbox)
        if not holds and work.id in inputs.files:
            missing.append((work, replace(job, sandbox=request.sandbox)))
        elif record and not fits and record.rules:
            by_other_rules.append(work.id)
        elif record and record.version != __version__:
            by_other_versions.append(work.id)
    if by_other_rules:
        inputs.notices.append(
            f"These keep a result from before the assignment changed, as their work is not in this input: "
            f"{listed(by_other_rules)}. Run again with the download that has it."
        )
    if by_other_versions:
        inputs.notices.append(
            f"{plural(len(by_other_versions), 'result')} from another version of qgrade "
            f"{'was' if len(by_other_versions) == 1 else 'were'} kept. To grade by this one, add --regrade."
        )

    progress(done := len(counted) - len(missing), len(counted))
    if missing:
        hidden = (request.source.resolve(), *request.own_files())
        with closing(run([Task(job, inputs.files[work.id], hidden) for work, job in missing])) as results:
            for position, result in results:
                work, job = missing[position]
                record = Record(
                    verdict=result.verdict,
                    work=work.fingerprint,
                    rules=memory.latest,
                    total=assignment.points.total,
                    options=job.options,
                    sandbox=job.sandbox,
                    version=job.version,
                )
                inputs.records[work.id] = inputs.store.save(work, record, result)
                progress(done := done + 1, len(counted))
    return len(missing)


def _rescore(inputs: Inputs, work: Work, record: Record) -> bool:
    """False if the new points need the code to be run."""
    stored = msgspec.json.decode(inputs.store.kept(work, record).report, type=Report)
    if not (report := rescore(stored, inputs.assignment)):
        return False
    result = result_of(report)
    verdict = replace(record.verdict, score=result.verdict.score, points=result.verdict.points)
    record = replace(record, verdict=verdict, rules=inputs.memory.latest, total=report.max_score)
    inputs.records[work.id] = inputs.store.update(work, record, Kept(result.report, result.page))
    return True
