"""Moodle: `Full Name_ID_assignsubmission_file`, and the offline grading worksheet."""

import re
from collections.abc import Collection
from pathlib import Path

from qgrader.classroom.platforms.base import Layout, Platform, Upload, id_columns
from qgrader.classroom.sheets import Sheet
from qgrader.errors import UsageError

_ENTRY = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_(?P<kind>[a-z]+)_?(?P<original>.*)")
_PARTICIPANT = re.compile(r"\D{3,}(\d+)")


def _read_uploads(entries: list[Path]) -> list[Upload]:
    return [
        Upload(path, match["id"], match["name"], match["original"] if match["kind"] == "file" else None)
        for path in entries
        if (match := _ENTRY.fullmatch(path.name))
    ]


def _read_layout(sheet: Sheet) -> Layout | None:
    identifier = sheet.find("Identifier")
    written = {row: text for row, text in sheet.column(identifier or 0).items() if text}
    people = {row: match[1] for row, text in written.items() if (match := _PARTICIPANT.fullmatch(text))}
    if not people:
        return None
    if identifier is not None:
        name, grade, maximum = sheet.find("Full name"), sheet.find("Grade"), sheet.find("Maximum Grade")
    elif len(people) == len(written) and (maximum := _translated_maximum(sheet, people)):
        name, grade = 1, maximum - 1
    else:
        return None
    if sheet.find("Group") is not None:
        raise UsageError(
            "This worksheet is for a group assignment, whose files carry the group's id and not a student's.",
            "Grade without --gradebook, and enter each group's score from grades.csv.",
        )
    maxima = {sheet.cell(row, maximum) for row in people}
    statuses = sheet.column(sheet.find("Status"))
    return Layout(
        {"Identifier": people} | id_columns(sheet, "ID number", "Username", "Email address"),
        sheet.column(name),
        {} if grade is None else {grade: " or ".join(sorted(maxima - {""}))},
        frozenset(row for row, status in statuses.items() if re.search(r"\blate\b", status)),
    )


def _translated_maximum(sheet: Sheet, rows: Collection[int]) -> int | None:
    """In any language, it is one decimal number in every row, between the grade and a word."""
    for column in range(3, len(sheet.header) - 1):
        numbers = {sheet.cell(row, column) for row in rows}
        before_word = all(sheet.cell(row, column + 1)[:1].isalpha() for row in rows)
        if before_word and len(numbers) == 1 and re.fullmatch(r"\d+[.,]\d+", numbers.pop()):
            return column
    return None


MOODLE = Platform(
    "Moodle",
    _read_uploads,
    _read_layout,
    other_ids=("ID number",),
    export="this assignment's grading worksheet",
)
