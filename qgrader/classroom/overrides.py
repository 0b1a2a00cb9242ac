"""Overrides files, in which staff settle the doubtful cases and give marks."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from qgrader.activations import Activation
from qgrader.assignment import Assignment
from qgrader.classroom.roll import Roll
from qgrader.classroom.sheets import BadCells, Sheet, open_table, plain_title, read_number, spell_cell
from qgrader.errors import UsageError
from qgrader.text import printable

Value = float | bool | str | None  # None withdraws a decision

COLUMNS = (
    "score", "command", "activation", "waive_hygiene", "accept", "note", "model",
    "extension", "adjust", "comment",
)  # fmt: skip
# What our own files tell their reader, beside the columns to fill in.
_INFORMATIVE = ("id", "name", "status", "reason", "graded_as", "page", "submission", "to_mark", "work")
_OF_GRADES = ("late", "needs_review", "state", "group", "days_late", "penalty")
_YES = ("yes", "y", "true", "t", "1", "1.0", "x", "ok", "✓", "✔", "wahr", "vrai", "verdadero", "ja", "oui")
_NO = ("no", "n", "false", "f", "0", "0.0", "falsch", "faux", "falso", "nein", "non")


class Seen(NamedTuple):
    """What staff had before them when they decided. review.csv has it as `submission`."""

    work: str
    total: float
    status: str | None = None
    score: float | None = None

    @classmethod
    def of(cls, work: str, total: float, status: str, score: float | None) -> "Seen":
        return cls(work, total, "review" if status == "graded" else status, score)

    def __str__(self) -> str:
        return f"{self.work}/{self.total:g}/{self.status}/{spell_cell(self.score)}"


class Said(NamedTuple):
    """One cell."""

    id: str
    column: str
    value: Value
    file: Path
    row: int
    seen: Seen | None


def manual_columns(assignment: Assignment) -> dict[str, str]:
    """Each [manual] item's column: its own name, unless that is taken."""
    taken = set(map(plain_title, (*COLUMNS, *_INFORMATIVE, *_OF_GRADES, *assignment.rubric)))
    return {item: f"{item}_marks" if plain_title(item) in taken else item for item in assignment.manual}


def read_overrides(
    path: Path, assignment: Assignment, roll: Roll, shown: Callable[[str], Seen | None], bad: BadCells
) -> tuple[list[Said], list[str]]:
    """The cells that say something, and notices. `shown` gives a student's result as it stood."""
    most = {column: assignment.manual[item] for item, column in manual_columns(assignment).items()}
    names = (*COLUMNS, *most)
    sheet = open_table(path)
    if sheet is None:
        raise UsageError(f"{path} is not an overrides file.", _header_hint(names))
    notices = _check_header(path, sheet, names)
    columns = {name: sheet.find(name) for name in (*names, "id", "status", "graded_as", "submission")}
    said = []
    for row in sheet.rows:
        cells = {name: text for name, column in columns.items() if (text := sheet.cell(row, column))}
        # An item called `report` shares its title with the link in an older review.csv.
        decided = {name: cells[name] for name in names if name in cells and not _is_link(cells[name])}
        is_stray = cells.get("status") == "unclaimed" and "id" not in cells
        if is_stray or not bad.fits_header(path, sheet, row):
            continue
        student_id = seen = None
        with bad.at(path, row):
            seen = _read_seen(cells.get("submission", ""))
        with bad.at(path, row):
            student_id = roll.directory.find(cells.get("id", "")) if decided else None
        with bad.at(path, row):
            _refuse_edits(cells, decided, seen if seen and seen.status else shown(cells.get("id", "")))
        for name, text in decided.items():
            with bad.at(path, row):
                value = _read_cell(name, text, assignment, most)
                said += [Said(student_id, name, value, path, row, seen)] if student_id else []
    return said, notices


def _header_hint(names: tuple[str, ...]) -> str:
    return f"Its header needs `id` and any of {', '.join(names)}. review.csv is one to start from."


def _is_link(text: str) -> bool:
    return text.startswith("students/") and text.endswith(".html") and text.count("/") == 2


def _check_header(path: Path, sheet: Sheet, names: tuple[str, ...]) -> list[str]:
    if sheet.find("needs_review") is not None:
        raise UsageError(
            f"{path} is a table of grades: as overrides, it would settle every review unseen.",
            "Fill in review.csv instead, or a file with only the rows to change.",
        )
    meant = dict.fromkeys(("grade", "points", "mark"), "score") | {plain_title(name): name for name in names}
    known = set(map(plain_title, (*names, *_INFORMATIVE, "report", "group")))
    titles = [plain_title(title) for title in sheet.header]
    ignored = []
    for written, title in zip(sheet.header, titles, strict=True):
        if title in known and titles.count(title) > 1:
            raise UsageError(f"{path} has two columns called `{written}`.", "Keep one.")
        if title and title not in known:
            if near := get_close_matches(title, meant, 1, 0.75):
                raise UsageError(
                    f"{path} has a column `{written}`.", f"Did you mean `{meant[near[0]]}`? Rename it."
                )
            ignored.append(written)
    if "report" not in meant and any(map(read_number, sheet.column(sheet.find("report")).values())):
        ignored.append("report")
    if sheet.find(*names) is None:
        raise UsageError(f"{path} is not an overrides file.", _header_hint(names))
    return [printable(f"These columns of {path.name} were ignored: {', '.join(ignored)}.")] if ignored else []


def _read_seen(text: str) -> Seen | None:
    if not text:
        return None
    match = re.fullmatch(r"(\w+)/(\d[\d.]*(?:e\+\d+)?)(?:/(\w+)/([\d.]*))?", text.lower())
    if not match:
        raise ValueError(f"`submission` is `{text}`; leave it as qgrade wrote it, or empty it")
    return Seen(match[1], float(match[2]), match[3], read_number(match[4] or ""))


def _refuse_edits(cells: dict[str, str], decided: dict[str, str], shown: Seen | None) -> None:
    """Staff who change what a row tells them expect an effect."""
    if shown is None or "score" in decided:
        return
    if (text := cells.get("graded_as")) and (read_number(text) is None or read_number(text) != shown.score):
        raise ValueError(
            f"`graded_as` was changed to `{text}`, which has no effect; put a new score in the column `score`"
        )
    if not decided and (text := cells.get("status", "")).lower() not in ("", "settled", shown.status):
        raise ValueError(
            f"`status` was changed to `{text}`, which has no effect; "
            "put yes in the column `accept`, or give a `score`"
        )


def _read_cell(name: str, text: str, assignment: Assignment, manual: dict[str, float]) -> Value:
    word = text.lower()
    if word == "clear":
        return None
    if name == "score" or name in manual:
        number, most = read_number(text), manual.get(name, assignment.points.total)
        if number is None or number > most:
            raise ValueError(f"the {name} `{text}` is not a number from 0 to {most:g}")
        return round(number, 2)
    if name == "adjust":
        most = assignment.points.total + sum(manual.values())
        number = read_number(text[1:].strip() if text[0] in "+-−–" else text)
        if number is None or number > most:
            raise ValueError(f"adjust is `{text}`; write points from -{most:g} to {most:g}")
        return round(-number if text[0] in "-−–" else number, 2)
    if name == "extension":
        return _read_extension(text, assignment.deadline).isoformat(" ")
    if name == "activation":
        if word not in list(Activation):
            raise ValueError(f"the activation `{text}` is not one of {', '.join(Activation)}")
        return word
    if name in ("waive_hygiene", "accept"):
        if word not in _YES + _NO:
            raise ValueError(f"{name} is `{text}`; write yes or no")
        return word in _YES
    return text if name in ("command", "model") else printable(text)


@lru_cache(1000)
def _read_extension(text: str, deadline: datetime | None) -> datetime:
    """By the deadline's clock. A day alone lasts to its end."""
    readings, zone = set(), deadline.tzinfo if deadline else None
    for time in _readings(text):
        if time.tzinfo and not zone:
            raise ValueError(
                f"the extension `{text}` has a time zone and the deadline has none; leave it out"
            )
        readings.add((time.astimezone(zone) if time.tzinfo else time).replace(tzinfo=None))
    due = deadline and deadline.replace(tzinfo=None)
    if due and len(years := {time.year for time in readings}) > 1 and years & {due.year, due.year + 1}:
        readings = {time for time in readings if time.year in (due.year, due.year + 1)}
    if len(readings) > 1:
        days = " or ".join(f"{time:%Y-%m-%d}" for time in sorted(readings))
        raise ValueError(f"the extension `{text}` could be {days}; write it in that form")
    if not readings:
        raise ValueError(f"the extension `{text}` is not a date; write it as 2027-03-15 or 2027-03-15 18:00")
    (time,) = readings
    if due and not due <= time < due + timedelta(days=3650):
        raise ValueError(
            f"the extension `{text}` is not in the time after the deadline, {due:%Y-%m-%d %H:%M}"
        )
    return time


def _readings(text: str) -> Iterator[datetime]:
    from dateutil.parser import parse  # type: ignore[import-untyped]

    orders = [(False, True)] if re.match(r"\d{4}", text) else product((False, True), repeat=2)
    for day_first, year_first in orders:
        try:
            # What is left out shows as a difference between the two.
            early, late = (
                parse(text, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=_known_zone)
                for default in (datetime(2001, 1, 1), datetime(2002, 3, 3, 23, 59, 59))
            )
        except (ValueError, OverflowError):
            continue
        if early.date() == late.date():
            yield early if early.hour == late.hour else late


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(name)
    return offset
