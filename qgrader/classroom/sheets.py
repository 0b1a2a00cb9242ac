"""CSV files: reading other people's so that they can be written back unchanged, and writing our own."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from qgrader.errors import UsageError
from qgrader.text import printable

Cell = str | float | None

MAX_MEGABYTES = 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # the last gives back the bytes of any other
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 20
_FORMULA_START = ("=", "+", "-", "@", "\t")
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

    def put(self, row: int, column: int, number: str) -> None:
        record = self._records[row]
        record[-1:-1] = [""] * (column + 2 - len(record))
        all_quoted = all(cell.endswith('"') for cell in record[:-1] if cell)
        quoted = all_quoted or record[column].endswith('"') or self.separator in number
        record[column] = f'"{number}"' if quoted else number

    def to_bytes(self) -> bytes:
        lines = (self.separator.join(record[:-1]) + record[-1] for record in self._records)
        return "".join(lines).encode(self._encoding)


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


def _read_text(path: Path) -> tuple[str, str]:
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > MAX_MEGABYTES * 10**6:
        raise UsageError(f"{path} is over {MAX_MEGABYTES} MB.", "Export only the columns that are needed.")
    # A table is no prose to judge an encoding by. With a sample this small, the first that fits wins.
    match = from_bytes(
        data, steps=1, chunk_size=2, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or data.startswith(_WORKBOOK_STARTS):
        raise UsageError(
            f"{path} is not a CSV file.", "If it is a workbook, save it as CSV UTF-8 and give that."
        )
    # With the byte order named, the mark stays in the text, and so is written back.
    orders = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
    encoding = orders[data[:2]] if match.encoding == "utf_16" else match.encoding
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
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_START) else text


def plain_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title).casefold()


def read_number(text: str) -> float | None:
    """A number with either decimal mark. None for anything else, and for 1,234, which could be two things."""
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
    writer.writerows(dict(zip(header, map(_spell, row), strict=False)) for row in rows)
    return output.getvalue().encode()


def _spell(cell: Cell) -> str:
    if isinstance(cell, str):
        text = printable(cell)
        return f"'{text}" if text.startswith(_FORMULA_START) else text
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else spell_number(cell)
