"""Blackboard: `Assignment_username_attempt_TIME_original` with a receipt, and the Grade Center's download."""

import os
import re
from datetime import datetime
from pathlib import Path

from qgrader.classroom.platforms.base import Layout, Platform, Upload, full_names, id_columns
from qgrader.classroom.sheets import Sheet
from qgrader.text import decode

# The word before the time is `attempt`, in the instructor's language.
_ENTRY = re.compile(r"(?P<owner>.+?_.+?)_[^\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<original>.+))")
_RECEIPT_NAME = re.compile(
    r"[^:：\n]+[:：]\s*(?P<name>.*?) ?[(（](?P<id>[^()（）\n]+)[)）]\s*$", re.MULTILINE
)
# A calculated column says "up to" before its number, and so does not match.
_GRADE_TITLE = re.compile(r"\[[^:\]]+: *(?P<maximum>\d[\d.,]*) *(?P<shown_as>[^\]]*)\]")
_NOT_POINTS = ("Text", "Letter", "Percentage", "Complete/Incomplete")
_RECEIPT_HEAD_BYTES = 100_000


def _read_uploads(entries: list[Path]) -> list[Upload]:
    matches = {path: match for path in entries if (match := _ENTRY.fullmatch(path.name))}
    # Both the title and the username may hold underscores. A receipt names the user; failing that,
    # the title is what every name begins with.
    receipts = {match["owner"]: path for path, match in matches.items() if match["original"] is None}
    known = {owner: found for owner, path in receipts.items() if (found := _read_receipt(path, owner))}
    titles = [owner.removesuffix(username) for owner, (username, _) in known.items()]
    shared = os.path.commonprefix(titles or [match["owner"] for match in matches.values()])  # noqa: RUF071
    title_length = shared.rfind("_") + 1
    uploads = []
    for path, match in matches.items():
        student_id, name = known.get(match["owner"], (match["owner"][title_length:], ""))
        try:
            time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            time = None
        uploads.append(Upload(path, student_id, name, match["original"], time, attempt=match["time"]))
    return uploads


def _read_receipt(path: Path, owner: str) -> tuple[str, str] | None:
    with path.open("rb") as file:
        match = _RECEIPT_NAME.match(decode(file.read(_RECEIPT_HEAD_BYTES)))
    return (match["id"], match["name"]) if match and owner.endswith(f"_{match['id']}") else None


def _read_layout(sheet: Sheet) -> Layout | None:
    titles = {
        column: match for column, title in enumerate(sheet.header) if (match := _GRADE_TITLE.search(title))
    }
    if not titles:
        return None
    # In every language the username is the third column.
    ids = id_columns(sheet, "Username", "Student ID") or {"Username": sheet.column(2)}
    maxima = {
        column: match["maximum"] for column, match in titles.items() if match["shown_as"] not in _NOT_POINTS
    }
    return Layout(ids, full_names(sheet), maxima)


BLACKBOARD = Platform("Blackboard", _read_uploads, _read_layout)
