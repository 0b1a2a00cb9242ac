"""Which saved model plays, with which activation, and on what observations."""

import json

import numpy as np
import pytest

from qgrader.activations import Activation
from qgrader.archives import Submission
from qgrader.errors import SubmissionError
from qgrader.models import SavedModel, Shape
from qgrader.models.network import Dense, Stack, Table
from qgrader.players.saved_model import activation_in_source, choose, playable
from tests.support import write_tree

CART = Shape(4, 2)


def submission(folder, files):
    return Submission(write_tree(folder, files), sorted(files))


def saved(name, seed=0, sizes=(4, 3, 2)):
    first, second = (np.random.default_rng(seed).normal(size=sizes[at : at + 2]) for at in (0, 1))
    return SavedModel(name, Stack([Dense(first, None), None, Dense(second, None)]), None)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("x = F.relu(self.fc1(x))", "relu"),
        ("nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2)); p = softmax(q)", "relu"),
        ("Dense(24, activation='tanh'), Dense(2, activation='linear')", "tanh"),
        ("h = np.maximum(0, x @ w1 + b1)", "relu"),
        ("h = np.maximum(np.dot(x, w1) + b1, 0.0)", "relu"),
        ("h = 1.0 / (1 + np.exp(-z))", "sigmoid"),
        ("h = applyTanh(x); TanhLayer()", "tanh"),
        ("h = tf.nn.swish(x)", "silu"),
        ("h = F.relu6(x)", "relu6"),
        ("h = F.relu(x)  # tanh was worse", "relu"),
        ("h = F.relu(x); '''or tanh'''; print('tanh was worse')", "relu"),
        ("h = relu(x)\nfrom torch import (relu,\n tanh)", "relu"),
        ("nn.LeakyReLU()", "leaky_relu(0.01)"),
        ("F.leaky_relu(self.fc1(x))", "leaky_relu(0.01)"),
        ("F.leaky_relu(self.fc1(x), 0.2)", "leaky_relu(0.2)"),
        ("layers.LeakyReLU(negative_slope=.1)", "leaky_relu(0.1)"),
        ("layers.LeakyReLU()", None),
        ("nn.LeakyReLU(slope)", None),
        ("F.relu(x); nn.PReLU()", None),
        ("F.relu(x); torch.sigmoid(x)", None),
        ("prelude = reluctant = max(0, x)", None),
    ],
)
def test_the_source_names_one_activation_or_none(tmp_path, code, name):
    files = {
        "src/net.py": f"'''A net.\nNo sigmoid.'''\n{code}\n",
        "venv/lib/x.py": "gelu",
        "README.md": "elu",
    }
    assert activation_in_source(submission(tmp_path, files)) == (name and (name, "src/net.py", 3))


def test_only_the_code_of_a_notebook_names_an_activation(tmp_path):
    cells = [{"cell_type": "markdown", "source": ["tanh"]}, {"cell_type": "code", "source": ["nn.ReLU()"]}]
    files = {"a.ipynb": json.dumps({"cells": cells}), "cut.ipynb": "{", "N.java": "/* tanh */ // elu"}
    assert activation_in_source(submission(tmp_path, files)) == ("relu", "a.ipynb", None)


@pytest.mark.parametrize("name", [*Activation, "leaky_relu(0.25)"])
def test_every_activation_that_can_be_named_plays(name):
    model = SavedModel("m", Stack([Dense(np.eye(2), None), None]), None)
    ((low, high),) = playable(model, name, Shape(2, 2))([[-1, 1]])
    assert -1.2 < low < 0.35 < high < 1.4


def test_a_numbered_game_is_one_hot_to_a_network_and_an_index_to_a_table():
    values, states = np.arange(12.0).reshape(4, 3), np.array([[3], [0], [3]])
    for network in (Table(values), Stack([Dense(values, None)])):
        played = playable(SavedModel("q", network, None), None, Shape(4, 3, numbered=True))
        np.testing.assert_array_equal(played(states), values[[3, 0, 3]])


def test_the_game_then_the_source_then_staff_choose_the_model(tmp_path):
    models = [saved("a/best.pt"), saved("a/last.pt", 1), saved("lander.pt", sizes=(8, 3, 4))]
    silent = submission(tmp_path, {"main.py": "x = 1  # best.pt"})
    assert choose(models, silent, Shape(8, 4)).name == "lander.pt"
    assert choose(models, silent, CART, "last.pt").name == "a/last.pt"
    for named in (None, "missing.pt"):
        with pytest.raises(SubmissionError) as raised:
            choose(models, silent, CART, named)
        assert (raised.value.finding.code, raised.value.finding.severity) == ("ambiguous-model", "review")
    naming = submission(tmp_path, {"main.py": "torch.load('a/best.pt')"})
    assert choose(models, naming, CART).name == "a/best.pt"
    assert choose(models, naming, CART, "a/last.pt").name == "a/last.pt"


def test_copies_are_one_model_only_with_their_weights_in_the_same_places(tmp_path):
    weights, silent = np.arange(8.0).reshape(4, 2), submission(tmp_path, {})
    first, copy, swapped = (
        SavedModel(name, Stack([Dense(matrix, None)]), None)
        for name, matrix in {"a": weights, "b": weights.astype("f4"), "c": weights[:, ::-1]}.items()
    )
    assert choose([first, copy], silent, CART) is first
    with pytest.raises(SubmissionError, match="2 saved models"):
        choose([first, swapped], silent, CART)
