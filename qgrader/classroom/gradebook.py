"""The course's own gradebook export, with one column filled in and nothing else touched."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from qgrader.classroom.names import loose_id
from qgrader.classroom.platforms import MOODLE, PLAIN, PLATFORMS, Layout, Platform, rows_of_groups
from qgrader.classroom.rows import Row
from qgrader.classroom.sheets import FORMULA_START, Sheet, plain_title, read_number, read_sheets, spell_number
from qgrader.classroom.works import Work
from qgrader.errors import UsageError
from qgrader.text import listed, plural, printable

_NEW_TITLE = "qgrade"
_EMPTY = ("", "needs grading")  # the latter is Blackboard's
_NOBODY = ("", "total", "sum", "average", "mean", "median")  # under a roster of one's own
_TITLE_DETAILS = re.compile(r" \(\d+\)$| \[[^\]]*\] *(\|\d+)?$| Points Grade.*")
_MAX_LISTED = 50


class Gradebook:
    def __init__(self, path: Path, column: str | None = None, filled_before: str | None = None) -> None:
        self._path = path
        self._sheet, self._layout, self.platform = _open(path)
        if not any(any(cells.values()) for cells in self._layout.ids.values()):
            raise UsageError(f"{path} has no students.", "Export the gradebook again, with the whole class.")
        self.is_worksheet = self._layout.worksheet
        self.notices: list[str] = []
        self._column = self._choose_column(column, filled_before)
        self.title = printable(self._sheet.header[self._column])
        self._maximum = self._read_maximum()
        self.absent: list[str] = []  # ids of those with a row and no submission
        self._problems: dict[str, str] = {}  # by id: why a grade cannot be entered
        self._rows: dict[str, int] = {}
        self._usual = next(iter(self._layout.ids.values()))  # the ids that the absent go by

    def rows_of_groups(self, works: Mapping[str, Work]) -> dict[str, list[int]]:
        """By the work's id. Empty unless this is a group assignment's worksheet."""
        names = {one: work.name for one, work in works.items() if work.platform == MOODLE.name}
        return rows_of_groups(self._layout, names) if names else {}

    def members(self, groups: dict[str, list[int]]) -> dict[str, str]:
        ids = {row: one for one, row in self._rows.items()}
        return {ids[row]: group for group, rows in groups.items() for row in rows if row in ids}

    def former_ids(self) -> dict[str, str]:
        """What students went by while they were absent, where their files gave them another id."""
        usual = {one: printable(self._usual.get(row, "")) for one, row in self._rows.items()}
        return {one: former for one, former in usual.items() if former and former not in self._rows}

    def aliases(self) -> dict[str, list[str]]:
        """Whom each login or address means. A number of another kind is too easily a slip for an id."""
        found = defaultdict(list, {loose_id(former): [one] for one, former in self.former_ids().items()})
        for one, row in self._rows.items():
            for text in {cells.get(row, "") for cells in self._layout.ids.values()} - {"", one}:
                if not (key := loose_id(text)).isdecimal() and one not in found[key]:
                    found[key].append(one)
        return found

    def add_times(self, work: Work, student_id: str) -> bool:
        """False if the worksheet has a later time than this work is known to have: that of other work."""
        row = self._rows.get(student_id)
        if row is None or not work.platform == self.platform.name == MOODLE.name:
            return True
        work.extension = self._layout.extensions.get(row, work.extension)
        time = self._layout.times.get(row)
        if not work.time or (time and work.has_old_time):
            work.time, work.late = time, row in self._layout.late
        return not (time and work.time and time > work.time)

    def annotate(self, row: Row) -> None:
        """Add the student's name, or why there is no place for their grade."""
        if row.id in self._rows:
            row.name = printable(self._layout.names.get(self._rows[row.id], "")) or row.name
        elif row.status != "missing":
            lack = "No row of the gradebook has this id, so enter this grade by hand."
            row.reasons = [*row.reasons, self._problems.get(row.id, lack)]

    def fill(self, rows: list[Row], our_comments: Callable[[str], Collection[str]] = lambda one: ()) -> bytes:
        """`our_comments` gives all that a student was ever given through qgrade. No other is replaced."""
        maximum, mark = self._maximum, self._decimal_mark()
        foreign, changed, capped, commented = [], [], [], []
        for row in rows:
            if row.id not in self._rows or row.score is None or row.state != "ready":
                continue
            place = self._rows[row.id]
            before = self._sheet.cell(place, self._column)
            scaled = row.score * maximum / row.max_score if maximum and row.max_score else row.score
            if self._layout.worksheet and maximum and row.score > row.max_score:
                capped.append(row.id)
                scaled = maximum
            grade = spell_number(scaled + 1e-9)  # so that a half rounds up, as it does by hand
            if read_number(before) is None and before.lower() not in _EMPTY:
                foreign.append(f"{row.id} ({printable(before)}; qgrade has {grade})")
            elif read_number(before) != float(grade):
                if read_number(before) is not None:
                    changed.append(f"{row.id} ({before} to {grade})")
                self._sheet.put(place, self._column, grade.replace(".", mark))
            if not self._put_comment(place, row.comment, our_comments(row.id)):
                commented.append(row.id)
        for what, ids in (
            ("These cells of the gradebook are not plain numbers, and were left as they are", foreign),
            (f"{plural(len(changed), 'grade')} in the gradebook changed", changed),
            ("Moodle takes no more than the maximum, so that is what these have in the worksheet", capped),
            ("These have other feedback in the worksheet, which was left in place of the comment", commented),
        ):
            self.notices += [f"{what}: {listed(ids, _MAX_LISTED)}."] if ids else []
        return self._sheet.to_bytes()

    def _put_comment(self, row: int, comment: str, ours: Collection[str]) -> bool:
        """False if somebody else's words are in the way."""
        column = self._layout.comments
        if column is None or (before := self._sheet.cell(row, column)) == comment:
            return True
        if before and before not in ours:
            return not comment
        # The space keeps a spreadsheet from running it, and does not show in Moodle.
        self._sheet.put(row, column, f" {comment}" if comment.startswith(FORMULA_START) else comment)
        return True

    def _choose_column(self, asked: str | None, filled_before: str | None) -> int:
        """Without `asked`, only one that is surely this assignment's."""
        titles = {column: self._sheet.header[column] for column in self._layout.maxima}
        found = _columns_called(asked, titles) if asked else self._surely_ours(titles, filled_before)
        if len(found) == 1:
            return found[0]
        is_roster = self.platform is PLAIN and not found
        if is_roster and (asked or not any(map(self._may_hold_grades, titles))):
            title = (asked or filled_before or _NEW_TITLE).strip()
            if self._sheet.find(title) is None:
                self.notices.append(f"The gradebook had no column for these grades, so “{title}” was added.")
                return self._sheet.add_column(title)
        if not titles:
            raise UsageError(
                f"{self._path} has no column that takes points.",
                "Create the assignment on the platform and export again, or add a column for the grades.",
            )
        cause = f"no grade column called “{asked}”" if asked else "no column that is surely this assignment's"
        cause = "several columns that could take the grades" if found else cause
        choices = [titles[column] for column in found or titles]
        choices += ["or a new title, to add a column"] if self.platform is PLAIN else []
        raise UsageError(f"{self._path} has {cause}.", "\n  ".join(["Name one with --column:", *choices]))

    def _surely_ours(self, titles: dict[int, str], filled_before: str | None) -> list[int]:
        if self._layout.worksheet:
            return list(titles)
        # An import gives a new column its number.
        for form in (printable, lambda title: _TITLE_DETAILS.sub("", printable(title))):
            if same := [column for column, title in titles.items() if form(title) == filled_before]:
                return same
        return [column for column in titles if not self._filled_cells(column)]

    def _filled_cells(self, column: int) -> list[str]:
        ids = self._layout.ids.values()
        cells = (
            self._sheet.cell(row, column) for row in self._sheet.rows if any(one.get(row) for one in ids)
        )
        return [cell for cell in cells if cell.lower() not in _EMPTY]

    def _may_hold_grades(self, column: int) -> bool:
        return any(read_number(cell) is not None for cell in self._filled_cells(column))

    def _read_maximum(self) -> float | None:
        title, written = self.title, self._layout.maxima.get(self._column, "")
        maximum = read_number(written)
        if written and maximum is None:
            raise UsageError(
                f"In {self._path}, the maximum of “{title}” is `{written}`, which is not a plain number.",
                "Export the gradebook again, with the assignment graded in points.",
            )
        if not maximum and self.platform is not PLAIN:
            self.notices.append(f"The gradebook gives no maximum for “{title}”, so scores are not scaled.")
        return maximum

    def match(self, works: Mapping[str, Work]) -> None:
        """Find each student's row, and the rows of those who handed in nothing."""
        width = max((len(work.known_as) for work in works.values()), default=1)
        students = {one: (*work.known_as, *work.known_as[:1] * width)[:width] for one, work in works.items()}
        origins = Counter(work.platform for work in works.values())
        origin = max((PLAIN, *PLATFORMS), key=lambda platform: origins[platform.name])
        title, alias, rows_by_key = self._best_way_to_match(students, origin)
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
            self.notices.append(
                f"These match no single row of the gradebook: {listed(list(self._problems), _MAX_LISTED)}."
            )
        if title == "name":
            self.notices.append(
                "The gradebook lacks the files' ids, so students were matched to it by full name."
            )
        self._usual = self._layout.ids[title] if alias == 0 else self._usual
        claimed = {row for key in claimants for row in rows_by_key.get(key, [])}
        for row, text in self._usual.items():
            student_id = printable(text)
            is_taken = row in claimed or student_id in students or student_id in self._rows
            if not is_taken and plain_title(text) not in _NOBODY:
                self._rows[student_id] = row
                self.absent.append(student_id)

    def _best_way_to_match(
        self, students: Mapping[str, tuple[str, ...]], origin: Platform
    ) -> tuple[str, int, dict[str, list[int]]]:
        """One column serves the whole class, so that ids of different kinds are never compared."""
        if not students:
            return next(iter(self._layout.ids)), 0, {}
        best, most = None, 0
        kinds = list(zip(*students.values(), strict=True))
        unrelated = {plain_title(title) for title in origin.other_ids}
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
                f"Export {origin.export}, or grade without --gradebook.",
            )
        return best

    def _decimal_mark(self) -> str:
        """That of the grades and maxima that are there; with none, a comma wherever semicolons separate."""
        columns = {*self._layout.maxima, self._column + 1}  # Moodle's maximum follows the grade
        for cell in (self._sheet.cell(row, column) for row in self._sheet.rows for column in columns):
            if match := re.fullmatch(r"[\d.,]*\d([.,])\d\d?", cell):
                return match[1]
        return "," if self._sheet.separator == ";" else "."


def _open(path: Path) -> tuple[Sheet, Layout, Platform]:
    for sheet in read_sheets(path):
        for platform in (*PLATFORMS, PLAIN):
            if layout := platform.read_layout(sheet):
                return sheet, layout, platform
    raise UsageError(
        f"{path} is not a gradebook that qgrade knows.",
        "Give the platform's export as it came, or a CSV file with an `id` column.",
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
