"""From uploads to students: which attempt counts, and who shares an id."""

import hashlib
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import msgspec

from qgrader.archives import digest
from qgrader.classroom.names import folder_name, is_archive_name, is_project_file, loose_id
from qgrader.classroom.platforms import Upload
from qgrader.text import printable


class Student(msgspec.Struct, kw_only=True):
    id: str  # unique in the class
    name: str
    known_as: tuple[str, ...]  # the platform's id, then its aliases
    files: dict[str, Path]  # of the attempt that counts, by original name
    fingerprint: str  # of those files
    late: bool
    attempts: int
    left_behind: list[str]  # source and data of earlier attempts, if the latest is loose files without them
    folder: str = ""
    rivals: list[str] = []  # the uploads of others with the same id


def gather_students(
    uploads: list[Upload], deadline: datetime | None, *, one_upload_each: bool
) -> list[Student]:
    claims: dict[str, dict[str, list[Upload]]] = defaultdict(lambda: defaultdict(list))
    for upload in uploads:
        claims[printable(upload.id)][upload.path.name if one_upload_each else upload.name].append(upload)
    students = []
    for student_id, claimants in sorted(claims.items()):
        for number, (claimant, own) in enumerate(sorted(claimants.items()), 1):
            student = _student(student_id, own, deadline)
            if len(claimants) > 1:
                student.id = f"{student_id}~{number}"
                student.rivals = [
                    printable(their[0].path.name) for other, their in claimants.items() if other != claimant
                ]
            students.append(student)
    lookalikes = Counter(loose_id(student.id) for student in students)
    for student in students:
        student.folder = folder_name(student.id, has_lookalike=lookalikes[loose_id(student.id)] > 1)
    return students


def _student(student_id: str, uploads: list[Upload], deadline: datetime | None) -> Student:
    times = {upload.time for upload in uploads if upload.time}
    time = max(times, default=None)
    attempt = [upload for upload in uploads if upload.time == time]
    files = {
        upload.original or upload.path.name: upload.path for upload in attempt if upload.original is not None
    }
    contents = sorted((printable(name), digest(path)) for name, path in files.items())
    # A file's name gives the course's own clock, with no zone.
    past_deadline = bool(time and deadline and time > deadline.replace(tzinfo=None))
    return Student(
        id=student_id,
        name=printable(attempt[-1].name),
        known_as=(student_id, *attempt[-1].aliases),
        files=files,
        # The letter keeps a spreadsheet from reading it as a number.
        fingerprint="s" + hashlib.sha256(msgspec.json.encode(contents)).hexdigest()[:16],
        late=past_deadline or attempt[-1].late,
        attempts=len(times) or 1,
        left_behind=_left_behind(uploads, attempt) if len(times) > 1 else [],
    )


def _left_behind(uploads: list[Upload], attempt: list[Upload]) -> list[str]:
    """Some students hand in again only the file that they mended."""
    latest = _file_names(attempt)
    if any(map(is_archive_name, latest)):
        return []
    earlier = _file_names(uploads) - latest
    return sorted(printable(name) for name in earlier if is_project_file(name) or is_archive_name(name))


def _file_names(uploads: list[Upload]) -> set[str]:
    in_folders = {path.name for upload in uploads if not upload.original for path in upload.path.glob("*")}
    return in_folders | {upload.original for upload in uploads if upload.original}
