"""Choosing the reader for a file."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO

from qgrader.archives import problems
from qgrader.archives.budget import Budget
from qgrader.archives.members import Member
from qgrader.archives.names import tidy_name
from qgrader.archives.seven_zip import read_seven_zip
from qgrader.archives.signatures import HEAD_BYTES, archive_kind, describe
from qgrader.archives.streams import DECOMPRESSORS
from qgrader.archives.submission import build_scripts
from qgrader.archives.zips import read_zip
from qgrader.text import shown

# The entries that together mark a zip as one PyTorch, Keras, Stable-Baselines3 or Java file.
_FILE_FORMATS = (
    (r"[^/]+/data\.pkl", r"[^/]+/(?:data/0|version|\.data/version)"),
    (r"model\.weights\.(?:h5|npz)", r"config\.json"),
    (r"policy\.pth", r"data"),
    (r"META-INF/MANIFEST\.MF",),
)


def head_of(path: Path, size: int = HEAD_BYTES) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def holds_files(path: Path, budget: Budget) -> bool:
    """Whether it is an archive that a person made. Many a saved model is a zip too."""
    kind = archive_kind(head_of(path))
    if kind != "zip":
        return kind is not None
    names = [tidy_name(member.name) for member in read_archive(path, budget)]
    is_npz = {name[-4:] for name in names} == {".npy"}
    is_one_file = is_npz or any(
        all(any(re.fullmatch(mark, name) for name in names) for mark in marks) for marks in _FILE_FORMATS
    )
    return not is_one_file or bool(build_scripts(names))


def read_archive(path: Path, budget: Budget) -> Generator[Member, None, None]:
    """The entries of an archive of any kind. Bad bytes, in a header or in content, raise SubmissionError."""
    with path.open("rb") as file:
        for member in problems.blaming_the_archive(_read(file, budget), "it is cut short or corrupted"):
            cause = f"{shown(tidy_name(member.name))} is cut short or corrupted"
            yield member._replace(chunks=problems.blaming_the_archive(_as_declared(member), cause))


def _as_declared(member: Member) -> Iterator[bytes]:
    size = 0
    for chunk in member.chunks:
        size += len(chunk)
        yield chunk
    if size < member.size:
        raise EOFError


def _read(file: IO[bytes], budget: Budget) -> Iterator[Member]:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    match archive_kind(head):
        case None if not head:
            raise problems.not_an_archive("The file is empty (0 bytes).")
        case None:
            raise problems.not_an_archive(f"This is not a zip or a tarball: it is {describe(head)}.")
        case "rar":
            raise problems.rar()
        case "zip":
            yield from read_zip(file, budget)
        case "seven_zip":
            yield from read_seven_zip(file, budget)
        case str(kind):
            from qgrader.archives.tarballs import (
                read_compressed,
                read_tar,
            )  # slow to load, and most send zips

            yield from (
                read_tar(file, budget)
                if kind == "tar"
                else read_compressed(file, budget, DECOMPRESSORS[kind])
            )
