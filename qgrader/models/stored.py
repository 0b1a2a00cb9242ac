"""What several formats share: arrays as they lie in a file, and zip members read within a limit."""

import io
import zipfile
from typing import NamedTuple

import numpy as np
from numpy.lib import format as npy

from qgrader.models.activations import Array
from qgrader.models.refusals import MAX_MEMBERS, MAX_UNPACKED_BYTES, NotAModel, Unsupported, require_at_most

BFLOAT16 = "bfloat16"
NPY_MAGIC = b"\x93NUMPY"
_MAX_NPY_HEADER = 10_000


class Stored(NamedTuple):
    """`kind` is a numpy type code with its byte order, or BFLOAT16, which numpy lacks."""

    kind: str
    raw: memoryview

    @property
    def dtype(self) -> str:
        return "<u2" if self.kind == BFLOAT16 else self.kind

    def values(self) -> Array:
        values = np.frombuffer(self.raw, self.dtype)
        return (values.astype(np.uint32) << 16).view(np.float32) if self.kind == BFLOAT16 else values


def npy_header(data: bytes) -> tuple[tuple[int, ...], bool, str, int]:
    """The shape, whether it is in Fortran order, the type, and where the content starts."""
    stream = io.BytesIO(data[:_MAX_NPY_HEADER])
    parse = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = parse(stream)
    return shape, fortran, dtype.str, stream.tell()


def npy_values(data: bytes) -> Array | None:
    """The array, if it is of numbers. np.load would first claim whatever memory the header asks for."""
    shape, fortran, kind, start = npy_header(data)
    if kind[1] not in "fiu":
        return None
    return np.frombuffer(data, kind, offset=start).reshape(shape, order="F" if fortran else "C")


class ZipMembers:
    def __init__(self, data: bytes) -> None:
        require_at_most(data.count(b"PK\1\2"), MAX_MEMBERS, "members")
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = {entry.filename: entry for entry in self.archive.infolist()}
        self._growth = -len(data)

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise NotAModel("it is a zip of other files")
        entry = self.names[name]
        # zipfile cannot bound what the other methods unpack to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unsupported("it was zipped again with an unusual method")
        self._growth += entry.file_size
        require_at_most(self._growth, MAX_UNPACKED_BYTES, "bytes gained by unpacking")
        with self.archive.open(entry) as member:
            return member.read(entry.file_size)
