"""A whole class, in order: read the inputs, grade what is missing, settle, and write the results."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader.assignment import Assignment, ModelRules, load_assignment
from qgrader.classroom.download import open_download
from qgrader.classroom.gradebook import Gradebook
from qgrader.classroom.jobs import Job, Runner, Task
from qgrader.classroom.output import OutputFolder, open_output
from qgrader.classroom.overrides import Override, read_overrides
from qgrader.classroom.pages import render_index
from qgrader.classroom.platforms import PLAIN
from qgrader.classroom.rows import Row
from qgrader.classroom.settling import NO_SUBMISSION, graded_row, pin_overrides, settle
from qgrader.classroom.similarity import Pair, Profile, find_similar
from qgrader.classroom.store import ResultStore
from qgrader.classroom.students import Student, gather_students
from qgrader.classroom.tables import UNCLAIMED, grades_table, review_table, similarity_table
from qgrader.classroom.workers import all_cores, run_locally
from qgrader.errors import GraderError, UsageError

Progress = Callable[[int, int], None]


class ClassResult(msgspec.Struct, kw_only=True):
    format: int = 1
    platform: str
    students: list[Row]
    graded_now: int  # the rest were kept from an earlier run
    unclaimed: list[str]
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
    given = [
        Path(path).resolve()
        for path in (root, assignment, gradebook, overrides)
        if isinstance(path, Path | str)
    ]
    rules = assignment if isinstance(assignment, Assignment) else load_assignment(assignment)
    _check_usage(source, root, column and not gradebook)
    with open_download(source, platform, given) as download:
        students = gather_students(
            download.uploads, rules.deadline, one_upload_each=download.platform is PLAIN
        )
        fingerprints = {student.id: student.fingerprint for student in students}
        book = (
            Gradebook(Path(gradebook), column, {one.id: one.known_as for one in students})
            if gradebook
            else None
        )
        absent = book.absent if book else []
        decided, notices = (
            read_overrides(Path(overrides), {*fingerprints, *absent}, rules.points.total)
            if overrides
            else ({}, [])
        )

        with open_output(root, [Path(gradebook).resolve()] if gradebook else []) as folder:
            decided, dropped = pin_overrides(decided, fingerprints, folder)
            store = ResultStore(folder)
            work = [(student, _job(student, rules, decided.get(student.id), sandbox)) for student in students]
            rows, graded_now = _grade(work, store, _runner(jobs, scheduler), progress)
            rows += [
                Row(id=student_id, status="missing", max_score=rules.points.total) for student_id in absent
            ]
            rows = [
                settle(row, decided.get(row.id, Override()), fingerprints.get(row.id, NO_SUBMISSION))
                for row in rows
            ]

            tables = {}
            if book:
                rows = [book.annotate(row) for row in rows]
                tables["gradebook.csv"] = book.fill(rows)
            pairs = _similar(students, store)
            from_review = bool(overrides) and _is_review_file(Path(overrides or ""), root)
            tables["grades.csv"] = grades_table(rows, rules.points)
            tables["review.csv"] = review_table(
                rows, download.unclaimed, decided, fingerprints, with_settled=from_review
            )
            tables["similarity.csv"] = similarity_table(pairs)
            notices += [f"{name} {UNCLAIMED}." for name in download.unclaimed]
            notices += download.notices + dropped + (book.notices if book else [])
            files = _publish(folder, tables, rows, pairs, notices)
    return ClassResult(
        platform=download.platform.name,
        students=rows,
        graded_now=graded_now,
        unclaimed=download.unclaimed,
        similar_pairs=len(pairs),
        notices=notices + _diversions(folder),
        files=files,
    )


def _check_usage(source: Path, root: Path, stray_column: object) -> None:
    if os.name != "posix":
        raise GraderError("A class cannot be graded on Windows itself.", "Use WSL or a Linux container.")
    if stray_column:
        raise UsageError("--column names a column of the gradebook.", "Give --gradebook too.")
    if source.resolve() == root.resolve():
        raise UsageError(
            "The output folder is the submissions' own.", f"Give -o another, such as {source / 'results'}."
        )


def _job(student: Student, assignment: Assignment, override: Override | None, sandbox: bool) -> Job:
    override = override or Override()
    if override.activation:
        assignment = replace(assignment, model=ModelRules(override.activation))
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
    work: list[tuple[Student, Job]], store: ResultStore, run: Runner, progress: Progress | None
) -> tuple[list[Row], int]:
    """Everybody's row, and how many of them were not in the store."""
    finished = {student.id: kept for student, job in work if (kept := store.load(student, job))}
    missing = [(student, job) for student, job in work if student.id not in finished]
    progress = progress or (lambda done, total: None)
    progress(len(finished), len(work))
    if missing:
        with closing(run([Task(job, student.files) for student, job in missing])) as results:
            for position, result in results:
                student, job = missing[position]
                finished[student.id] = store.save(student, job, result)
                progress(len(finished), len(work))
    rows = [graded_row(student, *finished[student.id], job.assignment.points.total) for student, job in work]
    return rows, len(missing)


def _similar(students: list[Student], store: ResultStore) -> list[Pair]:
    by_id = {student.id: student for student in students}

    def load(student_id: str) -> Profile:
        stored = store.profile(by_id[student_id])
        return msgspec.msgpack.decode(stored, type=Profile) if stored else Profile()

    return find_similar(list(by_id), load)


def _is_review_file(path: Path, root: Path) -> bool:
    return path.resolve().parent == root.resolve() and path.name.split(".")[0] == "review"


def _publish(
    folder: OutputFolder, tables: dict[str, bytes], rows: list[Row], pairs: list[Pair], notices: list[str]
) -> dict[str, str]:
    files = {name: folder.publish(name, data) for name, data in tables.items()}
    if "gradebook.csv" not in files and (folder.root / "gradebook.csv").exists():
        notices.append(
            "gradebook.csv is from an earlier run, and may be out of date: this one had no --gradebook."
        )
    for name, page in render_index(rows, pairs, notices + _diversions(folder)).items():
        files[name] = folder.publish(name, page.encode())
    for pattern in ("*.new*.csv", "index.new*.html", "similarity/*.html"):
        folder.remove_stale(pattern, files.values())
    return {name: written for name, written in files.items() if "/" not in name}


def _diversions(folder: OutputFolder) -> list[str]:
    return [
        f"{name} was edited or given as input, so it was left as it is. This run's is {written}."
        for name, written in folder.diverted.items()
    ]
