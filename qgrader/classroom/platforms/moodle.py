"""Moodle: `Full Name_ID_assignsubmission_file`, and the offline grading worksheet."""

import re
from pathlib import Path

from qgrader.classroom.platforms.base import Layout, Platform, Upload, id_columns
from qgrader.classroom.sheets import Sheet, read_number
from qgrader.errors import UsageError

_ENTRY = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?P<kind>[a-z]+)_?(?P<original>.*)")
_PARTICIPANT = re.compile(r"(\D{3,})(\d+)")
_FEWEST_COLUMNS = 5


def _read_uploads(entries: list[Path]) -> list[Upload]:
    return [
        Upload(path, match["id"], match["name"], match["original"] if match["kind"] == "file" else None)
        for path in entries
        if (match := _ENTRY.fullmatch(path.name))
    ]


def _read_layout(sheet: Sheet) -> Layout | None:
    """The headers are translated, so where they are not English the worksheet is known by its shape."""
    identifier = sheet.find("Identifier")
    written = {row: text for row, text in sheet.column(identifier or 0).items() if text}
    people = {row: match for row, text in written.items() if (match := _PARTICIPANT.fullmatch(text))}
    if not people or (
        identifier is None and (len(people) < len(written) or len(sheet.header) < _FEWEST_COLUMNS)
    ):
        return None
    grade, maximum = sheet.find("Grade"), sheet.find("Maximum Grade")
    if identifier is None:
        # The maximum is the last column with one number in every row, and the grade stands before it.
        constant = [column for column in range(3, len(sheet.header)) if _constant(sheet, column, people)]
        if (
            not constant
            or _PARTICIPANT.fullmatch(sheet.header[0])
            or len(set(sheet.header)) < _FEWEST_COLUMNS
        ):
            return None
        if sheet.find("ID", "Username", "Student ID") == 0:
            return None
        grade, maximum = constant[-1] - 1, constant[-1]
    if sheet.find("Group") is not None:
        raise UsageError(
            "This worksheet is for a group assignment, whose files carry the group's id and not a student's.",
            "Grade without --gradebook, and enter each group's score from grades.csv.",
        )
    ids = {"Identifier": {row: match[2] for row, match in people.items()}}
    return Layout(
        ids | id_columns(sheet, "ID number", "Username", "Email address"),
        sheet.column(sheet.find("Full name") if identifier is not None else 1),
        {} if grade is None else {grade: _constant(sheet, maximum, people)},
        frozenset(
            row for row, text in sheet.column(sheet.find("Status")).items() if re.search(r"\blate\b", text)
        ),
    )


def _constant(sheet: Sheet, column: int | None, people: dict[int, re.Match[str]]) -> float | None:
    numbers = {read_number(sheet.cell(row, column)) for row in people}
    return numbers.pop() if len(numbers) == 1 else None


MOODLE = Platform("Moodle", _read_uploads, _read_layout)
