"""Reading a 7z. py7zr takes as much memory as a header asks for, so it runs in a capped process."""

import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import IO

import msgspec

from qgrader.archives import problems
from qgrader.archives.budget import Budget
from qgrader.archives.members import CHUNK_BYTES, Member, link_from_content
from qgrader.errors import GraderError

DAMAGED, ENCRYPTED, UNSUPPORTED, TOO_LARGE = range(10, 14)


def read_seven_zip(file: IO[bytes], budget: Budget) -> Iterator[Member]:
    if not find_spec("py7zr"):
        raise GraderError(
            "This is a 7z archive, and qgrade was installed without its 7z extra.",
            "Install it with `pip install py7zr`, or use a zip instead.",
        )
    # -P keeps the current folder, which may be a student's, off the import path.
    command = [sys.executable, "-P", "-m", "qgrader.archives.seven_zip_child"]
    # py7zr refuses a name that a link would lead out of the current folder, though it writes nothing there.
    with subprocess.Popen(
        command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=os.sep
    ) as child:
        try:
            yield from _members(child, budget)
        finally:
            child.kill()


def _members(child: "subprocess.Popen[bytes]", budget: Budget) -> Iterator[Member]:
    output = child.stdout
    assert output

    def content(size: int) -> Iterator[bytes]:
        while size:
            chunk = output.read(min(size, CHUNK_BYTES))
            if not chunk:
                _check_ending(child)
                return
            size -= len(chunk)
            yield chunk

    index = [Member(*row) for row in msgspec.json.decode(output.readline() or b"[]")]
    budget.foresee(index)
    for member in index:
        chunks = content(member.size)
        yield link_from_content(member._replace(chunks=chunks))
        for unread in chunks:
            budget.spend_skipped(len(unread))
    output.close()
    _check_ending(child)


def _check_ending(child: "subprocess.Popen[bytes]") -> None:
    code = child.wait()
    if code == ENCRYPTED:
        raise problems.encrypted()
    if code == UNSUPPORTED:
        raise problems.unknown_compression()
    if code == TOO_LARGE:
        raise problems.too_large("takes too much memory or time to unpack as a 7z; a zip needs less")
    if code == DAMAGED:
        raise problems.damaged("it is cut short or corrupted")
    if code:
        raise GraderError(
            f"The 7z reader stopped with status {code}.", "Check that py7zr works, then run again."
        )
