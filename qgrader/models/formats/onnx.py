"""ONNX, for any architecture. We read its sizes and weights; onnxruntime, an extra, plays it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qgrader.errors import GraderError, SubmissionError
from qgrader.models.activations import Array
from qgrader.models.network import Network
from qgrader.models.protobuf import read_fields
from qgrader.models.refusals import MAX_WEIGHTS, Refusal, Unsupported, require_at_most
from qgrader.models.stored import BFLOAT16, Stored

if TYPE_CHECKING:
    from qgrader.models.worker import Worker

# The format's version, then the producer's name or another early field.
_START = re.compile(rb"\x08[\x03-\x1f](?:\x12[\0-\x40](?:[\w .-]{2}|\x1a)|[\x3a\x42].)", re.S)
_KINDS = {1: "<f4", 10: "<f2", 11: "<f8", 16: BFLOAT16}
_BY_CHANCE = re.compile(rb"Random|Multinomial|Bernoulli")
_MAX_FIELDS = 200_000
# Field numbers from onnx.proto: in each kind of message, the fields that lead to a tensor.
_LEADS_TO = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
_GRAPH, _GRAPH_NODES, _GRAPH_WEIGHTS, _GRAPH_INPUT, _GRAPH_OUTPUT, _OPERATOR = 7, 1, 5, 11, 12, 4
_TENSOR_TYPE, _TENSOR_NAME, _TENSOR_EXTERNAL, _TENSOR_DATA = 2, 8, 13, (4, 9, 10)
Message = defaultdict[int, list[Any]]

_session: Any = None  # in the worker only


class _Graph(Network):
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._worker: Worker | None = None
        tensors = list(_tensors(memoryview(data)))
        if any(tensor[_TENSOR_EXTERNAL] for tensor in tensors):
            raise Unsupported("its weights are in another file; export it with external_data=False")
        self._parameters = [stored.values() for stored in _floats(tensors)]
        require_at_most(sum(array.size for array in self._parameters), MAX_WEIGHTS, "weights")
        graph = _fields(_fields(memoryview(data))[_GRAPH][0])
        if any(_BY_CHANCE.match(name) for node in graph[_GRAPH_NODES] for name in _fields(node)[_OPERATOR]):
            raise Unsupported("it acts by chance")
        constants = {
            bytes(name) for tensor in graph[_GRAPH_WEIGHTS] for name in _fields(tensor)[_TENSOR_NAME]
        }
        inputs = [value for value in graph[_GRAPH_INPUT] if bytes(_fields(value)[1][0]) not in constants]
        if len(inputs) != 1 or len(graph[_GRAPH_OUTPUT]) != 1:
            raise Unsupported("it does not have exactly one input and one output")
        self.inputs, self.outputs = _last_size(inputs[0]), _last_size(graph[_GRAPH_OUTPUT][0])

    def parameters(self) -> list[Array]:
        return self._parameters

    def __call__(self, observations: ArrayLike) -> Array:
        try:
            self._worker = self._worker or self._start()
            return self._worker.call(_run, np.asarray(observations), self.outputs)
        except Refusal as refusal:
            raise SubmissionError(refusal.finding("The ONNX model")) from refusal

    def _start(self) -> "Worker":
        from importlib.util import find_spec

        from qgrader.models.worker import Worker

        if not find_spec("onnxruntime"):
            raise GraderError("Playing an ONNX model needs onnxruntime.", "Run: pip install onnxruntime")
        worker = Worker("onnxruntime")
        worker.call(_open, self._data)
        return worker


def recognises(sample: bytes) -> bool:
    return bool(_START.match(sample))


def read(data: bytes) -> Network:
    return _Graph(data)


def _open(data: bytes) -> None:
    import onnxruntime

    global _session
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        _session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no other base.
        raise Unsupported("onnxruntime does not accept it") from error


def _run(observations: Array, outputs: int) -> Array:
    (slot,) = _session.get_inputs()
    rows = observations.astype({"tensor(double)": "f8", "tensor(float16)": "f2"}.get(slot.type, "f4"))
    # A row at a time, since a graph traced on one observation may mix rows, as advantage.mean() does.
    # Where the exporter fixed the size of a batch, copies of the row fill it.
    shape = [size if isinstance(size, int) else 1 for size in slot.shape]
    results = [_session.run(None, {slot.name: np.resize(row, shape)})[0] for row in rows]
    return np.array([result.reshape(-1, outputs)[0] for result in results], dtype=np.float32)


def _last_size(value: memoryview) -> int:
    """From ValueInfoProto through its type, tensor type and shape to the last dimension's value."""
    found: Any = value
    for number in (2, 1, 2, 1, 1):
        if not (fields := _fields(found)[number]):
            raise Unsupported("it does not state how many inputs and outputs it has")
        found = fields[-1]
    return int(found)


def _floats(tensors: list[Message]) -> list[Stored]:
    return [
        Stored(_KINDS[tensor[_TENSOR_TYPE][0]], raw)
        for tensor in tensors
        for number in _TENSOR_DATA
        for raw in tensor[number]
        if tensor[_TENSOR_TYPE][0] in _KINDS
    ]


def _tensors(model: memoryview) -> Iterator[Message]:
    waiting, count = [("model", model)], 0
    while waiting:
        kind, data = waiting.pop()
        fields = _fields(data)
        count += sum(map(len, fields.values()))
        require_at_most(count, _MAX_FIELDS, "parts")
        if kind == "tensor":
            yield fields
        else:
            waiting += [(inner, item) for number, inner in _LEADS_TO[kind].items() for item in fields[number]]


def _fields(data: memoryview) -> Message:
    """One protobuf message: for each field number, its integers or its slices of the data."""
    fields: Message = defaultdict(list)
    for count, (number, value) in enumerate(read_fields(data, 0, len(data))):
        require_at_most(count, _MAX_FIELDS, "parts")
        fields[number].append(data[value] if isinstance(value, slice) else value)
    return fields
