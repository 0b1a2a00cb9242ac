"""numpy's .npz: arrays named W1, b1, ... or arr_0, arr_1, ..., either way round."""

import io

from numpy.lib import format as npy

from qgrader.models.network import Network
from qgrader.models.refusals import NotAModel, Unsupported
from qgrader.models.stacking import stack_arrays
from qgrader.models.stored import Stored, ZipMembers

_MAX_HEADER = 10_000


def recognises(sample: bytes) -> bool:
    return sample.startswith(b"PK") and b".npy" in sample


def read(data: bytes) -> Network:
    archive = ZipMembers(data)
    if not all(name.endswith(".npy") for name in archive.names):
        raise NotAModel("it is a zip of other files")
    arrays = {}
    for name in archive.names:
        content = memoryview(archive.read(name))
        shape, fortran, kind, start = npy_header(content)
        if kind == "|O":
            raise Unsupported(f"{name} holds pickled objects")
        if kind[1] in "fiu":
            values = Stored(kind, content[start:]).values()
            arrays[name.removesuffix(".npy")] = values.reshape(shape, order="F" if fortran else "C")
    return stack_arrays(arrays, transposed=None, ordered=True)


def npy_header(data: memoryview) -> tuple[tuple[int, ...], bool, str, int]:
    """The shape, whether it is in Fortran order, the type, and where the content starts."""
    stream = io.BytesIO(data[:_MAX_HEADER])
    parse = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = parse(stream)
    return shape, fortran, dtype.str, stream.tell()
