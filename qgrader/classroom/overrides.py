"""The overrides file, in which staff settle the doubtful cases."""

from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from qgrader.classroom.names import loose_id
from qgrader.classroom.sheets import Sheet, plain_title, read_number, read_sheets
from qgrader.errors import UsageError
from qgrader.text import printable

Activation = Literal["relu", "tanh", "sigmoid"]
_YES = ("yes", "y", "true", "t", "1", "1.0", "x", "ok", "✓", "✔", "wahr", "vrai", "verdadero")
_NO = ("no", "n", "false", "f", "0", "0.0", "falsch", "faux", "falso")


class Override(msgspec.Struct, frozen=True):
    score: float | None = None
    command: str | None = None
    activation: Activation | None = None
    waive_hygiene: bool = False
    accept: bool = False
    note: str = ""
    submission: str = ""  # the fingerprint of the work that was looked at, as review.csv gives it

    @property
    def settles(self) -> bool:
        return self.score is not None or self.accept


COLUMNS = Override.__struct_fields__
# What review.csv tells its reader, ahead of the columns to fill in.
REVIEW_COLUMNS = ("id", "name", "status", "reason", "graded_as", "report")


def read_overrides(
    path: Path, ids: Collection[str], max_score: float
) -> tuple[dict[str, Override], list[str]]:
    """The overrides by student id, and notices."""
    sheet = next((sheet for sheet in read_sheets(path) if sheet.find("id") is not None), None)
    if sheet is None or sheet.find(*COLUMNS) is None:
        raise UsageError(
            f"{path} is not an overrides file.",
            f"Its header needs `id` and any of {', '.join(COLUMNS[:-1])}. review.csv is one to start from.",
        )
    notices = _check_header(path, sheet)
    columns = {name: sheet.find(name) for name in ("id", "status", *COLUMNS)}
    lookalikes = defaultdict(list)
    for student_id in ids:
        lookalikes[loose_id(student_id)].append(student_id)
    overrides: dict[str, Override] = {}
    for row in sheet.rows:
        cells = {name: text for name, column in columns.items() if (text := sheet.cell(row, column))}
        written, status = cells.pop("id", ""), cells.pop("status", "")
        if status == "unclaimed" and not written:
            continue
        try:
            if any(sheet.cells(row)[len(sheet.header) :]):
                raise ValueError(
                    f"it has more cells than the header; put quotes around any with `{sheet.separator}`"
                )
            values = {name: _read_cell(name, text, max_score) for name, text in cells.items()}
            override = Override(**values)
            if override == Override(submission=override.submission):
                continue
            student_id = written if written in ids else _student_meant(written, lookalikes)
            if overrides.setdefault(student_id, override) != override:
                raise ValueError(f"{student_id} has another row above; keep one")
        except ValueError as error:
            raise UsageError(
                f"{path}, row {row + 1}: {error}.", "Nothing was graded. Mend it and run again."
            ) from None
    return overrides, notices


def _check_header(path: Path, sheet: Sheet) -> list[str]:
    if sheet.find("needs_review") is not None:
        raise UsageError(
            f"{path} is a table of grades: as overrides, it would settle every review unseen.",
            "Fill in review.csv instead, or a file with only the rows to change.",
        )
    meant = {plain_title(name): name for name in COLUMNS} | dict.fromkeys(
        ("grade", "points", "mark"), "score"
    )
    known = {plain_title(name) for name in (*COLUMNS, *REVIEW_COLUMNS)}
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
    return [printable(f"These columns of {path.name} were ignored: {', '.join(ignored)}.")] if ignored else []


def _read_cell(name: str, text: str, max_score: float) -> Any:
    word = text.lower()
    if name == "score":
        score = read_number(text)
        if score is None or score > max_score:
            raise ValueError(f"the score `{text}` is not a number from 0 to {max_score:g}")
        return round(score, 2)
    if name == "activation":
        if word not in get_args(Activation):
            raise ValueError(f"the activation `{text}` is not one of {', '.join(get_args(Activation))}")
        return word
    if name in ("waive_hygiene", "accept"):
        if word not in _YES + _NO:
            raise ValueError(f"{name} is `{text}`; write yes or no")
        return word in _YES
    return printable(text) if name == "note" else text


def _student_meant(written: str, lookalikes: dict[str, list[str]]) -> str:
    if not written:
        raise ValueError("it has no id")
    found = lookalikes.get(loose_id(written), [])
    if len(found) == 1:
        return found[0]
    near = found or [lookalikes[key][0] for key in get_close_matches(loose_id(written), lookalikes, 2)]
    raise ValueError(
        f"no student has the id `{written}`" + (f"; the nearest is {' or '.join(near)}" if near else "")
    )
