"""The work folder: filling it, and measuring what a submission has added to it."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from qgrader.errors import GraderError

_BLOCK = 4096  # the least that a name costs, so that a flood of empty files counts
_MAX_DEPTH = 400
_LEAST_ROOM = 16 * _BLOCK


class Workspace:
    """Once a submission has run here, nothing follows a link in it."""

    def __init__(self, folder: Path, owner: int | None, max_bytes: int) -> None:
        self.folder = folder
        self.root = folder / "submission"
        self.home = folder / ".home"
        self.temp = folder / ".tmp"
        self.owner = owner
        self.max_bytes = max_bytes  # grows by the size of the submission's own files
        self._hand_over(folder)
        for made in (self.root, self.home, self.temp):
            self._make_folder(made)

    def copy(self, tree: Path) -> None:
        pending = [(str(tree), str(self.root))]
        while pending:
            source, target = pending.pop()
            for entry in list(os.scandir(source)):
                copy = os.path.join(target, entry.name)
                if entry.is_dir(follow_symlinks=False):
                    self._make_folder(copy)
                    pending.append((entry.path, copy))
                elif entry.is_file(follow_symlinks=False):
                    shutil.copyfile(entry.path, copy)
                    times = entry.stat()
                    os.utime(copy, ns=(times.st_atime_ns, times.st_mtime_ns))  # make goes by them
                    self._hand_over(copy)

    def write(self, name: str, data: bytes) -> None:
        path = self.root / name
        if not path.resolve().is_relative_to(self.root):
            raise ValueError(f"{name} is outside the submission")
        for parent in reversed(path.parents):
            if not parent.exists():
                self._make_folder(parent)
        if path.exists():
            self.max_bytes -= _cost(path.stat())
        path.write_bytes(data)
        self._hand_over(path)

    def _make_folder(self, path: Path | str) -> None:
        os.mkdir(path)
        self._hand_over(path)

    def _hand_over(self, path: Path | str) -> None:
        os.chmod(path, 0o700)  # most archives lose the run bit
        if self.owner is not None:
            os.chown(path, self.owner, self.owner)
        self.max_bytes += _cost(os.stat(path))

    def over_limit(self, unnamed: Iterable[os.stat_result] = ()) -> bool:
        """`unnamed` are files that were deleted but are still open."""
        room = self.max_bytes - sum(map(_cost, unnamed))
        if sys.platform == "win32":  # which cannot open a folder
            return _size_by_name(self.folder) > room
        return _room_left(str(self.folder), None, room, 0) < 0

    def require_room(self, *, complained: bool = False) -> None:
        """A full disk is never a grade. After a complaint it counts as full if the limit would not fit."""
        needed = self.max_bytes if complained else _LEAST_ROOM
        disk = shutil.disk_usage(self.folder)
        lack = "is full" if disk.total and disk.free < needed else None
        if sys.platform != "win32":
            names = os.statvfs(self.folder)  # some file systems have no fixed number, and say 0
            if names.f_files and names.f_favail < needed // _BLOCK:
                lack = lack or "is full: it has no inodes left for more files"
        if lack:
            raise GraderError(
                f"The disk that holds the work folder {lack}.",
                "Make room, or set TMPDIR to a folder on a larger disk, then run again.",
            )


def _cost(status: os.stat_result) -> int:
    return max(status.st_size, _BLOCK)


def _size_by_name(folder: Path) -> int:
    size = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                size += _cost(os.lstat(os.path.join(parent, name)))
    return size


def _room_left(name: str, parent: int | None, room: int, depth: int) -> int:
    """Subtract a folder's contents from `room`, stopping below zero. They may change meanwhile."""
    if depth > _MAX_DEPTH:
        return -1
    try:
        folder = _open_folder(name, parent)
    except OSError:
        return room
    inner = []
    try:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    status = entry.stat(follow_symlinks=False)
                    room -= _cost(status)
                    if stat.S_ISDIR(status.st_mode):
                        inner.append(entry.name)
                if room < 0:
                    break
        for name in inner:
            if room >= 0:
                room = _room_left(name, folder, room, depth + 1)
        return room
    finally:
        os.close(folder)


def _open_folder(name: str, parent: int | None) -> int:
    """Open a folder to list it, even one that was made unreadable to hide what it holds."""
    no_links = os.O_DIRECTORY | os.O_NOFOLLOW
    handle = os.open(name, getattr(os, "O_PATH", os.O_RDONLY) | no_links, dir_fd=parent)
    try:
        if (mode := os.fstat(handle).st_mode) & 0o500 != 0o500:
            os.chmod(f"/proc/self/fd/{handle}", mode | 0o500)
        return os.open(".", os.O_RDONLY, dir_fd=handle)
    finally:
        os.close(handle)
