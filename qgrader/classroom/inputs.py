"""Everything that staff give a run, read and checked against one another before anything is graded."""

from pathlib import Path
from typing import NamedTuple

from qgrader.assignment import Assignment
from qgrader.classroom.download import Download
from qgrader.classroom.gradebook import Gradebook
from qgrader.classroom.overrides import Override, read_overrides
from qgrader.classroom.platforms import PLAIN
from qgrader.classroom.students import Student, gather_students

NO_SUBMISSION = "none"
UNCLAIMED = "belongs to no student, and was not graded"


class Inputs(NamedTuple):
    assignment: Assignment
    students: list[Student]
    absent: list[str]  # in the gradebook, with no file
    fingerprints: dict[str, str]  # of both: the files and the total, which a score from staff holds for
    unclaimed: list[str]
    book: Gradebook | None
    overrides: dict[str, Override]
    notices: list[str]


def read_inputs(
    download: Download,
    assignment: Assignment,
    gradebook: Path | None,
    column: str | None,
    overrides: Path | None,
) -> Inputs:
    students = gather_students(
        download.uploads, assignment.deadline, one_upload_each=download.platform is PLAIN
    )
    known_as = {student.id: student.known_as for student in students}
    book = Gradebook(gradebook, column, known_as, download.platform) if gradebook else None
    absent = book.absent if book else []
    total = assignment.points.total
    work = {student.id: student.fingerprint for student in students} | dict.fromkeys(absent, NO_SUBMISSION)
    fingerprints = {student_id: f"{files}/{total:g}" for student_id, files in work.items()}
    decided, notices = read_overrides(overrides, fingerprints, total) if overrides else ({}, [])
    notices += [f"{name} {UNCLAIMED}." for name in download.unclaimed] + download.notices
    return Inputs(assignment, students, absent, fingerprints, download.unclaimed, book, decided, notices)
