import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qlearner.network import ACTIVATIONS, MARK, Network

SIZES = st.lists(st.integers(1, 5), min_size=2, max_size=4)
ACTIVATION = st.sampled_from(list(ACTIVATIONS))
SEEDS = st.integers(0, 2**32)


def example(sizes, seed, rows, activation="tanh"):
    rng = np.random.default_rng(seed)
    network = Network.random(sizes, rng, activation, float)
    for bias in network.biases:
        bias += rng.normal(size=bias.shape)
    return (
        network,
        rng.normal(size=(rows, sizes[0])),
        (rng.integers(sizes[-1], size=rows), rng.normal(size=rows)),
    )


def loss(network, inputs, chosen, targets):
    return 0.5 * ((network.forwardprop(inputs)[np.arange(len(inputs)), chosen] - targets) ** 2).mean()


@given(SIZES, SEEDS, st.integers(1, 4), ACTIVATION)
def test_gradients_match_finite_differences(sizes, seed, rows, activation):
    network, inputs, wanted = example(sizes, seed, rows, activation)
    slopes = []
    for index, original in enumerate(network.parameters.copy()):
        losses = []
        for nudge in (1e-6, -1e-6, 0):
            network.parameters[index] = original + nudge
            losses.append(loss(network, inputs, *wanted))
        slopes.append((losses[0] - losses[1]) / 2e-6)
    assert network.gradient(inputs, *wanted) == pytest.approx(slopes, abs=1e-6)


@given(SIZES, SEEDS)
def test_a_training_step_moves_the_output_toward_its_target(sizes, seed):
    network, inputs, wanted = example(sizes, seed, 1)
    before = loss(network, inputs, *wanted)
    network.train_incremental(inputs, *wanted, rate=1e-5)
    assert loss(network, inputs, *wanted) < before


@given(SIZES, SEEDS)
def test_rescaling_folds_both_scales_into_a_copy(sizes, seed):
    network, inputs, _ = example(sizes, seed, 3)
    scale = np.arange(sizes[0]) + 0.5
    assert network.rescaled(scale, 40).forwardprop(inputs) == pytest.approx(
        40 * network.forwardprop(inputs / scale)
    )


def test_a_network_with_another_activation_is_not_loaded(tmp_path):
    path = tmp_path / "model.json"
    example([2, 3, 2], 0, 1)[0].save(path)
    path.write_text(path.read_text().replace("tanh", "logistic"))
    with pytest.raises(ValueError, match="tanh"):
        Network.load(path)


@given(SIZES, SEEDS)
def test_the_mark_barely_moves_a_weight_and_survives_saving(tmp_path, sizes, seed):
    network = example(sizes, seed, 1)[0]
    network.weights[0][0] = 0
    network.marked().save(tmp_path / "model.json")
    loaded = Network.load(tmp_path / "model.json")
    assert loaded.parameters == pytest.approx(network.parameters, rel=4e-4)
    weights = np.concatenate(loaded.weights, axis=None, dtype=float)
    powers = np.log(np.abs(weights[weights != 0])) / MARK
    assert powers == pytest.approx(np.rint(powers), abs=0.001)
