"""Which files of a submission are its own source code, within a budget of bytes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

_LANGUAGE_OF = {
    "py": "python",
    "java": "java",
    **dict.fromkeys(("c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"), "cpp"),
}
MAX_FILES = 200
MAX_FILE_BYTES = 500_000
MAX_TOTAL_BYTES = 1_000_000
_CROWDED = 30
_HUGE_BYTES = 50_000
_VENDORED = re.compile(
    r"(?:^|/)(?:site-packages|dist-packages|node_modules|third[-_]?party|vendor|eigen3?|nlohmann|boost)/",
    re.IGNORECASE,
)


class Source(NamedTuple):
    name: str
    language: str
    data: bytes


def language_of(name: str) -> str | None:
    return _LANGUAGE_OF.get(name.rpartition(".")[2].lower())


def read_sources(root: Path, names: Iterable[str], languages: Collection[str]) -> Iterator[Source]:
    """Huge files, crowded folders and deep ones come last, so that a library is what misses the budget."""
    own = [name for name in names if language_of(name) in languages and not _VENDORED.search(name)]
    crowd = Counter(map(dirname, own))
    own.sort(key=lambda name: (crowd[dirname(name)] > _CROWDED, name.count("/"), crowd[dirname(name)], name))
    budget = MAX_TOTAL_BYTES
    for name in sorted(own[:MAX_FILES], key=lambda name: (root / name).stat().st_size > _HUGE_BYTES):
        with open(root / name, "rb") as file:
            data = file.read(min(budget, MAX_FILE_BYTES))
        yield Source(name, language_of(name) or "", data)
        budget -= len(data)
        if not budget:
            return
