"""Formats that say where their arrays are."""

import json
from collections.abc import Iterator

import numpy as np

from qgrader.models.formats.npz import npy_header
from qgrader.models.protobuf import read_fields
from qgrader.models.scramble.raw import scramble_array, scramble_raw
from qgrader.models.scramble.scrambler import Scrambler

# Field numbers that lead to a tensor's data: graph.initializer, and graph.node.attribute.t.
_ONNX_DATA = {(*tensor, field) for tensor in ((7, 5), (7, 1, 5, 5)) for field in (4, 9, 10)}
_ONNX_PARENTS = {path[:length] for path in _ONNX_DATA for length in range(1, len(path))}


def scramble_npy(data: bytes, scrambler: Scrambler) -> bytes:
    shape, _, kind, start = npy_header(memoryview(data))
    if kind[1] in "OV":  # objects or records
        return data[:start] + scrambler.inside(data[start:])
    values = np.frombuffer(data, kind, int(np.prod(shape)), start)
    # Several arrays may be saved to one open file.
    arrays = [data[:start], scrambler.array(values).tobytes()]
    return b"".join(arrays) + scramble_raw(data[start + values.nbytes :], scrambler)


def scramble_safetensors(data: bytes, scrambler: Scrambler) -> bytes:
    start = 8 + int.from_bytes(data[:8], "little")
    spans = [
        entry["data_offsets"] for key, entry in json.loads(data[8:start]).items() if key != "__metadata__"
    ]
    return _scramble_spans(data, [(start + first, start + last) for first, last in spans], scrambler)


def scramble_onnx(data: bytes, scrambler: Scrambler) -> bytes:
    spans = list(_onnx_spans(memoryview(data), 0, len(data), ()))
    if not spans:
        raise LookupError("not ONNX")
    return _scramble_spans(data, spans, scrambler)


def _scramble_spans(data: bytes, spans: list[tuple[int, int]], scrambler: Scrambler) -> bytes:
    result, done = bytearray(data), 0
    for start, end in sorted(spans):
        if start >= done:
            result[start:end] = scramble_array(data[start:end], scrambler)
            done = max(start, end)
    return bytes(result)


def _onnx_spans(data: memoryview, start: int, end: int, path: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    for number, place in read_fields(data, start, end):
        field = (*path, number)
        if isinstance(place, slice) and field in _ONNX_DATA:
            yield place.start, place.stop
        elif isinstance(place, slice) and field in _ONNX_PARENTS:
            yield from _onnx_spans(data, place.start, place.stop, field)
