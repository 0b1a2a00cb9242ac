"""What several formats share: arrays as they lie in a file, and zip members read within a limit."""

import io
from typing import NamedTuple

import numpy as np

from qgrader.models.activations import Array
from qgrader.models.refusals import MAX_ARRAYS, MAX_BYTES, NotAModel, Unsupported, require_at_most

BFLOAT16 = "bfloat16"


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


class ZipMembers:
    def __init__(self, data: bytes) -> None:
        import zipfile

        require_at_most(data.count(b"PK\1\2"), MAX_ARRAYS, "members")
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = self.archive.namelist()
        self._used = 0

    def read(self, name: str) -> bytes:
        import zipfile

        if name not in self.names:
            raise NotAModel("it is a zip of other files")
        entry = self.archive.getinfo(name)
        # zipfile cannot bound what the other methods unpack to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unsupported("it was zipped again with an unusual method")
        self._used += entry.file_size
        require_at_most(self._used, MAX_BYTES, "bytes")
        with self.archive.open(entry) as member:
            return member.read(entry.file_size)
