"""Which files of a submission are its own source code, within a budget of bytes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

import msgspec

from qgrader.filekinds import is_library, is_own_source, language_of
from qgrader.text import decode

LANGUAGES = ("python", "java", "cpp")
MAX_FILES = 200
MAX_FILE_BYTES = 500_000
MAX_TOTAL_BYTES = 1_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # of all together, with their pictures
_CROWDED = 30
_HUGE_BYTES = 50_000
_NOTEBOOK = re.compile(r"\.ipynb$", re.IGNORECASE)


class Source(NamedTuple):
    name: str
    language: str
    data: bytes  # in UTF-8


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def read_sources(
    root: Path, names: Iterable[str], languages: Collection[str] = LANGUAGES
) -> Iterator[Source]:
    """Huge files, crowded folders and deep ones come last, so that a library is what misses the budget."""
    own = {name: language for name in names if (language := _compared_as(name)) and language in languages}
    crowd = Counter(map(dirname, own))

    def remoteness(name: str) -> tuple[bool, bool, int, int, str]:
        return is_library(name), crowd[dirname(name)] > _CROWDED, name.count("/"), crowd[dirname(name)], name

    sizes = {name: (root / name).stat().st_size for name in sorted(own, key=remoteness)[:MAX_FILES]}
    budget, notebook_budget = MAX_TOTAL_BYTES, MAX_NOTEBOOK_BYTES
    for name in sorted(sizes, key=lambda name: sizes[name] > _HUGE_BYTES):
        if not _NOTEBOOK.search(name):
            with open(root / name, "rb") as file:
                data = _as_utf8(file.read(MAX_FILE_BYTES))
        elif sizes[name] <= notebook_budget:
            notebook_budget -= sizes[name]
            data = _code_cells((root / name).read_bytes())
        else:
            continue
        data = data[: min(budget, MAX_FILE_BYTES)]
        yield Source(name, own[name], data)
        budget -= len(data)
        if not budget:
            return


def _compared_as(name: str) -> str | None:
    """Python's libraries are installed, not handed in, so Python under `vendor/` is somebody's work."""
    name = _NOTEBOOK.sub(".py", name)
    language = language_of(name)
    is_own = is_own_source(name) if language == "python" else not is_library(name)
    return language if is_own else None


def _as_utf8(data: bytes) -> bytes:
    return decode(data).encode()


def _code_cells(data: bytes) -> bytes:
    try:
        cells = msgspec.json.decode(_as_utf8(data), type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError):
        return b""
    return "\n\n".join("".join(cell.source) for cell in cells if cell.cell_type == "code").encode()
