"""Choosing the reader for a file. Each is imported when it is needed, since start-up is most of a check."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO

from qgrader.archives import problems
from qgrader.archives.budget import Budget
from qgrader.archives.members import Member
from qgrader.archives.names import tidy_name
from qgrader.archives.signatures import HEAD_BYTES, archive_kind, describe
from qgrader.text import shown


def kind_of(path: Path) -> str | None:
    with path.open("rb") as file:
        return archive_kind(file.read(HEAD_BYTES))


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
            from qgrader.archives.zips import read_zip

            yield from read_zip(file, budget)
        case "seven_zip":
            from qgrader.archives.seven_zip import read_seven_zip

            yield from read_seven_zip(file, budget)
        case "tar":
            from qgrader.archives.tarballs import read_tar

            yield from read_tar(file, budget)
        case str(compression):
            from qgrader.archives.streams import DECOMPRESSORS
            from qgrader.archives.tarballs import read_compressed

            yield from read_compressed(file, budget, DECOMPRESSORS[compression])
