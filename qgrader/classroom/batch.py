"""A whole class, in order: read the inputs, grade what is missing, settle, and write the results."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader.activations import Activation
from qgrader.assignment import Assignment, ModelRules, load_assignment
from qgrader.classroom.download import check_output_place, open_download
from qgrader.classroom.inputs import Inputs, read_inputs
from qgrader.classroom.jobs import Job, Runner, Task
from qgrader.classroom.output import open_output
from qgrader.classroom.overrides import Override
from qgrader.classroom.profiles import Profile
from qgrader.classroom.publishing import publish_class
from qgrader.classroom.rows import Row
from qgrader.classroom.settling import final_rows, graded_row, pin_overrides
from qgrader.classroom.similarity import Group, find_similar
from qgrader.classroom.store import ResultStore
from qgrader.classroom.students import Student
from qgrader.classroom.workers import all_cores, run_locally
from qgrader.errors import GraderError, UsageError

Progress = Callable[[int, int], None]


class ClassResult(msgspec.Struct, kw_only=True):
    format: int = 1
    platform: str
    students: list[Row]
    graded_now: int  # the rest were kept from an earlier run
    unclaimed: list[str]
    column: str | None  # of the gradebook
    similar_pairs: int
    notices: list[str]
    files: dict[str, str]  # by usual name, the name written: another one if a person had edited the file


def grade_class(
    submissions: Path | str,
    output: Path | str,
    assignment: Assignment | Path | str | None = None,
    *,
    gradebook: Path | str | None = None,
    column: str | None = None,
    overrides: Path | str | None = None,
    platform: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    sandbox: bool = True,
    progress: Progress | None = None,
) -> ClassResult:
    """Grade a folder of submissions or a platform's download into `output`, resuming what is there.

    `progress(done, total)` is called as results come in. Bad input raises UsageError before any grading.
    """
    source, root = Path(submissions), Path(output)
    book_file, overrides_file, rules_file = (
        Path(path) if isinstance(path, Path | str) else None for path in (gradebook, overrides, assignment)
    )
    if os.name != "posix":
        raise GraderError("A class cannot be graded on Windows itself.", "Use WSL or a Linux container.")
    if column and not gradebook:
        raise UsageError("--column names a column of the gradebook.", "Give --gradebook too.")
    if source.resolve() == root.resolve():
        raise UsageError(
            "The output folder is the submissions' own.", f"Give -o another, such as {source / 'results'}."
        )
    rules = assignment if isinstance(assignment, Assignment) else load_assignment(rules_file)
    ours = [path.resolve() for path in (root, rules_file, book_file, overrides_file) if path]

    with open_download(source, platform, ours) as download:
        check_output_place(root, source, download)
        inputs = read_inputs(download, rules, book_file, column, overrides_file)
        with open_output(root) as folder:
            for path in filter(None, (book_file, overrides_file if inputs.overrides else None)):
                folder.keep(path)
            inputs = pin_overrides(inputs, folder)
            store = ResultStore(folder)
            work = [(one, _job(one, inputs, sandbox)) for one in inputs.students]
            graded, graded_now = _grade(
                work, (source.resolve(), *ours), store, _runner(jobs, scheduler), progress
            )
            rows = final_rows(graded, inputs)
            for position, (student, job) in enumerate(work):
                rows[position] = store.show_decision(student, job, rows[position])
            groups = _similar(inputs.students, store)
            files, notices = publish_class(folder, inputs, rows, groups)
    return ClassResult(
        platform=download.platform.name,
        students=rows,
        graded_now=graded_now,
        unclaimed=download.unclaimed,
        column=inputs.book.title if inputs.book else None,
        similar_pairs=sum(len(group.pairs) for group in groups),
        notices=notices,
        files=files,
    )


def _job(student: Student, inputs: Inputs, sandbox: bool) -> Job:
    assignment, override = inputs.assignment, inputs.overrides.get(student.id, Override())
    if override.activation:
        assignment = replace(assignment, model=ModelRules(Activation(override.activation)))
    return Job(
        student=f"{student.name} ({student.id})" if student.name else student.id,
        assignment=assignment,
        command=override.command,
        waive_hygiene=override.waive_hygiene,
        sandbox=sandbox,
    )


def _runner(jobs: int | None, scheduler: str | None) -> Runner:
    if scheduler is None:
        return partial(run_locally, jobs=max(jobs or all_cores(), 1))
    from qgrader.classroom.cluster import run_on_cluster

    return partial(run_on_cluster, address=scheduler)


def _grade(
    work: list[tuple[Student, Job]],
    hidden: tuple[Path, ...],
    store: ResultStore,
    run: Runner,
    progress: Progress | None,
) -> tuple[list[Row], int]:
    """Everybody's row, and how many of them were not in the store."""
    finished = {student.id: kept for student, job in work if (kept := store.load(student, job))}
    missing = [(student, job) for student, job in work if student.id not in finished]
    progress = progress or (lambda done, total: None)
    progress(len(finished), len(work))
    if missing:
        with closing(run([Task(job, student.files, hidden) for student, job in missing])) as results:
            for position, result in results:
                student, job = missing[position]
                finished[student.id] = store.save(student, job, result)
                progress(len(finished), len(work))
    rows = [graded_row(student, *finished[student.id], job.assignment.points.total) for student, job in work]
    return rows, len(missing)


def _similar(students: list[Student], store: ResultStore) -> list[Group]:
    by_id = {student.id: student for student in students}

    def load(student_id: str) -> Profile:
        stored = store.profile(by_id[student_id])
        return msgspec.msgpack.decode(stored, type=Profile) if stored else Profile()

    return find_similar(list(by_id), load)
