"""A graph that is a plain stack of layers, which plays several times faster and needs no onnxruntime."""

from typing import Any

import numpy as np

from qgrader.models.activations import FUNCTIONS, Array, leaky_relu
from qgrader.models.formats.onnx import messages as pb
from qgrader.models.network import Dense, Layer, Stack
from qgrader.models.refusals import MAX_LAYERS

# Operators that compute the activation of the same name, so long as they have no attributes.
_ACTIVATIONS = {"Relu", "Tanh", "Sigmoid", "Elu", "Selu", "Softplus", "Softsign", "Mish"}
_GEMM_DEFAULTS = {"alpha": 1, "beta": 1, "transA": 0}


def plain_stack(graph: pb.Message, start: str, end: str) -> Stack | None:
    """None unless each node takes the one before it, and is of a kind that we compute ourselves."""
    if len(graph[pb.GRAPH_NODES]) > MAX_LAYERS:
        return None
    weights = {}
    for tensor in map(pb.fields, graph[pb.GRAPH_WEIGHTS]):
        shape, parts = tensor[pb.TENSOR_SHAPE], pb.floats(tensor)
        if all(isinstance(size, int) for size in shape) and len(parts) == 1 and parts[0].itemsize >= 4:
            weights[pb.texts(tensor, pb.TENSOR_NAME)[0]] = parts[0].reshape(shape)
    layers: list[Layer] = []
    for node in map(pb.fields, graph[pb.GRAPH_NODES]):
        inputs = pb.texts(node, pb.NODE_INPUTS)
        (operator,) = pb.texts(node, pb.NODE_OPERATOR)
        if operator == "Add" and inputs[-1] == start:
            inputs.reverse()
        if inputs[:1] != [start] or not weights.keys() >= set(inputs[1:]) or any(node[pb.NODE_DOMAIN]):
            return None
        if not _append(layers, operator, [weights[name] for name in inputs[1:]], _attributes(node)):
            return None
        start = pb.texts(node, pb.NODE_OUTPUTS)[0]
    return Stack(layers) if start == end and any(isinstance(layer, Dense) for layer in layers) else None


def _append(layers: list[Layer], operator: str, arrays: list[Array], settings: dict[str, Any]) -> bool:
    last = layers[-1] if layers else None
    dimensions = [array.ndim for array in arrays]
    if operator in ("Gemm", "MatMul") and dimensions in ([2], [2, 1]):
        if any(settings.get(key, usual) != usual for key, usual in _GEMM_DEFAULTS.items()):
            return False
        matrix, *bias = arrays
        layers.append(Dense(matrix.T if settings.get("transB") else matrix, bias[0] if bias else None))
    elif operator == "Add" and isinstance(last, Dense) and dimensions == [1]:
        layers[-1] = Dense(last.weights, last.bias + arrays[0])
    elif operator == "LeakyRelu":
        layers.append(leaky_relu(settings.get("alpha", 0.01)))
    elif operator in _ACTIVATIONS and not settings:
        layers.append(FUNCTIONS[operator.lower()])
    else:
        return operator == "Identity"
    return True


def _attributes(node: pb.Message) -> dict[str, Any]:
    """An attribute's name is field 1, a float is field 2 and an integer field 3."""
    return {
        pb.texts(entry, 1)[0]: float(np.frombuffer(entry[2][0], "<f4")[0]) if entry[2] else sum(entry[3])
        for entry in map(pb.fields, node[pb.NODE_ATTRIBUTES])
    }
