"""Temporary folders, and the janitor that clears up after a grader that was killed."""

import atexit
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_TOOLS = {"PATH": os.defpath + os.pathsep + os.environ.get("PATH", "")}
_REMOVE = 'chmod -R u+rwx "$1"; rm -rf "$1"'
# Its stdin closes when the grader ends, however that comes about. A process that is just starting
# cannot sign in once `groups` has been renamed, so none is missed.
_JANITOR = f"""
trap '' HUP INT TERM
read -r _
mv "$1/groups" "$1/ending"
for group in "$1"/ending/*; do kill -s KILL -- "-${{group##*/}}"; done
for attempt in 1 2 3 4 5; do {_REMOVE} && break; sleep 1; done
"""


class _Home:
    """The one folder that holds all that this process makes. A forked worker gets its own."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.path: Path | None = None
        self.janitor: tuple[int, int] | None = None  # its pid, and our end of its stdin

    def create(self) -> Path:
        path = Path(tempfile.mkdtemp(prefix="qgrade-")).resolve()
        if sys.platform != "win32":
            theirs, ours = os.pipe()
            streams = [(os.POSIX_SPAWN_DUP2, theirs, 0)]
            silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
            command = ["sh", "-c", _JANITOR, "qgrade-janitor", str(path)]
            pid = os.posix_spawn("/bin/sh", command, _TOOLS, file_actions=[*streams, *silence], setpgroup=0)
            os.close(theirs)
            self.janitor = pid, ours
            (path / "groups").mkdir(0o700)
            path.chmod(0o711)  # a job's own user passes through to its work folder
        return path

    def close(self) -> None:
        if self.janitor and self.path:
            pid, pipe = self.janitor
            with suppress(OSError):
                if not os.listdir(self.path / "groups"):
                    _remove(self.path)
                    os.kill(pid, signal.SIGKILL)
            os.close(pipe)
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
        elif self.path:
            _remove(self.path)

    def disown(self) -> None:
        if self.janitor:
            os.close(self.janitor[1])
        self.lock, self.path, self.janitor = threading.Lock(), None, None


_home = _Home()
atexit.register(_home.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_home.disown)


def home_folder() -> Path:
    with _home.lock:
        _home.path = _home.path or _home.create()
        return _home.path


def group_register() -> Path:
    """The janitor kills each process group that has a file of its number in this folder."""
    return home_folder() / "groups"


def lasting_folder(prefix: str) -> Path:
    """A private folder that lasts as long as this process."""
    return Path(tempfile.mkdtemp(prefix=prefix, dir=home_folder()))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder that is gone afterwards, even if the grader is killed."""
    folder = lasting_folder("work-")
    try:
        yield folder
    finally:
        _remove(folder)


def listing(folder: Path | str) -> list[str]:
    """Empty for a folder that is gone or closed to us."""
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=sys.platform == "win32")
    except (OSError, RecursionError):
        # Unreadable or very deep folders, which the system's own tools can deal with.
        subprocess.run(["/bin/sh", "-c", _REMOVE, "sh", folder], env=_TOOLS, stderr=subprocess.DEVNULL)
