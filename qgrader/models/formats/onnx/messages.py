"""An ONNX file's Protocol Buffers messages, as far as they lead to its tensors."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgrader.models.activations import Array
from qgrader.models.refusals import MAX_UNPACKED_BYTES, Damaged, Unsupported, require_at_most
from qgrader.models.stored import BFLOAT16, Stored

# For each field number, its integers or its slices of the data.
Message = defaultdict[int, list[Any]]

# Field numbers from onnx.proto.
GRAPH, GRAPH_NODES, GRAPH_WEIGHTS, GRAPH_INPUT, GRAPH_OUTPUT = 7, 1, 5, 11, 12
NODE_INPUTS, NODE_OUTPUTS, NODE_OPERATOR, NODE_ATTRIBUTES, NODE_DOMAIN = 1, 2, 4, 5, 7
TENSOR_SHAPE, TENSOR_TYPE, TENSOR_NAME, TENSOR_RAW, TENSOR_EXTERNAL, TENSOR_LOCATION = 1, 2, 8, 9, 13, 14
_TENSOR_DATA = (4, TENSOR_RAW, 10)
# In each kind of message, the fields that lead to a tensor.
_LEADS_TO = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
_KINDS = {1: "<f4", 10: "<f2", 11: "<f8", 16: BFLOAT16}
_INTEGER, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_MAX_FIELDS = 200_000


def fields(data: memoryview) -> Message:
    message: Message = defaultdict(list)
    position = count = 0
    while position < len(data):
        require_at_most(count := count + 1, _MAX_FIELDS, "parts")
        tag, position = _read_integer(data, position)
        kind = tag & 7
        size, start = (
            _read_integer(data, position) if kind in (_INTEGER, _SIZED) else (_FIXED_SIZES[kind], position)
        )
        position = start if kind == _INTEGER else start + size
        if position > len(data):
            raise EOFError
        message[tag >> 3].append(size if kind == _INTEGER else data[start:position])
    return message


def texts(message: Message, number: int) -> list[str]:
    return [str(value, "utf-8") for value in message[number]]


def tensors(model: memoryview) -> Iterator[Message]:
    waiting, count = [("model", model)], 0
    while waiting:
        kind, data = waiting.pop()
        message = fields(data)
        count += sum(map(len, message.values()))
        require_at_most(count, _MAX_FIELDS, "parts")
        if kind == "tensor":
            yield message
        else:
            waiting += [
                (inner, item) for number, inner in _LEADS_TO[kind].items() for item in message[number]
            ]


def floats(tensor: Message) -> list[Array]:
    """The tensor's numbers, flat, if they are floats."""
    kind = _KINDS.get(tensor[TENSOR_TYPE][0])
    return [Stored(kind, raw).values() for number in _TENSOR_DATA for raw in tensor[number] if kind]


def with_weights_inside(data: memoryview, folder: Path) -> memoryview:
    """PyTorch's exporter puts the weights in a second file. With them inside, no library opens that path."""
    model, size = fields(data), 0
    graph = fields(model[GRAPH][0])
    for index, tensor in enumerate(map(fields, graph[GRAPH_WEIGHTS])):
        if entries := tensor.pop(TENSOR_EXTERNAL, None):
            place = {texts(entry, 1)[0]: texts(entry, 2)[0] for entry in map(fields, entries)}
            tensor[TENSOR_RAW], tensor[TENSOR_LOCATION] = [_read_beside(folder, place)], []
            size += len(tensor[TENSOR_RAW][0])
            require_at_most(size, MAX_UNPACKED_BYTES, "bytes of weights")
            graph[GRAPH_WEIGHTS][index] = _encode(tensor)
    if not size:
        return data
    model[GRAPH][0] = _encode(graph)
    return memoryview(_encode(model))


def _read_beside(folder: Path, place: dict[str, str]) -> bytes:
    name = place["location"].removeprefix("./")
    path = folder / name
    if path.name != name or path.is_symlink():
        raise Unsupported("its weights are in another folder")
    if not path.is_file():
        raise Unsupported(f"its weights are in a second file, {name}, which is missing")
    start = int(place.get("offset", 0))
    length = int(place.get("length", path.stat().st_size - start))
    require_at_most(length, MAX_UNPACKED_BYTES, "bytes of weights")
    if not 0 <= start < start + length <= path.stat().st_size:
        raise Damaged(f"{name}, which holds its weights, is cut short")
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(length)


def _encode(message: Message) -> bytes:
    """For a model, graph or tensor, none of which has a field of fixed size."""
    return b"".join(
        _write_integer(number << 3 | _INTEGER) + _write_integer(value)
        if isinstance(value, int)
        else _write_integer(number << 3 | _SIZED) + _write_integer(len(value)) + value
        for number, values in message.items()
        for value in values
    )


def _read_integer(data: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (data[position + index] & 127) << 7 * index
        if data[position + index] < 128:
            return value, position + index + 1
    raise ValueError("an integer runs on")


def _write_integer(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _write_integer(value >> 7)
