"""Graphs and layer lists that must be played as their library plays them, or not at all."""

import io

import h5py
import numpy as np
import pytest
from onnx.parser import parse_model

from tests.models.samples import ARRAYS, OBSERVATIONS, load, refusal


def onnx_graph(body, batch="N, "):
    return parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        q (float[{batch}4] x) => (float[{batch}2] y) <float[4, 2] w = {{1, 0, 0, 1, 0, 0, 0, 0}}> {{ {body} }}
    """).SerializeToString()


@pytest.mark.parametrize("batch", ["N, ", "1, ", "32, ", "", "N, 1, "])
def test_onnx_plays_with_any_shape_of_batch(tmp_path, batch):
    network = load(tmp_path, onnx_graph("y = MatMul(x, w)", batch))
    np.testing.assert_allclose(network(OBSERVATIONS), OBSERVATIONS[:, :2], rtol=1e-6)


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
