"""CSV files: reading other people's so that they can be written back unchanged, and writing our own."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from qgrader.errors import UsageError
from qgrader.text import encoding_of, printable

Cell = str | float | None

MAX_MEGABYTES = 20
_MAX_MISTAKES = 500
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 20
FORMULA_START = ("=", "+", "-", "@", "\t")
_NUMBER = re.compile(r"(?P<whole>\d{1,3}(?:[., ]\d{3})+(?=[.,])|\d*)(?:(?P<mark>[.,])(?P<part>\d+))?")


class Sheet:
    """A table that remembers how every cell was spelled, which the csv module forgets."""

    def __init__(self, records: list[list[str]], header_row: int, separator: str, encoding: str) -> None:
        self._records = records  # each ends with its line ending
        self._encoding = encoding
        self.separator = separator
        self.header = [_value(cell) for cell in records[header_row][:-1]]
        self.rows = range(header_row + 1, len(records))

    def find(self, *titles: str) -> int | None:
        """The column with the first of these titles that is there, whatever its case and spacing."""
        spelled = [plain_title(title) for title in self.header]
        return next((spelled.index(title) for title in map(plain_title, titles) if title in spelled), None)

    def cells(self, row: int) -> list[str]:
        return [_value(cell) for cell in self._records[row][:-1]]

    def cell(self, row: int, column: int | None) -> str:
        record = self._records[row]
        return _value(record[column]) if column is not None and column < len(record) - 1 else ""

    def column(self, *columns: int | None) -> dict[int, str]:
        """Each row's text in these columns, joined by spaces."""
        return {row: " ".join(self.cell(row, column) for column in columns).strip() for row in self.rows}

    def put(self, row: int, column: int, text: str) -> None:
        record = self._records[row]
        record[-1:-1] = [""] * (column + 2 - len(record))
        all_quoted = all(cell.endswith('"') for cell in record[:-1] if cell)
        needs_quotes = any(mark in text for mark in (self.separator, '"', "\n"))
        quoted = all_quoted or record[column].endswith('"') or needs_quotes
        record[column] = '"' + text.replace('"', '""') + '"' if quoted else text

    def add_column(self, title: str) -> int:
        rows = [self.rows.start - 1, *(row for row in self.rows if any(self.cells(row)))]
        column = max(len(self._records[row]) - 1 for row in rows)
        for row in rows:
            self.put(row, column, "" if row in self.rows else title)
        self.header = self.cells(rows[0])
        return column

    def to_bytes(self) -> bytes:
        lines = (self.separator.join(record[:-1]) + record[-1] for record in self._records)
        # Only a comment can lack a place in the encoding, and Moodle reads it as HTML.
        return "".join(lines).encode(self._encoding, "xmlcharrefreplace")


class BadCells:
    """Mistakes in staff's files, gathered so that one run lists them all."""

    def __init__(self) -> None:
        self._found: list[str] = []

    @contextmanager
    def at(self, path: Path, row: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._found.append(f"{path}, row {row + 1}: {error}.")
            if len(self._found) == _MAX_MISTAKES:
                self._found.append("The rest was not read.")
                self.refuse()

    def fits_header(self, path: Path, sheet: Sheet, row: int) -> bool:
        with self.at(path, row):
            if any(sheet.cells(row)[len(sheet.header) :]):
                raise ValueError(
                    f"it has more cells than the header; put quotes around any with `{sheet.separator}`"
                )
            return True
        return False

    def refuse(self) -> None:
        if self._found:
            raise UsageError("\n".join(self._found), "Nothing was changed. Mend that and run again.")


def read_sheets(path: Path) -> Iterator[Sheet]:
    """The file read with each of its first rows as the header, since a title may stand above the real one."""
    text, encoding = _read_text(path)
    readings = {separator: _split(text, separator) for separator in _SEPARATORS if separator in text}
    for row in range(_MAX_TITLE_ROWS):
        widths = {
            separator: len(records[row]) for separator, records in readings.items() if row < len(records)
        }
        if widths:
            separator = max(widths, key=widths.__getitem__)
            yield Sheet(readings[separator], row, separator, encoding)


def open_table(path: Path) -> Sheet | None:
    """A file of our own kinds, all of which have a column `id`."""
    return next((sheet for sheet in read_sheets(path) if sheet.find("id") is not None), None)


def _read_text(path: Path) -> tuple[str, str]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > MAX_MEGABYTES * 10**6:
        raise UsageError(f"{path} is over {MAX_MEGABYTES} MB.", "Export only the columns that are needed.")
    if data.startswith(_WORKBOOK_STARTS):
        raise UsageError(
            f"{path} is not a CSV file.", "If it is a workbook, save it as CSV UTF-8 and give that."
        )
    encoding = encoding_of(data)
    return data.decode(encoding), encoding


def _split(text: str, separator: str) -> list[list[str]]:
    pattern = rf'((?:\ufeff? *"[^"]*+(?:""[^"]*+)*+")?[^{separator}\r\n]*)([{separator}]|\r*\n|\r|\Z)'
    records: list[list[str]] = [[]]
    for match in re.finditer(pattern, text):
        records[-1].append(match[1])
        if match[2] != separator:
            records[-1].append(match[2])
            if not match[2]:
                break
            records.append([])
    return records


def _value(cell: str) -> str:
    text = cell.lstrip("\ufeff").strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"').strip()
    # The two ways to tell a spreadsheet that something is text.
    marked = text.startswith(("'", '="')) and re.fullmatch(r"""'([-=+@\t\d].*)|="(\w*)\"""", text, re.DOTALL)
    return marked[1] or marked[2] if marked else text


def plain_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title).casefold()


def read_number(text: str) -> float | None:
    """A number with either decimal mark. None for anything else, and for 1,234, which could be two things."""
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"\d([.,]\d+)?[eE][-+]\d\d", text):
        return float(text.replace(",", "."))
    match = _NUMBER.fullmatch(text)
    if not text or not match or re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        return None
    return float(f"{re.sub(r'[., ]', '', match['whole'])}.{match['part'] or 0}")


def spell_number(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")


def write_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """A CSV file in which text stays text: a spreadsheet would run a cell that begins with =."""
    output = io.StringIO()
    writer = csv.DictWriter(output, header)
    writer.writeheader()
    writer.writerows(dict(zip(header, map(spell_cell, row), strict=False)) for row in rows)
    return output.getvalue().encode()


def spell_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        text = printable(cell)
        return f"'{text}" if text.startswith(FORMULA_START) else text
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else spell_number(cell)
