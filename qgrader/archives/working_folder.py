"""Walking a student's working folder, and noting what tools made and what git ignores."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from qgrader.archives.names import is_junk
from qgrader.text import decode

GENERATED, ENVIRONMENT, NOT_A_FILE = "generated", "Python environment", "not a readable file"
IGNORED, LOG = "ignored by git", "log or backup"

_GENERATED = GitIgnoreSpec.from_lines(
    [
        *("__pycache__/", ".*_cache/", ".hypothesis/", ".tox/", ".ipynb_checkpoints/", "*.egg-info/"),
        *("node_modules/", ".gradle/", "CMakeFiles/", "CMakeCache.txt", "*.dSYM/", "*.gch", "*.pch"),
        *(".idea/", ".vs/", ".vscode/", "*.tlog", "*.ilk", "*.idb", ".*.swp"),
    ]
)
_LOGS = GitIgnoreSpec.from_lines(["*.log", "*~", "nohup.out", "events.out.tfevents.*"])
# Only these are left out of an environment, since people do keep their project in its top folder.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT_PARTS = {
    *_ENVIRONMENT_MARKS,
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "library",
    "scripts",
    "share",
}


class Entry(NamedTuple):
    """A folder's name ends in a slash. `reason` says why it might be left out, and is empty if it stays."""

    name: str
    reason: str


def walk(root: Path) -> Iterator[Entry]:
    """Links are followed, as the student's program follows them. Tools' own folders are not entered."""
    pending: list[tuple[Entry, list[tuple[str, GitIgnoreSpec]], tuple[str, ...]]] = [(Entry("", ""), [], ())]
    while pending:
        folder, rules, above = pending.pop()
        above = (*above, os.path.realpath(root / folder.name))
        children = sorted(os.scandir(root / folder.name), key=lambda child: child.name)
        rules = rules + _ignore_rules(root, folder.name)
        in_environment = any(child.name in _ENVIRONMENT_MARKS for child in children)
        for child in children:
            is_folder = os.path.isdir(child)
            name = folder.name + child.name + "/" * is_folder
            if is_junk(name) or _GENERATED.match_file(name):
                yield Entry(name, GENERATED)
            elif in_environment and child.name.lower() in _ENVIRONMENT_PARTS:
                yield Entry(name, ENVIRONMENT)
            elif not _can_be_read(child, is_folder, above):
                yield Entry(name, NOT_A_FILE)
            elif not is_folder and _LOGS.match_file(child.name):
                yield Entry(name, LOG)
            else:
                entry = Entry(name, folder.reason or (IGNORED if _git_ignores(name, rules) else ""))
                yield entry
                if is_folder:
                    pending.append((entry, rules, above))


def _can_be_read(child: os.DirEntry[str], is_folder: bool, above: tuple[str, ...]) -> bool:
    if is_folder and child.is_symlink():
        target = os.path.realpath(child)
        if any(Path(folder).is_relative_to(target) for folder in above):
            return False  # It leads in a circle.
    return (is_folder or os.path.isfile(child)) and os.access(child, os.R_OK)


def _ignore_rules(root: Path, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
    path = root / folder / ".gitignore"
    if not path.is_file():
        return []
    lines = decode(path.read_bytes()).splitlines()
    return [(folder, GitIgnoreSpec.from_lines(filter(_is_well_formed, lines)))]


def _is_well_formed(line: str) -> bool:
    """git passes over a malformed line, where pathspec would refuse the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _git_ignores(name: str, rules: list[tuple[str, GitIgnoreSpec]]) -> bool:
    """The nearest .gitignore that has a say decides."""
    verdicts = (spec.check_file(name.removeprefix(folder)).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
