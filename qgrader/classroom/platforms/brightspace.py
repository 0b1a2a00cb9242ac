"""Brightspace: `USER-FOLDER - [username ]First Last - Sep 20, 2024 1035 PM`, and the grades export."""

import re
from datetime import datetime
from pathlib import Path

from qgrader.classroom.platforms.base import Layout, Platform, Upload, full_names, id_columns
from qgrader.classroom.sheets import Sheet

_ENTRY = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- "
    r"(?P<date>[A-Za-z]+\.? \d\d?|\d\d? [A-Za-z]+\.?),? (?P<year>\d{4}) "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?:\s?(?P<half>[AP]M))?(?: - (?P<original>.+))?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def _read_uploads(entries: list[Path]) -> list[Upload]:
    uploads = []
    for path in entries:
        if (match := _ENTRY.fullmatch(path.name)) and (time := _time(match)):
            # The number is Brightspace's own, which its export lacks. A username may lead the name.
            aliases = match["name"].partition(" ")[0], match["name"]
            uploads.append(
                Upload(path, match["id"], match["name"], match["original"] or "", time, False, aliases)
            )
    return uploads


def _time(match: re.Match[str]) -> datetime | None:
    # Not strptime, which reads 105 PM as five past ten.
    day, month = sorted(match["date"].lower().split())
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "PM" else 0)
    try:
        return datetime(
            int(match["year"]), _MONTHS.index(month[:3]) + 1, int(day), hour, int(match["minute"])
        )
    except ValueError:
        return None


def _read_layout(sheet: Sheet) -> Layout | None:
    ids = id_columns(sheet, "OrgDefinedId", "Username")
    graded = {column: title for column, title in enumerate(sheet.header) if " Points Grade" in title}
    if not ids or not (graded or sheet.find("End-of-Line Indicator")):
        return None
    maxima = {column: re.search(r"MaxPoints:([\d.,]+)", title) for column, title in graded.items()}
    names = full_names(sheet)
    ids = {
        title: {row: text.removeprefix("#") for row, text in cells.items()} for title, cells in ids.items()
    }
    return Layout(
        ids | {"name": names},
        names,
        {column: match[1] if match else "" for column, match in maxima.items()},
    )


BRIGHTSPACE = Platform("Brightspace", _read_uploads, _read_layout, own_files=("index.html",))
