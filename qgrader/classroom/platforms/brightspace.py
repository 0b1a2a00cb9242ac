"""Brightspace: `USER-FOLDER - [username ]First Last - Sep 20, 2024 1035 PM`, and the grades export."""

import re
from pathlib import Path

from qgrader.classroom.platforms.base import Layout, Platform, Upload, full_names, id_columns
from qgrader.classroom.platforms.dates import read_time
from qgrader.classroom.sheets import Sheet

# The time is in the instructor's language, so all that is asked of it is a number as long as a year.
_ENTRY = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>(?:(?!- ).)*\d{4}.*?)(?: - (?P<original>.+))?"
)


def _read_uploads(entries: list[Path]) -> list[Upload]:
    return [
        Upload(
            path,
            match["id"],
            match["name"],
            match["original"] or "",
            read_time(match["time"]),
            # The number is Brightspace's own, which its export lacks. A username may lead the name.
            aliases=(match["name"].partition(" ")[0], match["name"]),
            attempt=match["time"],
        )
        for path in entries
        if (match := _ENTRY.fullmatch(path.name))
    ]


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
