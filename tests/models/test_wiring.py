"""Graphs and layer lists that must be played as their library plays them, or not at all."""

import io
import sys

import h5py
import numpy as np
import pytest
from onnx.parser import parse_model
from onnxruntime import InferenceSession

from qgrader.errors import GraderError
from tests.models.samples import ARRAYS, OBSERVATIONS, load, refusal


def onnx_graph(body, batch="N, "):
    return parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        q (float[{batch}4] x) => (float[{batch}2] y)
        <float[4, 2] w = {{1, 0, 0, 1, 0, 0, 0, 0}}, float[2] b = {{0.25, -0.5}}> {{ {body} }}
    """).SerializeToString()


@pytest.mark.parametrize("batch", ["N, ", "1, ", "32, ", "", "N, 1, "])
def test_onnx_plays_with_any_shape_of_batch(tmp_path, batch):
    network = load(tmp_path, onnx_graph("a = MatMul(x, w) y = Max(a, a)", batch))
    np.testing.assert_allclose(network(OBSERVATIONS), OBSERVATIONS[:, :2], rtol=1e-6)


@pytest.mark.parametrize(
    "body",
    [
        "a = MatMul(x, w) y = Add(b, a)",
        "a = Gemm(x, w, b) c = LeakyRelu(a) y = Identity(c)",
        "a = Gemm(x, w) c = Gemm<transB=1>(a, w) d = Tanh(c) y = MatMul(d, w)",
        *(f"a = Gemm(x, w, b) y = {name}(a)" for name in ("Relu", "Sigmoid", "Elu", "Selu", "Softplus")),
    ],
)
def test_a_plain_graph_needs_no_onnxruntime_and_agrees_with_it(tmp_path, monkeypatch, body):
    (values,) = InferenceSession(onnx_graph(body)).run(None, {"x": OBSERVATIONS.astype("f4")})
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    np.testing.assert_allclose(load(tmp_path, onnx_graph(body))(OBSERVATIONS), values, atol=1e-6)


@pytest.mark.parametrize(
    "body",
    [
        "y = Gemm<alpha=2.0>(x, w)",
        "a = MatMul(x, w) y = Elu<alpha=2.0>(a)",
        "a = MatMul(x, w) c = Relu(a) y = Add(c, a)",
        "a = MatMul(x, w) c = Relu(a) y = Add(c, b)",
        "y = MatMul(x, w) unused = Relu(y)",
    ],
)
def test_any_other_graph_needs_the_extra_but_only_to_play(tmp_path, monkeypatch, body):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    network = load(tmp_path, onnx_graph(body))
    with pytest.raises(GraderError, match="onnxruntime"):
        network(OBSERVATIONS)


def test_one_cart_does_not_change_anothers_values(tmp_path):
    network = load(tmp_path, onnx_graph("a = MatMul(x, w) m = ReduceMean(a) y = Sub(a, m)"))
    own = OBSERVATIONS[:, :2]
    np.testing.assert_allclose(network(OBSERVATIONS), own - own.mean(axis=1, keepdims=True), atol=1e-6)


def test_a_graph_that_acts_by_chance_is_not_played(tmp_path):
    assert (
        refusal(tmp_path, onnx_graph("r = RandomNormalLike(x) y = MatMul(r, w)")).code == "unsupported-model"
    )


@pytest.mark.parametrize(("layer", "plays"), [("dropout_1", True), ("add", False), ("leaky_re_lu", False)])
def test_keras_weights_alone_play_only_if_their_other_layers_are_harmless(tmp_path, layer, plays):
    with h5py.File(stream := io.BytesIO(), "w") as file:
        for at, array in enumerate(ARRAYS):
            file[f"layers/dense_{at // 2 + 1}/vars/{at % 2}"] = array
        file.create_group(f"layers/{layer}/vars")
    assert (refusal(tmp_path, stream.getvalue()) is None) == plays
