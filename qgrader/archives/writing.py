"""Writing a zip or a tarball. The same files always give the same bytes."""

import gzip
import io
import os
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Literal, NamedTuple, cast

from qgrader.errors import UsageError

_EXTENSIONS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_TAR_MODES: dict[str, Literal["w", "w:bz2", "w:xz"]] = {".tar.bz2": "w:bz2", ".tar.xz": "w:xz"}
_EARLIEST_ZIP_TIME = 315_532_800  # 1980


class _Entry(NamedTuple):
    name: str
    mode: int
    size: int
    content: IO[bytes]


def archive_extension(target: Path) -> str:
    for extension in _EXTENSIONS:
        if target.name.lower().endswith(extension):
            return extension
    raise UsageError(
        f"Cannot tell what kind of archive {target.name} should be.",
        f"End its name with one of {', '.join(_EXTENSIONS)}.",
    )


def write_archive(target: Path, files: Mapping[str, bytes | Path]) -> None:
    """Write all of it or nothing, replacing `target`. A name that ends in a slash is an empty folder.

    A file can be run if it could be on disk, or if it is given as bytes that start with `#!`.
    """
    extension = archive_extension(target)
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = unfinished.open("wb")
    except OSError as error:
        raise UsageError(
            f"Cannot write {target}: {error.strerror}.", "Choose another place for it."
        ) from None
    try:
        with file:
            if extension == ".zip":
                _write_zip(file, _entries(files))
            else:
                _write_tar(file, _entries(files), extension)
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def _entries(files: Mapping[str, bytes | Path]) -> Iterator[_Entry]:
    for name in sorted(files):
        source = files[name]
        if name.endswith("/"):
            yield _Entry(name, stat.S_IFDIR | 0o755, 0, io.BytesIO())
        elif isinstance(source, bytes):
            yield _Entry(name, _file_mode(source.startswith(b"#!")), len(source), io.BytesIO(source))
        else:
            status = source.stat()
            with source.open("rb") as content:
                yield _Entry(name, _file_mode(bool(status.st_mode & 0o100)), status.st_size, content)


def _file_mode(executable: bool) -> int:
    return stat.S_IFREG | (0o755 if executable else 0o644)


def _write_zip(file: IO[bytes], entries: Iterator[_Entry]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for entry in entries:
            header = zipfile.ZipInfo(entry.name)
            header.create_system, header.external_attr = 3, entry.mode << 16
            header.file_size = entry.size
            header.compress_type = zipfile.ZIP_DEFLATED if entry.size else zipfile.ZIP_STORED
            with archive.open(header, "w") as packed:
                shutil.copyfileobj(entry.content, packed)


def _write_tar(file: IO[bytes], entries: Iterator[_Entry], extension: str) -> None:
    with ExitStack() as stack:
        if extension.endswith("gz"):  # tarfile's own gzip header would hold the time and the file's name
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        archive = stack.enter_context(tarfile.open(fileobj=file, mode=_TAR_MODES.get(extension, "w")))
        for entry in entries:
            header = tarfile.TarInfo(entry.name)
            header.type = tarfile.DIRTYPE if stat.S_ISDIR(entry.mode) else tarfile.REGTYPE
            header.mode, header.size, header.mtime = entry.mode, entry.size, _EARLIEST_ZIP_TIME
            archive.addfile(header, entry.content)
