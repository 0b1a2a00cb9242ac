"""Writing a set of files into a user's folder, with no harm to what is there."""

import os
import shlex
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import list2cmdline

from qgrader.errors import UsageError


def write_files(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    hint: str,
    private: Collection[str] = (),
    replaceable: Collection[str] = (),
) -> None:
    """Write them all, or none after Ctrl-C or an error. `hint` is for a different file in the way."""
    try:
        due = {name: data for name, data in files.items() if not _holds(folder / name, data)}
        if in_the_way := [name for name in due if os.path.lexists(folder / name) and name not in replaceable]:
            raise UsageError(f"{folder} already has {', '.join(in_the_way)}, so nothing was written.", hint)
        with ExitStack() as undo:
            for name, data in due.items():
                mode = 0o600 if name in private else 0o777 if data.startswith(b"#!") else 0o666
                _write(folder / name, data, mode, undo)
            undo.pop_all()
    except OSError as error:
        raise UsageError(
            f"Cannot write {error.filename or folder}: {error.strerror}.",
            "Name a folder that you can write in, or a new one.",
        ) from None


def typed(*words: object) -> str:
    """A command, quoted for this system's shell."""
    return (list2cmdline if os.name == "nt" else shlex.join)([str(word) for word in words])


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _write(path: Path, data: bytes, mode: int, undo: ExitStack) -> None:
    """The mode is set at creation, so that a secret is never readable for a moment."""
    for parent in reversed(path.parents):
        if not parent.exists():
            undo.callback(_take_back, parent.rmdir)
            parent.mkdir()
    # A file that is there stays whole until the new one is.
    target = path.with_name(f".{path.name}.{os.getpid()}") if os.path.lexists(path) else path
    undo.callback(_take_back, target.unlink)
    with open(target, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
    target.replace(path)


def _take_back(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()
