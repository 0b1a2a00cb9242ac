"""The tables that speak of the whole class."""

from qgrader.assignment import Assignment
from qgrader.classroom.decisions import Decisions, spell_value
from qgrader.classroom.overrides import COLUMNS, manual_columns
from qgrader.classroom.rows import Row
from qgrader.classroom.sheets import Cell, plain_title, write_table

UNCLAIMED = "belongs to no student, and was not graded"


def grades_table(rows: list[Row], assignment: Assignment) -> bytes:
    first = ("id", "name", "status", "score", "late", "needs_review")
    last = ("days_late", "penalty", "adjust", "comment", "group", "state")
    checks, manual = list(assignment.rubric), manual_columns(assignment)
    lines = (
        [
            *(getattr(row, name) for name in first),
            *map(row.points.get, checks),
            row.note,
            *map(row.marks.get, manual),
            *(getattr(row, name) for name in last),
        ]
        for row in rows
    )
    return write_table([*first, *checks, "note", *manual.values(), *last], lines)


def review_table(cases: list[Row], unclaimed: list[str], assignment: Assignment) -> bytes:
    """The cells to fill in are empty, so that it never disagrees with another file."""
    manual = list(manual_columns(assignment).values())
    link = "page" if "report" in map(plain_title, manual) else "report"
    blanks = [""] * (len(COLUMNS) + len(manual))
    lines: list[list[Cell]] = []
    for row in cases:
        told = (
            row.id,
            row.name,
            row.submission.split("/")[2],
            " ".join(row.reasons),
            row.graded_as,
            row.page,
        )
        lines.append([*told, *blanks, row.submission])
    lines += [["", "", "unclaimed", f"{name} {UNCLAIMED}."] for name in unclaimed]
    return write_table(
        ["id", "name", "status", "reason", "graded_as", link, *COLUMNS, *manual, "submission"], lines
    )


def marks_table(unmarked: list[Row], assignment: Assignment) -> bytes:
    columns = manual_columns(assignment)
    to_fill = [*columns.values(), "adjust", "comment", "note"]
    lines = (
        [
            row.id,
            row.name,
            ", ".join(f"{columns[item]} (of {assignment.manual[item]:g})" for item in row.to_mark),
            row.work,
            row.page,
            *[""] * len(to_fill),
            row.submission,
        ]
        for row in unmarked
    )
    return write_table(["id", "name", "to_mark", "work", "page", *to_fill, "submission"], lines)


def log_table(decisions: Decisions, names: dict[str, str]) -> bytes:
    lines: list[list[Cell]] = []
    for one in decisions.log:
        value = one.value if type(one.value) in (int, float) else spell_value(one.value)
        lines.append([one.when, one.id, names.get(one.id), one.column, value, one.accepted, one.file])
    return write_table(["when", "id", "name", "decision", "value", "accepted_score", "file"], lines)
