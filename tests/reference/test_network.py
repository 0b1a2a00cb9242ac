import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qlearner.network import Network

SIZES = st.lists(st.integers(1, 5), min_size=2, max_size=4)
SEEDS = st.integers(0, 2**32)


def example(sizes, seed, rows):
    rng = np.random.default_rng(seed)
    network = Network.random(sizes, rng)
    for bias in network.biases:
        bias += rng.normal(size=bias.shape)
    return network, rng.normal(size=(rows, sizes[0])), rng.normal(size=(rows, sizes[-1]))


def loss(network, inputs, targets):
    return 0.5 * ((network.forwardprop(inputs) - targets) ** 2).sum() / len(inputs)


@given(SIZES, SEEDS, st.integers(1, 4))
def test_gradients_match_finite_differences(sizes, seed, rows):
    network, inputs, targets = example(sizes, seed, rows)
    for parameter, gradient in zip(network.parameters, network.gradients(inputs, targets), strict=True):
        for index in np.ndindex(parameter.shape):
            losses, original = [], parameter[index]
            for nudge in (1e-6, -1e-6):
                parameter[index] = original + nudge
                losses.append(loss(network, inputs, targets))
            parameter[index] = original
            assert gradient[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


@given(SIZES, SEEDS)
def test_a_training_step_moves_the_output_toward_its_target(sizes, seed):
    network, inputs, targets = example(sizes, seed, 1)
    before = loss(network, inputs, targets)
    network.train_incremental(inputs, targets, rate=1e-5)
    assert loss(network, inputs, targets) < before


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
    path.write_text(path.read_text().replace("tanh", "relu"))
    with pytest.raises(ValueError, match="tanh"):
        Network.load(path)
