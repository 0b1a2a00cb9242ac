"""Canvas: `name[_LATE]_userid_attachmentid_original`, and the gradebook's export."""

import re
from collections import Counter, defaultdict
from itertools import takewhile
from pathlib import Path

from qgrader.classroom.names import is_archive_name, is_model_name
from qgrader.classroom.platforms.base import Layout, Platform, Upload, full_names, id_columns
from qgrader.classroom.sheets import Sheet, read_number
from qgrader.filekinds import is_source

_FILE = r"_(?:(?P<attachment>\d+)_(?P<original>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<name>)(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+){_FILE}")
_NAMED = re.compile(rf"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+){_FILE}")
_NAME_ENDS_IN_NUMBER = re.compile(rf"(?P<name>.*?_\d+)(?P<late>)_(?P<id>\d+){_FILE}")
# Before the last extension, or before all of them.
_RENAMING = re.compile(
    r"-(?:\d{1,2}|(?P<uuid>[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}))(?=(?:\.[A-Za-z][A-Za-z\d]*)*(?:\.\w*)?$)"
)
_MAX_SOURCE_BYTES = 1_000_000
_NOT_AN_ASSIGNMENT = re.compile(r"^(Notes)?$|(Current|Final|Override) (Score|Grade|Points|Status)")
_SCHOOL_IDS = ("SIS User ID", "SIS Login ID", "Integration ID")


def _read_uploads(entries: list[Path]) -> list[Upload]:
    readings = {path: found for path in entries if path.is_file() and (found := _readings(path.name))}
    usual = {_digits(found[0]) for found in readings.values() if len(found) == 1}
    matches = {path: _likeliest(found, usual) for path, found in readings.items()}
    numbers = {match.group("id", "attachment") for match in matches.values()}
    whole = [path for path in matches if is_archive_name(path.name) or is_model_name(path.name)]
    if len(numbers) == 1 and len(whole) > 1:
        return []  # the same two numbers on every archive are a date, as in one_2027_03_homework.zip

    by_student = defaultdict(list)
    for path, match in sorted(matches.items(), key=lambda item: int(item[1]["attachment"] or 0)):
        upload = Upload(
            path,
            match["id"],
            match["name"],
            match["original"],
            late=bool(match["late"]),
            feedback=_feedback_name(match),
            order=int(match["attachment"] or 0),
        )
        by_student[upload.id, upload.name].append(upload)
    return [upload for uploads in by_student.values() for upload in _without_counters(uploads)]


def _feedback_name(match: re.Match[str]) -> str:
    """Canvas takes the first two numbers for the user and an attachment. A name may hold one."""
    start = "anon" if match.re is _ANONYMOUS else "feedback"
    return f"{start}_{match['id']}_{match['attachment']}_qgrade.html" if match["attachment"] else ""


def _readings(name: str) -> list[re.Match[str]]:
    if certain := _ANONYMOUS.fullmatch(name):
        return [certain]
    first, second = _NAMED.fullmatch(name), _NAME_ENDS_IN_NUMBER.fullmatch(name)
    if first and second and second.start("id") == first.start("attachment"):
        return [first, second]
    return [first] if first else []


def _digits(match: re.Match[str]) -> tuple[int, int]:
    return len(match["id"]), len(match["attachment"] or "")


def _likeliest(readings: list[re.Match[str]], usual: set[tuple[int, int]]) -> re.Match[str]:
    """In `team_2_101_5001_a.zip` the id may be 2 or 101. Take the one that looks like the class's others."""
    fitting = [match for match in readings if _digits(match) in usual]
    return (fitting or [match for match in readings if len(match["id"]) > 2] or readings)[0]


def _without_counters(uploads: list[Upload]) -> list[Upload]:
    """Canvas renames a second `a.py` to `a-1.py` or `a-UUID.py`. Undo that, unless the student meant it."""
    bare = [_RENAMING.sub("", upload.original or "") for upload in uploads]
    if bare == [upload.original or "" for upload in uploads]:
        return uploads
    source = b"".join(
        _head(upload.path) for upload, name in zip(uploads, bare, strict=True) if is_source(name)
    )
    sharing = Counter(bare)
    restored = []
    for upload, name in zip(uploads, bare, strict=True):
        original = upload.original or ""
        added = _RENAMING.search(original)
        is_series = added and not added["uuid"] and sharing[name] > 1 and not is_source(name)
        meant = not added or is_series or original.encode(errors="replace") in source
        restored.append(upload if meant else upload._replace(original=name))
    return restored


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MAX_SOURCE_BYTES)


def _read_layout(sheet: Sheet) -> Layout | None:
    ids = id_columns(sheet, "ID", *_SCHOOL_IDS)
    numbered = [column for column, title in enumerate(sheet.header) if re.search(r"\(\d+\)$", title)]
    section = sheet.find("Section")
    if "ID" not in ids or not (numbered or "SIS Login ID" in ids or "SIS User ID" in ids):
        return None
    # Points Possible, perhaps translated, is the last of the rows with no id that stand above the students.
    notes = list(takewhile(lambda row: not ids["ID"][row], sheet.rows))
    points = next((row for row in reversed(notes) if sheet.cell(row, 0)), None)
    maxima = {
        column: "" if points is None else sheet.cell(points, column) for column in range(len(sheet.header))
    }
    # A title without a number is a new assignment, which the import creates.
    after = range(0) if section is None else range(section + 1, len(sheet.header))
    added = [column for column in after if not _NOT_AN_ASSIGNMENT.search(sheet.header[column])]
    columns = [
        column
        for column, maximum in maxima.items()
        if column in numbered or read_number(maximum) or (column in added and not maximum)
    ]
    return Layout(ids, full_names(sheet), {column: maxima[column] for column in columns})


CANVAS = Platform("Canvas", _read_uploads, _read_layout, other_ids=_SCHOOL_IDS)
