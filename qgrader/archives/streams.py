"""Decompression in small steps, so that a few bytes of input never become much memory."""

import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Protocol

from qgrader.archives.budget import MEGABYTE
from qgrader.archives.members import CHUNK_BYTES
from qgrader.archives.problems import not_an_archive
from qgrader.archives.signatures import HEAD_BYTES, archive_kind

# `xz -9` needs 65 MB and `zstd --ultra -22` 128 MB. Only the part of a window that is filled takes memory.
_WINDOW_LOG = 27
_INPUT_BYTES = 1 << 16


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class Gzip:
    """zlib, with the interface of the other decompressors."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(wbits=31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        chunk = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(chunk) < max_length
        return chunk


# Many a Python is built without one of these three, which must not stop it from reading a zip.
def bzip2() -> Decompressor:
    import bz2

    return bz2.BZ2Decompressor()


def xz() -> Decompressor:
    import lzma

    return lzma.LZMADecompressor(memlimit=(1 << _WINDOW_LOG) + MEGABYTE)


def zstandard() -> Decompressor:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _WINDOW_LOG})


DECOMPRESSORS: dict[str, Callable[[], Decompressor]] = {
    "gzip": Gzip,
    "bzip2": bzip2,
    "xz": xz,
    "zstandard": zstandard,
}


def decompress(source: IO[bytes], decompressor: Decompressor, start: bytes = b"") -> Iterator[bytes]:
    """One compressed stream, whose first bytes may have been read already."""
    while not decompressor.eof:
        data, start = start, b""
        if decompressor.needs_input and not data:
            data = source.read(_INPUT_BYTES)
        starved = decompressor.needs_input and not data
        try:
            chunk = decompressor.decompress(data, CHUNK_BYTES)
        except Exception as error:
            # Neither liblzma nor zstd has an error type for a window past the limit.
            if "memory" in str(error).lower():
                raise not_an_archive(
                    "The archive's compression setting needs too much memory to unpack."
                ) from None
            raise
        if chunk:
            yield chunk
        elif starved and not decompressor.eof:
            raise EOFError


def decompress_all(source: IO[bytes], make: Callable[[], Decompressor]) -> Iterator[bytes]:
    """Streams one after another, as pbzip2 and pzstd write them. Padding after the last is ignored."""
    start = b""
    for _ in range(100_000):
        decompressor = make()
        yield from decompress(source, decompressor, start)
        start = decompressor.unused_data
        start += source.read(max(0, HEAD_BYTES - len(start)))
        if archive_kind(start) not in DECOMPRESSORS:
            return
    raise ValueError("endless empty streams")
