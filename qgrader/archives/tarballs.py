"""Reading a tar in one forward pass, plain or compressed."""

import io
import re
import tarfile
from collections.abc import Callable, Iterator
from typing import IO, Any, cast

from qgrader.archives import streams
from qgrader.archives.budget import MEGABYTE, Budget
from qgrader.archives.members import CHUNK_BYTES, Member, read_chunks
from qgrader.archives.problems import not_an_archive, too_large
from qgrader.archives.signatures import HEAD_BYTES, archive_kind, describe

# Headers draw on an allowance that each entry tops up: a few may be large, but not all.
_HEADER_BYTES = 2 * MEGABYTE
_HEADER_BYTES_AN_ENTRY = 6_000
_BYTES_A_PAX_RECORD = 200
_PAX_RECORD = re.compile(rb"(\d{1,7}) [^=]{1,300}=")
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")


class _Tape:
    """The file that tarfile reads. It only moves forward, and it meters what headers take."""

    def __init__(self, chunks: Iterator[bytes], budget: Budget) -> None:
        self._chunks = chunks
        self._budget = budget
        self._buffer = bytearray()
        self._position = 0
        self.allowance = _HEADER_BYTES
        self.in_header = True
        self.last_read = b""

    def peek(self, size: int) -> bytes:
        while len(self._buffer) < size and (chunk := next(self._chunks, b"")):
            self._buffer += chunk
        return bytes(self._buffer[:size])

    def spend(self, size: int) -> None:
        self.allowance -= size
        if size < 0:
            raise tarfile.ReadError("negative size")
        if self.allowance < 0:
            raise too_large("has entry headers that are too large to load")

    def read(self, size: int) -> bytes:
        if self.in_header:
            self.spend(size)
        self.last_read = self._take(size)
        return self.last_read

    def _take(self, size: int) -> bytes:
        data = self.peek(size)
        del self._buffer[:size]
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("an entry points backwards")
        self._budget.spend_skipped(position - self._position)
        while position > self._position:
            if not self._take(min(position - self._position, CHUNK_BYTES)):
                raise EOFError

    def seekable(self) -> bool:
        return True


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: Any) -> Any:
        """tarfile's hook for subclasses. Older versions take quadratic time over crafted pax records."""
        if self.type in (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE):
            _check_pax(archive.fileobj, self.size)
        return super()._proc_member(archive)  # type: ignore[misc]


def _check_pax(tape: _Tape, size: int) -> None:
    records = tape.peek(min(size + -size % tarfile.BLOCKSIZE, _HEADER_BYTES))
    position = 0
    while record := _PAX_RECORD.match(records, position):
        tape.spend(_BYTES_A_PAX_RECORD)
        position += int(record[1])
        if position <= record.end():
            raise tarfile.ReadError("pax records overlap")
    if records[position:].strip(b"\0") or b"0" * 256 in records.translate(_DIGITS_AS_ZERO):
        raise tarfile.ReadError("bad pax record")


def read_tar(file: IO[bytes], budget: Budget) -> Iterator[Member]:
    tape = _Tape(read_chunks(file), budget)
    yield from _members(tape)
    if not tape.last_read:
        raise EOFError  # With no checksum over the whole, only the end mark shows that nothing was cut off.


def read_compressed(
    file: IO[bytes], budget: Budget, make: Callable[[], streams.Decompressor]
) -> Iterator[Member]:
    tape = _Tape(streams.decompress_all(file, make), budget)
    head = tape.peek(HEAD_BYTES)
    if archive_kind(head) == "tar":
        yield from _members(tape)
        tape.peek(4 * MEGABYTE)  # The checksum comes after the padding.
    elif archive_kind(head):
        # Browsers and mail programs sometimes compress an archive once more.
        tape.in_header = False
        yield Member("archive", "file", chunks=read_chunks(cast(io.BufferedReader, tape)))
    else:
        raise not_an_archive(f"This is one compressed file ({describe(head)}), not an archive of a folder.")


def _members(tape: _Tape) -> Iterator[Member]:
    with tarfile.TarFile(fileobj=cast(IO[bytes], tape), tarinfo=_Header, encoding="utf-8") as archive:
        while entry := archive.next():
            tape.in_header = False
            yield _member(archive, entry)
            tape.in_header = True
            tape.allowance = min(tape.allowance + _HEADER_BYTES_AN_ENTRY, _HEADER_BYTES)
            # tarfile would keep every header, and copy the global ones into each entry.
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers = {}
    # tarfile takes a bad header for the end, which would drop the remaining files without a word.
    if tape.last_read.strip(b"\0"):
        raise tarfile.ReadError("bad header")


def _member(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Member:
    if entry.size < 0:
        raise tarfile.ReadError("negative size")
    if entry.isreg():
        return Member(entry.name, "file", entry.size, bool(entry.mode & 0o100), _content(archive, entry))
    if entry.issym() or entry.islnk():
        return Member(entry.name, "link" if entry.issym() else "hard link", target=entry.linkname)
    return Member(entry.name, "folder" if entry.isdir() else "special")


def _content(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
    yield from read_chunks(cast(IO[bytes], archive.extractfile(entry)))
