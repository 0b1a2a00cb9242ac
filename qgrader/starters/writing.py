"""Writing a set of files into a user's folder, with no harm to what is there."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from qgrader.errors import UsageError


def write_files(
    folder: Path,
    files: Mapping[str, bytes],
    *,
    hint: str,
    private: Collection[str] = (),
    replaceable: Collection[str] = (),
) -> None:
    """Write them all, or none if a different file is in the way; `hint` then says what to do."""
    try:
        due = {name: data for name, data in files.items() if not _holds(folder / name, data)}
        if in_the_way := [name for name in due if os.path.lexists(folder / name) and name not in replaceable]:
            raise UsageError(f"{folder} already has {', '.join(in_the_way)}, so nothing was written.", hint)
        for name in due:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, data in due.items():
            if name in replaceable:
                (folder / name).unlink(missing_ok=True)
            mode = 0o600 if name in private else 0o777 if data.startswith(b"#!") else 0o666
            _create(folder / name, data, mode)
    except (FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise UsageError(
            f"Cannot write {error.filename}: {error.strerror}.",
            "Name a folder that you can write in, or a new one.",
        ) from None


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _create(path: Path, data: bytes, mode: int) -> None:
    """The mode is set at creation, so that a secret is never readable for a moment."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
