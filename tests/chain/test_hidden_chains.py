from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qgrader.checks.chain.chains import hidden
from tests.chain.learners import BUGS, Table

seeds = st.integers(0, 2**128)


def settle(game, **bug):
    learner = Table(rate=1, **bug)
    learner.new(game.states, game.actions, game.gamma)
    table = np.stack([*np.indices(game.reward.shape), game.reward, game.next_state, game.ends], axis=-1)
    learner.learn(np.tile(table.reshape(-1, 5), (30, 1)))
    return learner.values(game.reward.size)


@given(seeds, st.integers(1, 50))
def test_hidden_chains_keep_the_protocols_promises(seed, number):
    chain = hidden(seed, number)
    game = chain.game
    assert 3 <= game.states <= 6 and game.actions == 2
    assert np.abs(game.reward).max() <= 1 and 0.3 <= game.gamma <= 0.7
    assert game.ends.any() == (number % 2 == 1)
    assert chain.constant_error > 0.5
    assert np.allclose(settle(game), chain.exact.ravel(), atol=1e-3)


@given(seeds, st.integers(1, 4))
def test_real_learners_with_different_bugs_settle_far_apart(seed, number):
    game = hidden(seed, number).game
    names = ["0.6", "reward alone", "mean", "min", "current", "left", "tanh", "swapped"]
    names += ["endless"] * bool(game.ends.any())
    points = [settle(game), *(settle(game, **BUGS[name][1]) for name in names)]
    assert min(np.abs(one - other).max() for one, other in combinations(points, 2)) > 0.28


@given(seeds)
def test_the_first_chain_shows_what_the_published_one_cannot_at_any_tolerance(seed):
    game = hidden(seed, 1).game
    for name in ("0.6", "endless"):
        assert np.abs(settle(game, **BUGS[name][1]) - settle(game)).max() > 0.5
