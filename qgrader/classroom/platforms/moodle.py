"""Moodle: `Full Name_ID_assignsubmission_file`, and the offline grading worksheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path

from qgrader.classroom.names import loose_id
from qgrader.classroom.platforms.base import Layout, Platform, Upload, id_columns
from qgrader.classroom.platforms.dates import read_time
from qgrader.classroom.sheets import Sheet, plain_title

# The number is a participant's or a group's. The default group has none.
_ENTRY = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<original>.*)")
_PARTICIPANT = re.compile(r"\D{3,}(\d+)")
_TIME = re.compile(r".*20\d\d.{0,20}?\d[:.]\d\d[^|]*")
_TIME_CELL = re.compile(r"'?-|[^\n]{0,40}20\d\d[^\n]{0,20}\d[:.]\d\d[^\n]{0,8}")


def feedback_name(name: str, number: str) -> str:
    """Moodle splits this at underscores, and takes the second part for the participant or the group."""
    words = re.sub(r"[\W_]+", " ", name).strip()
    return f"{words or 'Participant'}_{number}_assignsubmission_file/feedback.html"


def rows_of_groups(layout: Layout, names: Mapping[str, str]) -> dict[str, list[int]]:
    """Each folder's members, by the folder's id and name. Empty unless the folders are groups'.

    The worksheet has a group's name and not its number, under a title in any language.
    """
    if not layout.groups:
        return {}
    people = {number: layout.names.get(row, "") for row, number in layout.ids["Identifier"].items()}
    # Older versions give each member a folder, named for the group and the member.
    as_people = sum(_key(people[n]) in _key(name) for n, name in names.items() if people.get(n))
    readings = [_members(column, names) for column in layout.groups]
    best = max(readings, key=len)
    are_groups = len(best) > as_people or (layout.has_groups and not as_people)
    return {number: best.get(number, []) for number in names} if are_groups else {}


def _members(column: dict[int, str], names: Mapping[str, str]) -> dict[str, list[int]]:
    """A folder's name has lost some punctuation. Where that makes two groups alike, neither has members."""
    rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, group in column.items():
        if group:
            rows[_key(group)][group].append(row)
    folders = Counter(map(_key, names.values()))
    return {
        number: next(iter(alike.values())) if len(alike) == folders[_key(name)] == 1 else []
        for number, name in names.items()
        if (alike := rows.get(_key(name)))
    }


def _key(name: str) -> str:
    return plain_title(loose_id(name)) or name


def _read_uploads(entries: list[Path]) -> list[Upload]:
    return [
        Upload(
            path,
            match["id"] or match["name"],
            match["name"],
            match["original"] if match["kind"] == "file" else None,
            feedback=feedback_name(match["name"], match["id"]) if match["id"] else "",
        )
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
        submitted, comments = sheet.find("Last modified (submission)"), sheet.find("Feedback comments")
        groups = [column for column in [sheet.find("Group")] if column is not None]
    elif len(people) == len(written) and (maximum := _translated_maximum(sheet, people)):
        name, grade = 1, maximum - 1
        submitted, comments = _translated_ending(sheet, people, maximum)
        groups = list(range(2, grade))
    else:
        return None
    maxima = {sheet.cell(row, maximum) for row in people}
    status = sheet.find("Status")
    # Without its title, the status is one of the columns before the grade.
    columns = [status] if identifier is not None else list(range(1, grade or 0))
    statuses = {row: "|".join(sheet.cell(row, column) for column in columns) for row in people}
    return Layout(
        {"Identifier": people} | id_columns(sheet, "ID number", "Username", "Email address"),
        sheet.column(name),
        {} if grade is None else {grade: " or ".join(sorted(maxima - {""}))},
        late=frozenset(row for row in people if re.search(r"\blate\b", sheet.cell(row, status))),
        times=_times(sheet.column(submitted)),
        comments=comments,
        groups=tuple({row: sheet.cell(row, column) for row in people} for column in groups),
        has_groups=sheet.find("Group") is not None,
        worksheet=True,
        # The one date that a status can hold.
        extensions=_times(statuses),
    )


def _times(cells: dict[int, str]) -> dict[int, datetime]:
    written = {row: found[0] for row, text in cells.items() if (found := _TIME.match(text))}
    return {row: time for row, text in written.items() if (time := read_time(text))}


def _translated_ending(sheet: Sheet, rows: Collection[int], maximum: int) -> tuple[int | None, int | None]:
    """The times of submitting and of grading come after the maximum, and the feedback after those."""
    last = max(column for column, title in enumerate(sheet.header) if title or not column)
    times = [
        column
        for column in range(maximum + 1, last + 1)
        if all(_TIME_CELL.fullmatch(sheet.cell(row, column)) for row in rows)
    ]
    return (times[0], last if times[1] + 1 == last else None) if len(times) == 2 else (None, None)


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
