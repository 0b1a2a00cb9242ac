"""The output folder: one run at a time, whole files only, and never over a person's edits."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from qgrader.errors import UsageError

STATE_FOLDER = ".qgrade"


class OutputFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.state = root / STATE_FOLDER
        self.given: list[str] = []  # its files that are this run's input too
        self.notices: list[str] = []

    def keep(self, path: Path) -> None:
        """What was once given as input is never replaced, even if an earlier run wrote it."""
        if path.resolve().parent == self.root.resolve():
            self.given.append(name := path.resolve().name)
            self._receipt(name, path.read_bytes()).unlink(missing_ok=True)

    def store(self, path: Path, data: bytes) -> None:
        """Whenever the run is killed, the file is either the old one or the new one."""
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.state / "partial"
        partial.write_bytes(data)
        partial.replace(path)

    def publish(self, name: str, data: bytes) -> str:
        """Write a file for people. If they changed the last one, write beside it. Returns the name used."""
        written = next(other for other in _alternatives(name) if self._may_replace(other))
        self._receipt(written, data).touch()
        self.store(self.root / written, data)
        if written != name:
            self.notices.append(
                f"{name} was edited or given as input, so it was kept. This run's is {written}."
            )
        return written

    def remove_stale(self, pattern: str, current: Collection[str]) -> None:
        """Delete what an earlier run wrote and this one did not, unless somebody has changed it."""
        for path in list(self.root.glob(pattern)):
            name = path.relative_to(self.root).as_posix()
            if name not in current and self._may_replace(name):
                path.unlink()

    def _may_replace(self, name: str) -> bool:
        path = self.root / name
        if not os.path.lexists(path):
            return True
        return path.is_file() and self._receipt(name, path.read_bytes()).exists()

    def _receipt(self, name: str, data: bytes) -> Path:
        """An empty file whose presence says that we wrote these bytes under this name."""
        return self.state / "written" / hashlib.sha256(os.fsencode(name) + b"\0" + data).hexdigest()[:32]


def _alternatives(name: str) -> Iterator[str]:
    yield name
    for number in count(1):
        yield re.sub(r"(?=\.\w+$)", f".new{number if number > 1 else ''}", name)


@contextmanager
def open_output(root: Path) -> Iterator[OutputFolder]:
    import fcntl

    output = OutputFolder(root)
    try:
        # Private, since the grades are nobody else's business, least of all a running submission's.
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        output.state.mkdir(mode=0o700, exist_ok=True)
        (output.state / "written").mkdir(exist_ok=True)
        lock = (output.state / "lock").open("w")
    except OSError as error:
        raise UsageError(f"Cannot write to {root}: {error.strerror}.", "Give -o another folder.") from None
    with lock:
        try:
            # Unlike flock, this lock is not handed on to forked workers, so it ends with this process.
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise UsageError(
                f"Another qgrade is grading into {root}.", "Wait for it to finish, or give -o another folder."
            ) from None
        yield output
