"""Reading a folder as if it were an archive. It is never changed, and links in it are never followed."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from qgrader.archives.members import Member, read_chunks
from qgrader.archives.names import fits, is_junk, tidy_name


def read_folder(folder: Path, leave_out: Callable[[Member], bool] = lambda _: False) -> Iterator[Member]:
    """Every entry but junk, in a fixed order. A folder that is left out is not entered."""
    root = os.path.realpath(folder)
    pending = [""]
    while pending:
        prefix = pending.pop()
        for name in sorted(os.listdir(os.path.join(root, prefix))):
            if is_junk(name):
                continue
            member = _member(root, prefix + name)
            if leave_out(member):
                continue
            yield member
            if member.kind == "folder" and fits(tidy_name(member.name)):
                pending.append(member.name + "/")


def _member(root: str, name: str) -> Member:
    path = os.path.join(root, name)
    status = os.lstat(path)
    if stat.S_ISREG(status.st_mode):
        return Member(name, "file", status.st_size, bool(status.st_mode & 0o100), _content(path))
    if stat.S_ISLNK(status.st_mode):
        target = os.readlink(path)
        if os.path.isabs(target) and Path(real := os.path.realpath(target)).is_relative_to(root):
            target = os.path.relpath(real, os.path.dirname(path))
        return Member(name, "link", target=target)
    return Member(name, "folder" if stat.S_ISDIR(status.st_mode) else "special")


def _content(path: str) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        yield from read_chunks(file)
