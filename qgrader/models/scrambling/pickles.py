"""Scrambling a pickle opcode by opcode, without loading it."""

import io
import pickle
import pickletools
import re
import struct
from array import array
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from qgrader.models.scrambling.floats import scramble_binary, shuffle_words, weights_among

_MIN_WEIGHTS = 4
# A protocol number, or the first opcodes of a list, dict or object in protocols 0 and 1.
START = re.compile(rb"\x80[\x02-\x05]|\(+[ld]p\d+\n|[\]}]q[\0\1]|c[\w.]+\n\w+\n[pq]")


def scramble_pickle(data: bytes, rng: Generator, rest: Callable[[bytes], bytes]) -> bytes:
    """`rest` scrambles whatever follows the pickles. Raises ValueError if the data is no pickle."""
    stream = io.BytesIO(data)
    floats, spans = array("d"), array("q")
    blobs: list[tuple[int, int, bytes, bool]] = []
    while START.match(data, stream.tell()):
        for opcode, value, start in pickletools.genops(stream):
            assert start is not None
            end = stream.tell()
            if isinstance(value, float):
                floats.append(value)
                spans.extend((start, end))
            elif isinstance(value, bytes | bytearray) and len(value) >= 4:
                blobs.append((end - len(value), end, bytes(value), False))
            elif opcode.name in ("UNICODE", "BINUNICODE") and re.search("[\0\x80-\xff]", str(value)):
                # Protocols before 3 write bytes as Latin-1 text.
                blobs.append((start, end, str(value).encode("latin-1", "replace"), True))
    edits = _float_edits(np.array(floats), spans, rng)
    # Joined, the arrays of a table with two numbers a row are long enough to be recognised.
    joined = b"".join(blob for _, _, blob, _ in blobs)
    changed = scramble_binary(joined, rng)
    if changed == joined and not edits:  # Integers or halves.
        changed = b"".join(shuffle_words(blob, rng) if len(blob) >= 64 else blob for _, _, blob, _ in blobs)
    replacements = io.BytesIO(changed)
    for start, end, blob, as_text in blobs:
        if (new := replacements.read(len(blob))) != blob:
            text = new.decode("latin-1").encode()
            edits.append(
                (start, end, pickle.BINUNICODE + struct.pack("<I", len(text)) + text if as_text else new)
            )
    result, done = bytearray(), 0
    for start, end, new in sorted(edits):
        result += data[done:start] + new
        done = end
    return bytes(result + data[done : stream.tell()] + rest(stream.read()))


def _float_edits(values: np.ndarray, spans: "array[int]", rng: Generator) -> list[tuple[int, int, bytes]]:
    chosen = weights_among(values)
    with np.errstate(all="ignore"):
        precise = chosen & (values != np.round(values, 4))
    if precise.sum() * 2 > chosen.sum():  # Then the round ones are settings.
        chosen = precise
    if chosen.sum() < _MIN_WEIGHTS:
        return []
    mixed = rng.permutation(values[chosen]) * rng.choice([-1, 1], int(chosen.sum()))
    return [
        (spans[2 * index], spans[2 * index + 1], pickle.BINFLOAT + struct.pack(">d", value))
        for index, value in zip(np.flatnonzero(chosen).tolist(), mixed.tolist(), strict=True)
    ]
