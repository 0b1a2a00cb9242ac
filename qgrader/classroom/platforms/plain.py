"""No platform: an archive or a folder for each student, named by id, and a gradebook of one's own."""

import re
from pathlib import Path

from qgrader.archives.signatures import HEAD_BYTES, archive_kind
from qgrader.classroom.names import (
    is_archive_name,
    is_model_name,
    without_archive_ending,
    without_model_ending,
)
from qgrader.classroom.platforms.base import Layout, Platform, Upload, full_names
from qgrader.classroom.sheets import Sheet

_ID_TITLE = re.compile(r"\b(\w{0,7}_?id|identifier|user ?name|login|e-?mail|student.number)\b", re.IGNORECASE)
_NOT_A_GRADE = re.compile(r"name|^student$|section|group|comment|feedback|notes?$|^$", re.IGNORECASE)


def _read_uploads(entries: list[Path]) -> list[Upload]:
    return [
        Upload(path, path.name)
        if path.is_dir()
        else Upload(path, without_archive_ending(path.name), "", path.name)
        for path in entries
        if path.is_dir() or is_archive_name(path.name) or _is_unnamed_archive(path)
    ]


def read_with_models(entries: list[Path]) -> list[Upload]:
    """For a course that collects bare models, such as `ID.pth`."""
    models = {path for path in entries if is_model_name(path.name) and path.is_file()}
    others = _read_uploads([path for path in entries if path not in models])
    return others + [Upload(path, without_model_ending(path.name), "", path.name) for path in sorted(models)]


def _is_unnamed_archive(path: Path) -> bool:
    """Only with no extension: a workbook or a report is a zip too."""
    if path.suffix or not path.is_file():
        return False
    with path.open("rb") as file:
        return archive_kind(file.read(HEAD_BYTES)) is not None


def _read_layout(sheet: Sheet) -> Layout | None:
    titles = dict(enumerate(sheet.header))
    ids = {title: sheet.column(column) for column, title in titles.items() if _ID_TITLE.search(title)}
    if not ids or sum(map(bool, sheet.header)) < 2:
        return None
    grades = [
        column for column, title in titles.items() if title not in ids and not _NOT_A_GRADE.search(title)
    ]
    return Layout(ids, full_names(sheet), dict.fromkeys(grades, ""))


PLAIN = Platform("plain", _read_uploads, _read_layout)
