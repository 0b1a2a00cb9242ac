"""The course's own gradebook export, with one column filled in and nothing else touched."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from qgrader.classroom.names import loose_id
from qgrader.classroom.platforms import PLAIN, PLATFORMS, Layout, Platform
from qgrader.classroom.rows import Row
from qgrader.classroom.sheets import Sheet, plain_title, read_number, read_sheets, spell_number
from qgrader.errors import UsageError
from qgrader.text import plural, printable

_EXCUSED = ("ex", "exempt", "excused", "n/a")
_TITLE_DETAILS = re.compile(r" \(\d+\)$| \[[^\]]*\] *(\|\d+)?$| Points Grade.*")


class Gradebook:
    def __init__(
        self,
        path: Path,
        column: str | None,
        students: Mapping[str, tuple[str, ...]],
        origin: Platform = PLAIN,
    ) -> None:
        """`students` gives each id what the student is known as: the platform's id, then its aliases."""
        self._path = path
        self._origin = origin  # of the files
        self._sheet, self._layout = _open(path)
        self._column = self._choose_column(column)
        self.title = printable(self._sheet.header[self._column])
        self.notices: list[str] = []
        self._maximum = self._read_maximum()
        self.absent: list[str] = []  # ids of those with a row and no submission
        self._problems: dict[str, str] = {}  # by id: why a grade cannot be entered
        self._rows: dict[str, int] = {}
        self._match(students)

    def annotate(self, row: Row) -> Row:
        """Add what the gradebook knows of the student, or why it has no place for them."""
        if row.id not in self._rows:
            return replace(row, reasons=[*row.reasons, self._problems[row.id]])
        place = self._rows[row.id]
        name = printable(self._layout.names.get(place, "")) or row.name
        return replace(row, name=name, late=row.late or place in self._layout.late)

    def fill(self, rows: list[Row]) -> bytes:
        maximum, mark = self._maximum, self._decimal_mark()
        excused, changed = [], []
        for row in rows:
            if row.id not in self._rows or row.score is None or row.needs_review:
                continue
            before = self._sheet.cell(self._rows[row.id], self._column)
            scaled = row.score * maximum / row.max_score if maximum and row.max_score else row.score
            grade = spell_number(scaled + 1e-9)  # so that a half rounds up, as it does by hand
            if before.lower() in _EXCUSED:
                excused.append(row.id)
            elif read_number(before) != float(grade):
                if read_number(before) is not None:
                    changed.append(f"{row.id} ({before} to {grade})")
                self._sheet.put(self._rows[row.id], self._column, grade.replace(".", mark))
        if excused:
            self.notices.append(f"Excused in the gradebook, and left so: {', '.join(excused)}.")
        if changed:
            self.notices.append(
                f"{plural(len(changed), 'grade')} in the gradebook changed: {', '.join(changed)}."
            )
        return self._sheet.to_bytes()

    def _choose_column(self, asked: str | None) -> int:
        titles = {column: self._sheet.header[column] for column in self._layout.maxima}
        if not titles:
            raise UsageError(
                f"{self._path} has no column that takes points.",
                "Create the assignment on the platform and export again, or add a column for the grades.",
            )
        found = list(titles) if asked is None else _columns_called(asked, titles)
        if len(found) == 1:
            return found[0]
        cause = "several columns that could take the grades" if found else f"no grade column called “{asked}”"
        candidates = "".join(f"\n  {titles[column]}" for column in found or titles)
        raise UsageError(f"{self._path} has {cause}.", f"Name one with --column:{candidates}")

    def _read_maximum(self) -> float | None:
        title, written = self.title, self._layout.maxima[self._column]
        maximum = read_number(written)
        if written and maximum is None:
            raise UsageError(
                f"In {self._path}, the maximum of “{title}” is `{written}`, which is not a plain number.",
                "Export the gradebook again, with the assignment graded in points.",
            )
        if not maximum:
            self.notices.append(f"The gradebook gives no maximum for “{title}”, so scores are not scaled.")
        return maximum

    def _match(self, students: Mapping[str, tuple[str, ...]]) -> None:
        title, alias, rows_by_key = self._best_way_to_match(students)
        claimants = defaultdict(list)
        for student_id, known_as in students.items():
            claimants[loose_id(known_as[alias])].append(student_id)
        for key, ids in claimants.items():
            rows = rows_by_key.get(key, [])
            if len(rows) == len(ids) == 1:
                self._rows[ids[0]] = rows[0]
            else:
                cause = f"{plural(len(rows), 'gradebook row')} and {plural(len(ids), 'submission')} have"
                cause = cause if rows else "No row of the gradebook has"
                cause += f" the {title} {students[ids[0]][alias]}"
                self._problems |= dict.fromkeys(ids, printable(f"{cause}, so enter this grade by hand."))
        if self._problems:
            self.notices.append(f"These match no single row of the gradebook: {', '.join(self._problems)}.")
        if title == "name":
            self.notices.append(
                "The gradebook lacks the files' ids, so students were matched to it by full name."
            )
        usual = self._layout.ids[title] if alias == 0 else next(iter(self._layout.ids.values()))
        claimed = {row for key in claimants for row in rows_by_key.get(key, [])}
        for row, text in usual.items():
            student_id = printable(text)
            if text and row not in claimed and student_id not in students and student_id not in self._rows:
                self._rows[student_id] = row
                self.absent.append(student_id)

    def _best_way_to_match(
        self, students: Mapping[str, tuple[str, ...]]
    ) -> tuple[str, int, dict[str, list[int]]]:
        """One column serves the whole class, so that ids of different kinds are never compared."""
        best, most = None, 0
        kinds = list(zip(*students.values(), strict=True))
        unrelated = {plain_title(title) for title in self._origin.other_ids}
        columns = {
            title: _index(cells)
            for title, cells in self._layout.ids.items()
            if plain_title(title) not in unrelated
        }
        for alias, keys in enumerate(kinds):
            for title, rows_by_key in columns.items():
                matched = sum(loose_id(key) in rows_by_key for key in keys)
                # With aliases, a few can match by chance: a first name may be somebody's username.
                convincing = len(kinds) == 1 or 2 * matched > min(len(keys), len(rows_by_key))
                if convincing and matched > most:
                    best, most = (title, alias, rows_by_key), matched
        if best is None:
            raise UsageError(
                f"No submission's id, such as {next(iter(students))}, is in {self._path} "
                f"under {' or '.join(columns) or 'a fitting title'}.",
                f"Export {self._origin.export}, or grade without --gradebook.",
            )
        return best

    def _decimal_mark(self) -> str:
        """That of the grades and maxima that are there; with none, a comma wherever semicolons separate."""
        columns = {*self._layout.maxima, self._column + 1}  # Moodle's maximum follows the grade
        for cell in (self._sheet.cell(row, column) for row in self._sheet.rows for column in columns):
            if match := re.fullmatch(r"[\d.,]*\d([.,])\d\d?", cell):
                return match[1]
        return "," if self._sheet.separator == ";" else "."


def _open(path: Path) -> tuple[Sheet, Layout]:
    for sheet in read_sheets(path):
        for platform in (*PLATFORMS, PLAIN):
            if layout := platform.read_layout(sheet):
                return sheet, layout
    raise UsageError(
        f"{path} is not a gradebook that qgrade knows.",
        "Give the platform's export as it came, or a CSV file with an `id` column and one for the grades.",
    )


def _index(cells: dict[int, str]) -> dict[str, list[int]]:
    rows_by_key = defaultdict(list)
    for row, text in cells.items():
        for key in {text, text.partition("@")[0]} - {""}:
            rows_by_key[loose_id(key)].append(row)
    return dict(rows_by_key)


def _columns_called(asked: str, titles: dict[int, str]) -> list[int]:
    """By the whole title, by the title without the platform's additions, or by some words of it."""
    asked = asked.strip().casefold()
    spelled = {column: title.casefold() for column, title in titles.items()}
    words = re.compile(rf"(?<!\w){re.escape(asked)}(?!\w)")
    return (
        [column for column, title in spelled.items() if title == asked]
        or [column for column, title in titles.items() if _TITLE_DETAILS.sub("", title).casefold() == asked]
        or [column for column, title in spelled.items() if words.search(title)]
    )
