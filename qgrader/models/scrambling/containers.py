"""Opening compressed files and archives, so that what they hold can be scrambled."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from qgrader.models.refusals import MAX_BYTES, require_at_most
from qgrader.models.stored import ZipMembers

MAX_UNPACKED = 4 * MAX_BYTES
Members = dict[str, bytes]

_CODECS: list[tuple[bytes, Callable[[], Any], Callable[[bytes], bytes]]] = [
    (rb"\x1f\x8b\x08", lambda: zlib.decompressobj(31), lambda data: gzip.compress(data, 1, mtime=0)),
    (rb"\x78[\x01\x5e\x9c\xda]", zlib.decompressobj, lambda data: zlib.compress(data, 1)),
    (rb"BZh\d", bz2.BZ2Decompressor, lambda data: bz2.compress(data, 1)),
    (
        rb"\xfd7zXZ",
        lambda: lzma.LZMADecompressor(memlimit=MAX_UNPACKED),
        lambda data: lzma.compress(data, preset=0),
    ),
]


def open_container(data: bytes, room: int) -> tuple[Members, Callable[[Members], bytes]] | None:
    """The members, if they fit in `room` bytes, and how to pack others in their place."""
    if data.startswith(b"PK\3\4"):
        archive = ZipMembers(data, room)
        return {name: archive.read(name) for name in archive.names}, lambda new: _zip(archive, new)
    if data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            entries = [entry for entry in tar if entry.isfile()]
        members = {entry.name: data[entry.offset_data : entry.offset_data + entry.size] for entry in entries}
        return members, _tar
    for magic, decompressor, compress in _CODECS:
        if re.match(magic, data):
            content = decompressor().decompress(data, room + 1)
            require_at_most(len(content), room, "bytes")
            return {"": content}, lambda new: compress(new[""])  # noqa: B023 (the loop ends here)
    return None


def _zip(original: ZipMembers, members: Members) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            method = original.archive.getinfo(name).compress_type
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    return packed.getvalue()


def _tar(members: Members) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
