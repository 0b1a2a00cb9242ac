"""Scrambling one file, in the format that its content shows."""

import bz2
import contextlib
import copy
import gzip
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from types import ModuleType

import numpy as np

from qgrader.models.formats.onnx import messages
from qgrader.models.refusals import MAX_MEMBERS
from qgrader.models.scramble.pickles import scramble_pickle
from qgrader.models.scramble.raw import (
    scramble_array,
    scramble_arrays,
    scramble_raw,
    scramble_unknown,
    shuffle_bytes,
)
from qgrader.models.scramble.scrambler import FEWEST_WEIGHTS, OutOfReach, Scrambler
from qgrader.models.scramble.spelling import is_text
from qgrader.models.scramble.text import scramble_text
from qgrader.models.stored import npy_header
from qgrader.models.unpickling import PICKLE
from qgrader.text import encoding_of

# The rest of a Stable-Baselines3 or Keras archive is settings, which their loaders validate.
_WEIGHTS_BESIDE = {"_stable_baselines3_version": ".pth", "model.weights.h5": ".h5"}
_TORCH_STORAGE = re.compile(r"[^/]*/(?:data|constants)/\d+")
_TORCH_RECORD = re.compile(r"[^/]*/(?:\.|version|byteorder|code/)")
_TORCH_PICKLE_BYTES = 1_000_000
_ONNX_BYTES = (2, 3)
_HDF5_FILTERS = (b"deflate\0", b"lzf\0")


def scramble(data: bytes, name: str, seed: int) -> bytes:
    """The same file with other weights, such that whatever loaded it before still does."""
    for eager in (False, True):
        scrambler = Scrambler([seed, zlib.crc32(data)], _by_content, eager=eager)
        try:
            result = scrambler.inside(data, name)
        except OutOfReach:
            break
        if scrambler.found >= FEWEST_WEIGHTS or eager:
            return result
    return shuffle_bytes(data, scrambler)


def _by_content(data: bytes, name: str, scrambler: Scrambler) -> bytes:
    for mark, rewrite in _FORMATS:
        if re.match(mark, data):
            found = scrambler.found
            try:
                return rewrite(data, scrambler)
            except OutOfReach:
                raise
            except Exception:  # Damaged, or a format of its own that starts alike. Parsers raise anything.
                scrambler.found = found
    if is_text(data):
        scrambler.work(len(data))
        encoding = encoding_of(data)
        with contextlib.suppress(UnicodeError):
            return scramble_text(data.decode(encoding), name, scrambler).encode(encoding)
    return scramble_unknown(data, scrambler)


def _zip(data: bytes, scrambler: Scrambler) -> bytes:
    if data.count(b"PK\1\2") > MAX_MEMBERS:
        raise OutOfReach
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w") as new:
        contents = {}
        for member in old.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise OutOfReach  # zipfile expands the other methods without a bound.
            with old.open(member) as file:
                contents[member.filename] = scrambler.hold(file.read(scrambler.room + 1))
        _scramble_members(contents, scrambler)
        for member in map(copy.copy, old.infolist()):
            member.extra = b""
            if member.compress_size > member.file_size / 2:  # Floats take long to compress, and gain little.
                member.compress_type = zipfile.ZIP_STORED
            new.writestr(member, contents.pop(member.filename), compresslevel=1)
    return result.getvalue()


def _scramble_members(contents: dict[str, bytes], scrambler: Scrambler) -> None:
    ending = next((ending for mark, ending in _WEIGHTS_BESIDE.items() if mark in contents), "")
    names = [name for name in contents if name.endswith(ending)]
    if any(name.endswith("/data.pkl") for name in names):
        contents |= scramble_arrays({n: contents[n] for n in names if _TORCH_STORAGE.match(n)}, scrambler)
        names = [
            name
            for name in names
            if not (_TORCH_STORAGE.match(name) or _TORCH_RECORD.match(name))
            # Beside a state dict, a long pickle is a replay buffer.
            and not (len(contents[name]) > _TORCH_PICKLE_BYTES and b".weight" in contents[name])
        ]
    for name in names:
        contents[name] = scrambler.inside(contents[name], name)


def _compressed(library: ModuleType, data: bytes, scrambler: Scrambler, **quickest: int) -> bytes:
    scrambler.work(len(data))
    with library.open(io.BytesIO(data)) as file:
        content = scrambler.hold(file.read(scrambler.room + 1))
    return bytes(library.compress(scrambler.inside(content), **quickest))


def _zlib(data: bytes, scrambler: Scrambler) -> bytes:
    content = zlib.decompressobj().decompress(data, scrambler.room + 1)
    scrambler.work(len(data))
    return zlib.compress(scrambler.inside(scrambler.hold(content)), 1)


def _npy(data: bytes, scrambler: Scrambler) -> bytes:
    shape, _, kind, start = npy_header(data)
    if kind[1] in "OV":  # objects or records
        return data[:start] + scrambler.inside(data[start:])
    values = np.frombuffer(data, kind, math.prod(shape), start)
    # Several arrays may be saved to one open file.
    rest = scramble_raw(data[start + values.nbytes :], scrambler)
    return b"".join([data[:start], scrambler.array(values).data, rest])


def _hdf5(data: bytes, scrambler: Scrambler) -> bytes:
    """Keras stores its arrays as they are, in the version of the format that has no checksums."""
    if any(name in data for name in _HDF5_FILTERS):
        raise OutOfReach
    return scramble_raw(data, scrambler)


def _safetensors(data: bytes, scrambler: Scrambler) -> bytes:
    start = 8 + int.from_bytes(data[:8], "little")
    if start > len(data):
        raise EOFError
    return data[:start] + scramble_array(data[start:], scrambler)


def _onnx(data: bytes, scrambler: Scrambler) -> bytes:
    result = bytearray(data)
    if not (tensors := list(messages.tensors(memoryview(result)))):
        raise LookupError("not ONNX")
    for tensor in tensors:
        for values in messages.floats(tensor):  # views of the result
            values[:] = scrambler.floats(values)
        # Quantised weights are bytes.
        for raw in tensor[messages.TENSOR_RAW] if tensor[messages.TENSOR_TYPE][0] in _ONNX_BYTES else ():
            raw[:] = scrambler.array(np.frombuffer(raw, np.int8)).tobytes()
    return bytes(result)


_FORMATS: tuple[tuple[bytes, Callable[[bytes, Scrambler], bytes]], ...] = (
    (rb"PK\x03\x04", _zip),
    (rb"\x1f\x8b\x08", partial(_compressed, gzip, compresslevel=1, mtime=0)),
    (rb"BZh\d", partial(_compressed, bz2, compresslevel=1)),
    (rb"\xfd7zXZ", partial(_compressed, lzma, preset=0)),
    (rb"\]\0\0", partial(_compressed, lzma, format=lzma.FORMAT_ALONE, preset=0)),
    (rb"\x78[\x01\x5e\x9c\xda]", _zlib),
    (rb"\x93NUMPY", _npy),
    (rb"\x89HDF", _hdf5),
    (rb"(?s).{4}\0{4}\{", _safetensors),
    (rb"\x08[\x01-\x20]", _onnx),
    (PICKLE.pattern, scramble_pickle),
)
