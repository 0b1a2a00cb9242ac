"""The output folder: one run at a time, whole and private files only, and never over a person's edits."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from qgrader.errors import UsageError

STATE_FOLDER = ".qgrade"
T = TypeVar("T")


class OutputFolder(ExitStack):
    """Entering locks a folder that has been graded into. Any other is not touched before `create`."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root
        self.state = root / STATE_FOLDER
        self.notices: list[str] = []
        self._locked = False

    def __enter__(self) -> "OutputFolder":
        if os.path.isdir(self.state):
            self.create()
        return self

    def create(self) -> None:
        import fcntl  # which Windows lacks

        if self._locked:
            return
        try:
            make_folder(self.state / "written")
            lock = self.enter_context(_open_private(self.state / "lock"))
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.root}: {error.strerror}.", "Give -o another folder."
            ) from None
        try:
            # Unlike flock, this lock is not handed on to forked workers, so it ends with this process.
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            self.close()
            raise UsageError(
                f"Another qgrade is grading into {self.root}.",
                "Wait for it to finish, or give -o another folder.",
            ) from None
        self._locked = True

    def recall(self, name: str, kind: type[T]) -> T | None:
        """What `remember` wrote. It cannot be worked out again, so damage stops the run."""
        path = self.state / name
        try:
            return msgspec.json.decode(path.read_bytes(), type=kind)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except msgspec.DecodeError as error:
            raise UsageError(
                f"{path} is damaged, or is from a later qgrade: {error}.",
                "Restore it from a copy, or give -o a new folder and all of the overrides files.",
            ) from None

    def remember(self, name: str, value: object) -> None:
        path, data = self.state / name, msgspec.json.encode(value)
        if not path.exists() or path.read_bytes() != data:
            self.store(path, data, durable=True)

    def store(self, path: Path, data: bytes, *, durable: bool = False) -> None:
        """Whenever the run is killed, the file is either the old one or the new one."""
        with _open_private(self.state / "partial") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        self._move_to(path)

    def keep(self, path: Path) -> None:
        """What was once given as input is never replaced, even if an earlier run wrote it."""
        if path.resolve().parent == self.root.resolve():
            self._receipt(path.resolve().name, path).unlink(missing_ok=True)

    def publish(self, name: str, content: bytes | Callable[[IO[bytes]], None]) -> str:
        """Write a file for people. If they changed the last one, write beside it. Returns the name used."""
        path = self.root / name
        is_same = path.is_file() and isinstance(content, bytes) and path.read_bytes() == content
        if is_same and not path.stat().st_mode & 0o077 and self.is_ours(name):
            return name
        written = next(other for other in _alternatives(name) if self._may_replace(other))
        with _open_private(self.state / "partial") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                content(file)
        self._receipt(written, self.state / "partial").touch(0o600)
        self._move_to(self.root / written)
        if written != name:
            self.notices.append(
                f"{name} was edited or given as input, so it was kept. This run's is {written}."
            )
        return written

    def remove_stale(self, pattern: str, current: Collection[str]) -> None:
        """Delete what an earlier run wrote and this one did not, unless somebody has changed it."""
        for path in list(self.root.glob(pattern)):
            name = path.relative_to(self.root).as_posix()
            if name not in current and self.is_ours(name):
                path.unlink()

    def is_ours(self, name: str) -> bool:
        """Whether the file is there, as a run wrote it."""
        path = self.root / name
        return path.is_file() and self._receipt(name, path).exists()

    def _may_replace(self, name: str) -> bool:
        path = self.root / name
        # A power cut can leave a file empty.
        return not os.path.lexists(path) or self.is_ours(name) or (path.is_file() and not path.stat().st_size)

    def _move_to(self, path: Path) -> None:
        make_folder(path.parent)
        os.replace(self.state / "partial", path)

    def _receipt(self, name: str, content: Path) -> Path:
        """An empty file whose presence says that we wrote these bytes under this name."""
        with content.open("rb") as file:
            mark = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name) + b"\0"))
        return self.state / "written" / mark.hexdigest()[:32]


def mark_of(value: object) -> str:
    """A short text that changes when the value does."""
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def _alternatives(name: str) -> Iterator[str]:
    yield name
    for number in count(1):
        yield re.sub(r"(?=\.\w+$)", f".new{number if number > 1 else ''}", name)


# The grades are nobody else's business, least of all a running submission's.
def _open_private(path: Path) -> IO[bytes]:
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
