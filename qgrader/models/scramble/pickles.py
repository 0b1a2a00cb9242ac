"""Pickles, rewritten opcode by opcode and never loaded."""

import contextlib
import io
import pickletools
import re
import struct
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from qgrader.models.scramble.raw import scramble_arrays, scramble_raw
from qgrader.models.scramble.scrambler import MANY, SMALLEST_LAYER, Scrambler
from qgrader.models.scramble.spelling import is_setting
from qgrader.models.unpickling import PICKLE

_BYTES_AN_OPCODE = 32
_NESTED = (b"\x80\x02\x8a\x0a", b"PK\x03\x04", b"\x93NUMPY", b"\x89HDF")
_BYTES = {"SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8", "SHORT_BINSTRING", "BINSTRING"}


class _Op(NamedTuple):
    name: str
    value: Any
    start: int
    end: int


def scramble_pickle(data: bytes, scrambler: Scrambler) -> bytes:
    ops, end = _read(data, scrambler)
    if len(ops) < 4 or not (data.startswith(b"\x80") or any(op.name == "STOP" for op in ops)):
        raise LookupError("not a pickle")
    edits: dict[_Op, bytes] = {}
    items = [op for op in ops if "PUT" not in op.name and op.name != "MEMOIZE"]
    floats = [
        op
        for key, op in pairwise(items)
        if isinstance(op.value, float) and not (isinstance(key.value, str) and is_setting(key.value + "="))
    ]
    for op, value in zip(
        floats, scrambler.floats(np.array([op.value for op in floats])).tolist(), strict=True
    ):
        edits[op] = b"F%r\n" % value if op.name == "FLOAT" else b"G" + struct.pack(">d", value)
    edits |= _arrays(data, ops, scrambler)
    edits |= _integers(data, ops, scrambler) if not scrambler.found and scrambler.eager else {}
    body = b"".join(edits.get(op) or data[op.start : op.end] for op in ops)
    # Old PyTorch files and joblib's put raw arrays after, or amid, the opcodes.
    return body + scramble_raw(data[end:], scrambler)


def _read(data: bytes, scrambler: Scrambler) -> tuple[list[_Op], int]:
    """The opcodes of one pickle after another, and where they end."""
    stream, end = io.BytesIO(data), 0
    ops: list[_Op] = []
    joblib = b"joblib.numpy_pickle" in data
    with contextlib.suppress(ValueError):
        while not end or PICKLE.match(data, end):
            for code, value, _ in pickletools.genops(stream):
                if joblib and value == "allow_mmap":
                    return ops, end
                scrambler.work(_BYTES_AN_OPCODE)
                ops.append(
                    _Op(
                        code.name, bytes(value) if isinstance(value, bytearray) else value, end, stream.tell()
                    )
                )
                end = stream.tell()
    return ops, end


def _arrays(data: bytes, ops: list[_Op], scrambler: Scrambler) -> dict[_Op, bytes]:
    arrays, edits = {}, {}
    for op, following in zip(ops, [*ops[2:], *ops[-2:]], strict=True):
        if op.name in _BYTES:
            payload = op.value.encode("latin-1") if isinstance(op.value, str) else op.value
        elif op.name in ("UNICODE", "BINUNICODE") and (
            following.value == "latin1" or "GET" in following.name
        ):
            # Before protocol 3, bytes are spelled as a call: encode(text, "latin1").
            payload = op.value.encode("latin-1", "replace")
        else:
            continue
        if payload.startswith(_NESTED):
            nested = scrambler.inside(payload)
            if len(nested) == len(payload):  # A frame records its length.
                edits[op] = _spell(data, op, nested)
        elif len(payload) >= 4 and not re.fullmatch(rb"[ -~\s]+", payload):
            arrays[op] = payload
    for op, changed in scramble_arrays(arrays, scrambler).items():
        if changed != arrays[op]:
            edits[op] = _spell(data, op, changed)
    return edits


def _spell(data: bytes, op: _Op, payload: bytes) -> bytes:
    if op.name == "UNICODE":
        return b"V" + re.sub(rb"[\\\0\n\r\x1a]", lambda match: b"\\u%04x" % match[0][0], payload) + b"\n"
    if op.name == "BINUNICODE":
        text = payload.decode("latin-1").encode()
        return b"X" + struct.pack("<I", len(text)) + text
    return data[op.start : op.end - len(payload)] + payload


def _integers(data: bytes, ops: list[_Op], scrambler: Scrambler) -> dict[_Op, bytes]:
    """Fixed-point weights or a table of actions: integers trade places, all but the first few."""
    integers = [op for op in ops if op.name in ("INT", "BININT", "BININT1", "BININT2")]
    if len(integers) < (SMALLEST_LAYER if any(op.value < 0 for op in integers) else MANY):
        return {}
    integers = integers[min(len(integers) // 4, MANY) :]
    others = [integers[at] for at in scrambler.draw(len(integers))[0]]
    edits = {op: data[other.start : other.end] for op, other in zip(integers, others, strict=True)}
    # Frames are optional, and their lengths no longer hold. An opcode and its undoing stand in.
    return edits | {op: b"N0" for op in ops if op.name == "FRAME"}
