"""A Q-table as numpy, pandas, a spreadsheet or a loop of prints writes it."""

import csv
import re
from itertools import zip_longest

import numpy as np

from qgrader.models.activations import Array
from qgrader.models.network import Shape
from qgrader.models.refusals import Damaged

_NUMBER = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)", re.I)
_LOG_COLUMN = re.compile(r"episode|epoch|step|reward|return|loss|epsilon|score|time|visit|count", re.I)
_SUMMARY_COLUMN = re.compile(r"best|max|policy|greedy", re.I)
_MOST_OTHER_COLUMNS = 30


class BadCell(Damaged):
    """It is this game's table, but one of its values is not a number."""


def read_csv(text: str, shape: Shape) -> Array | dict[str, Array] | None:
    """A row for each state in order, or values by the state (and action) that the first columns give."""
    rows = _rows(text)
    places = [at for at, row in enumerate(rows) if 2 * _count_numbers(row) > sum(map(bool, row))]
    # pandas heads unnamed columns with their numbers.
    numbered = list(map(str, range(shape.actions)))
    if places and [cell for cell in rows[places[0]] if _NUMBER.fullmatch(cell)] == numbered:
        places = places[len(places) != shape.inputs or rows[places[0]][0] != "0" :]
    if len(places) < 2 or max(map(len, rows)) > shape.actions + _MOST_OTHER_COLUMNS:
        return None
    header, body = rows[places[0] - 1] if places[0] else [], rows[places[0] : places[-1] + 1]
    if sum(map(bool, header)) < 2:
        header = []  # a title
    columns = [
        (title, cells)
        for title, *cells in zip_longest(header, *body, fillvalue="")
        if _count_numbers(cells) and not _SUMMARY_COLUMN.search(title)
    ]
    titles = " ".join(title.lower() for title, _ in columns)
    is_long = re.fullmatch(r"\w*state\w* action \S+", titles)
    if _LOG_COLUMN.search(titles) or not (is_long or len(columns) - shape.actions in (0, 1)):
        return None
    for cell in (cell for _, cells in columns for cell in cells if not _NUMBER.fullmatch(cell)):
        if len(body) == shape.inputs:
            raise BadCell(f"one of its Q-values is {cell[:20]!r}, which is not a number")
        return None
    values = np.array([cells for _, cells in columns], dtype=float).T
    if is_long:
        return {f"{state:g},{action:g}": value for state, action, value in values}
    names_states = "state" in columns[0][0].lower() or header == ["", *numbered]
    if len(columns) == shape.actions:
        return None if names_states else values
    if names_states or np.array_equal(np.sort(values[:, 0]), np.arange(shape.inputs)):
        return {f"{row[0]:g}": row[1:] for row in values}
    return None


def _rows(text: str) -> list[list[str]]:
    lines = [line for line in text.splitlines() if re.search(r"\w", line) and line[0] != "#"]
    middle = lines[len(lines) // 2] if lines else ""
    delimiter = next((mark for mark in ";\t|," if mark in middle), " ")
    if delimiter == "," and re.fullmatch(r"\s*+(?:[^\s,]++,[^\s,]++\s*+){2,}+", middle):
        delimiter = " "  # Its commas are decimal.
    return [
        [cell.strip().replace(",", ".").replace("\u2212", "-") for cell in row]
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    ]


def _count_numbers(cells: list[str]) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, cells)))
