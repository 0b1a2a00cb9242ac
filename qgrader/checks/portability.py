"""Warnings about what works on the student's computer and may not on another. No code is run."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from qgrader.archives import Submission
from qgrader.assignment import Assignment
from qgrader.checks.imports import ImportScan
from qgrader.filekinds import HEAD_BYTES, SOURCE_BYTES, is_compiled, is_own_source
from qgrader.results import Finding
from qgrader.text import decode, listed, plural, shown

_MOST_PATHS = 10
_MOST_CANDIDATES = 30

# Each starts with a fixed character and looks behind it afterwards, which is far quicker to search for.
_UNIX_PATH = re.compile(
    rb"/(?:(?<![\w.~/*)}\]\x80-\xff-]/)|(?<=\s-[IL]/))"
    rb"(?:home|Users|root|Volumes|mnt|media|content/drive|kaggle|[cd]/Users|cygdrive)/"
)
# "Q:\n" and "x:\t" are text with an escape, not drives.
_WINDOWS_PATH = re.compile(
    rb":(?<=[A-Za-z]:)(?<![\w%\\$].:)(?:\\\\|/|\\(?![ntr]|x1b|033|u001[bB])|\\(?=te?mp\b|[a-z]+\\[^ntr]))\w\w"
)
_PATH_END = re.compile(rb"[\s\"'`;,)]")
# What comes before a path in a URL or on a #! line.
_EXCUSED = re.compile(rb"://[^\s\"']*\Z|\A(?:\xef\xbb\xbf)?#!")


def portability_warnings(
    submission: Submission, assignment: Assignment, forbidden: set[str]
) -> list[Finding]:
    """One pass over the files: the head of each, and the first megabyte of source code."""
    compiled: list[str] = []
    windows_scripts: list[str] = []
    paths: list[Finding] = []
    imports = ImportScan(submission.files, assignment.environment)
    for name in submission.files:
        if name in forbidden:
            continue
        source = is_own_source(name)
        with open(os.path.join(submission.root, name), "rb", buffering=0) as file:
            data = file.read(SOURCE_BYTES if source else HEAD_BYTES)
        if is_compiled(name, data):
            compiled.append(name)
        elif source:
            paths += islice(_absolute_paths(name, data), _MOST_PATHS - len(paths))
            if name.lower().endswith((".bash", ".sh")) and b"\r" in data:
                windows_scripts.append(name)
            if name.endswith(".py"):
                imports.read(name, data)
    return [*_compiled_files(compiled), *paths, *_line_endings(windows_scripts), *imports.warnings]


def _compiled_files(names: list[str]) -> Iterator[Finding]:
    if names:
        yield Finding(
            "compiled-file",
            "warning",
            f"{plural(len(names), 'compiled file')}: {listed(names)}.",
            "Hand in source code and let the build script compile it: a program built on your computer "
            "may be out of date, or not run here. `qgrade pack` leaves compiled files out.",
            names[0],
        )


def _line_endings(names: list[str]) -> Iterator[Finding]:
    if names:
        yield Finding(
            "windows-line-endings",
            "warning",
            f"Windows line endings (CRLF), which bash misreads, in {listed(names)}.",
            "qgrade converts the build script before running it. Save scripts with LF endings "
            "(in VS Code, click CRLF in the status bar) so that they work anywhere.",
            names[0],
        )


def _absolute_paths(name: str, data: bytes) -> Iterator[Finding]:
    """The first absolute path on each line."""
    starts = [match.start() for match in islice(_UNIX_PATH.finditer(data), _MOST_CANDIDATES)]
    starts += [match.start() - 1 for match in islice(_WINDOWS_PATH.finditer(data), _MOST_CANDIDATES)]
    last_line = 0
    for start in sorted(starts):
        before = data[max(0, start - 200) : start].rpartition(b"\n")[2]
        if _EXCUSED.search(before) or (line := data.count(b"\n", 0, start) + 1) == last_line:
            continue
        last_line = line
        path = decode(_PATH_END.split(data[start : start + 200])[0])
        yield Finding(
            "absolute-path",
            "warning",
            f"{shown(path)} is a path on your computer, and will not exist where this is graded.",
            'Use a path relative to the build script\'s folder, such as "model.json".',
            name,
            line,
        )
