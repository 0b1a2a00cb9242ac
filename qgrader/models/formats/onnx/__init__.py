"""ONNX, for any architecture. We play a plain stack ourselves; onnxruntime, an extra, plays the rest."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qgrader.errors import GraderError, SubmissionError
from qgrader.models.activations import Array
from qgrader.models.formats.onnx import messages as pb
from qgrader.models.formats.onnx.plain import plain_stack
from qgrader.models.network import Network
from qgrader.models.refusals import MAX_WEIGHTS, Refusal, Unsupported, require_at_most
from qgrader.models.worker import Worker

# The format's version, then the producer's name or another early field.
_START = re.compile(rb"\x08[\x03-\x1f](?:\x12[\0-\x40](?:[\w .-]{2}|\x1a)|[\x3a\x42].)", re.S)
_BY_CHANCE = re.compile(r"Random|Multinomial|Bernoulli")

_session: Any = None  # in the worker only


class _Graph(Network):
    def __init__(self, data: bytes, parameters: list[Array], inputs: int, outputs: int) -> None:
        self._data, self._parameters = data, parameters
        self.inputs, self.outputs = inputs, outputs
        self._worker: Worker | None = None

    def parameters(self) -> list[Array]:
        return self._parameters

    def __call__(self, observations: ArrayLike) -> Array:
        try:
            self._worker = self._worker or self._start()
            return self._worker.call(_run, np.asarray(observations), self.outputs)
        except Refusal as refusal:
            raise SubmissionError(refusal.finding("The ONNX model")) from refusal

    def _start(self) -> Worker:
        if not find_spec("onnxruntime"):
            raise GraderError(
                "This ONNX model is not a plain stack of layers, so playing it needs onnxruntime.",
                "Install qgrade again with its `onnx` extra, on Python 3.14 or earlier.",
            )
        worker = Worker("onnxruntime")
        worker.call(_open, self._data)
        return worker


def recognises(sample: bytes) -> bool:
    return bool(_START.match(sample))


def read(path: Path) -> Network:
    data = pb.with_weights_inside(memoryview(path.read_bytes()), path.parent)
    tensors = list(pb.tensors(data))
    if any(tensor[pb.TENSOR_EXTERNAL] for tensor in tensors):
        raise Unsupported("its constants are in another file; export it with external_data=False")
    parameters = [array for tensor in tensors for array in pb.floats(tensor)]
    require_at_most(sum(array.size for array in parameters), MAX_WEIGHTS, "weights")
    graph = pb.fields(pb.fields(data)[pb.GRAPH][0])
    if any(map(_BY_CHANCE.match, _names(graph[pb.GRAPH_NODES], pb.NODE_OPERATOR))):
        raise Unsupported("it acts by chance")
    constants = set(_names(graph[pb.GRAPH_WEIGHTS], pb.TENSOR_NAME))
    ends = [value for value in graph[pb.GRAPH_INPUT] if constants.isdisjoint(_names([value], 1))]
    if len(ends) != 1 or len(graph[pb.GRAPH_OUTPUT]) != 1:
        raise Unsupported("it does not have exactly one input and one output")
    ends += graph[pb.GRAPH_OUTPUT]
    return plain_stack(graph, *_names(ends, 1)) or _Graph(bytes(data), parameters, *map(_last_size, ends))


def _names(messages: list[memoryview], number: int) -> list[str]:
    return [name for message in messages for name in pb.texts(pb.fields(message), number)]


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
        if not (fields := pb.fields(found)[number]):
            raise Unsupported("it does not state how many inputs and outputs it has")
        found = fields[-1]
    return int(found)
