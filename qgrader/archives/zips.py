"""Reading a zip, entry by entry."""

import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from copy import copy
from typing import IO, Any, cast

from qgrader.archives import streams
from qgrader.archives.budget import Budget
from qgrader.archives.members import Member, link_from_content, read_chunks
from qgrader.archives.names import decode_name
from qgrader.archives.problems import encrypted, too_large, unknown_compression

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DOS_FOLDER = 0x10
_UNIX_SYSTEMS = (3, 19)
_UNICODE_PATH = 0x7075
_INDEX_BYTES_AN_ENTRY = 256


class _IndexGuard:
    """zipfile loads the whole index in one read, however large. This looks at that read first."""

    def __init__(self, file: IO[bytes], budget: Budget) -> None:
        self._file = file
        self._budget = budget

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if size > self._budget.entries * _INDEX_BYTES_AN_ENTRY:
            if self._file.tell() + size > self._file.seek(0, 2):
                raise EOFError
            raise too_large("has a list of entries that is too long to load")
        data = self._file.read(size)
        copy(self._budget).spend_entries(data.count(b"PK\x01\x02"))
        return data


def read_zip(file: IO[bytes], budget: Budget) -> Iterator[Member]:
    with zipfile.ZipFile(cast(IO[bytes], _IndexGuard(file, budget))) as archive:
        archive.fp = file
        entries = archive.infolist()
        if any(entry.flag_bits & _ENCRYPTED for entry in entries):
            raise encrypted()
        if sum(entry.compress_size for entry in entries) > file.seek(0, 2):
            raise zipfile.BadZipFile("entries overlap")
        budget.foresee(_member(archive, entry) for entry in entries)
        for entry in entries:
            yield link_from_content(_member(archive, entry))


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    name = _name(entry)
    mode = entry.external_attr >> 16 if entry.create_system in _UNIX_SYSTEMS else 0
    marked_as_folder = stat.S_ISDIR(mode) or entry.external_attr & _DOS_FOLDER
    if name.endswith(("/", "\\")) or (marked_as_folder and not entry.file_size):
        return Member(name, "folder")
    # A file that was piped into zip is marked as a FIFO, and has content.
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFLNK) and not entry.file_size:
        return Member(name, "special")
    chunks = _content(archive, entry)
    return Member(name, "link" if stat.S_ISLNK(mode) else "file", entry.file_size, bool(mode & 0o100), chunks)


def _name(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & _UTF8_NAME or entry.orig_filename.isascii():
        return entry.filename
    raw = entry.orig_filename.encode("cp437")
    # WinZip and Info-ZIP put the true name in an extra field, beside a checksum of the code page's.
    extra, position = entry.extra, 0
    while position + 9 <= len(extra):
        field, size, _, checksum = struct.unpack_from("<HHBI", extra, position)
        if field == _UNICODE_PATH and checksum == zlib.crc32(raw) and size > 5:
            return decode_name(extra[position + 9 : position + 4 + size], "cp437")
        position += 4 + size
    return decode_name(raw, "cp437")


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(entry) as file:
            yield from read_chunks(file)
        return
    # zipfile lacks Deflate64, and expands bzip2 and LZMA without bound. So ask it for the bytes as stored.
    if entry.compress_type not in _METHODS:
        raise unknown_compression()
    stored = copy(entry)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, entry.compress_size
    del stored.CRC
    checksum = 0
    with archive.open(stored) as file:
        for chunk in _METHODS[entry.compress_type](file, entry):
            checksum = zlib.crc32(chunk, checksum)
            yield chunk
    if checksum != entry.CRC:
        raise zipfile.BadZipFile("wrong checksum")


def _deflate64(file: IO[bytes], _: zipfile.ZipInfo) -> Iterator[bytes]:
    import inflate64  # slow to load, and seldom needed

    inflater = inflate64.Inflater()
    # It takes no limit on its output, and one byte can stand for 30 KB.
    while data := file.read(256):
        if chunk := inflater.inflate(data):
            yield chunk


def _lzma(file: IO[bytes], entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """With its length after the five bytes of settings, the entry is an ordinary .lzma stream."""
    has_end_mark = entry.flag_bits & 0x2
    header = file.read(9)[4:] + struct.pack("<q", -1 if has_end_mark else entry.file_size)
    return streams.decompress(file, streams.xz(), header)


_METHODS: dict[int, Callable[[IO[bytes], zipfile.ZipInfo], Iterator[bytes]]] = {
    9: _deflate64,
    12: lambda file, _: streams.decompress(file, streams.bzip2()),
    14: _lzma,
    93: lambda file, _: streams.decompress(file, streams.zstandard()),
    95: lambda file, _: streams.decompress(file, streams.xz()),
}
