import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qlearner.learner import Learner, epsilon_greedy
from qlearner.network import Network
from qlearner.qfunctions import NetworkQ, StateActionQ, Table, load_q, one_hot
from qlearner.recipes import RECIPES, Shape
from qlearner.replay import ReplayBuffer, Transitions
from qlearner.training import untrained

from tests.games.strategies import table_games

SEEDS = st.integers(0, 2**32)


def fresh_q(shape, states, actions, value_scale=1):
    def encode(indices):
        return one_hot(indices, states)

    rng = np.random.default_rng(0)
    if shape is Shape.TABLE:
        return Table(states, actions)
    if shape is Shape.NETWORK:
        return NetworkQ(Network.random([states, 16, actions], rng), encode, value_scale=value_scale)
    return StateActionQ(
        Network.random([states + actions, 24, 1], rng), encode, actions, value_scale=value_scale
    )


def every_move(game):
    columns = (*np.indices(game.reward.shape), game.reward, game.next_state, game.ends)
    return Transitions(*(column.ravel() for column in columns))


def numbered(first, count):
    numbers = np.arange(first, first + count)
    return Transitions(
        np.column_stack((numbers, -numbers)), numbers, numbers / 2, numbers + 1, numbers % 2 == 0
    )


@given(table_games(max_gamma=0.99), st.booleans())
def test_a_table_reaches_the_exact_values_for_any_gamma(game, replay):
    buffer = ReplayBuffer(100, 64, np.random.default_rng(0)) if replay else None
    learner, moves = Learner(Table(game.states, game.actions), game.gamma, buffer), every_move(game)
    for _ in range(round(15 / (1 - game.gamma))):
        learner.learn(moves, rate=1)
    assert learner.q.table == pytest.approx(game.solve(), abs=0.01)


@pytest.mark.parametrize("shape", [Shape.NETWORK, Shape.STATE_ACTION])
@settings(max_examples=15)
@given(game=table_games(max_gamma=0.95))
def test_a_network_reaches_the_exact_values_for_any_gamma(shape, game):
    q, moves, exact = fresh_q(shape, game.states, game.actions), every_move(game), game.solve()
    learner = Learner(q, game.gamma)
    for _ in range(100):
        for _ in range(100):
            learner.learn(moves, rate=0.005)
        if np.abs(q.values(np.arange(game.states)) - exact).max() < 0.05:
            break
    assert q.values(np.arange(game.states)) == pytest.approx(exact, abs=0.05)


@given(st.floats(-1, 1), st.floats(-1e6, 1e6), st.floats(0, 1))
def test_an_ending_does_not_bootstrap(reward, next_value, gamma):
    q = Table(2, 2)
    q.table[1] = [next_value - 1, next_value]
    both = Transitions(*map(np.array, ([0, 0], [0, 1], [reward] * 2, [1, 1], [True, False])))
    Learner(q, gamma).learn(both, rate=1)
    assert q.table[0] == pytest.approx([reward, reward + gamma * next_value])


@given(st.floats(-100, 100))
def test_a_target_counts_on_no_more_than_the_game_can_pay(next_value):
    q = Table(2, 1)
    q.table[1] = next_value
    Learner(q, 0.9, max_value=10).learn(Transitions(*map(np.array, ([0], [0], [1], [1], [False]))), rate=1)
    assert q.table[0, 0] == pytest.approx(min(10, 1 + 0.9 * next_value))


@given(st.sampled_from(Shape), st.integers(0, 3), st.integers(0, 2), st.sampled_from([-5, 5]))
def test_every_q_function_moves_the_chosen_value_toward_its_target(shape, state, action, offset):
    q, states = fresh_q(shape, 4, 3, value_scale=10), np.array([state])
    before = q.values(states)[0, action]
    q.update(states, np.array([action]), np.array([before + offset]), rate=1e-3)
    assert 0 < (q.values(states)[0, action] - before) / offset < 1


@given(st.integers(1, 12), st.lists(st.integers(1, 30), min_size=1, max_size=8))
def test_the_replay_buffer_is_bounded_and_drops_the_oldest(capacity, batch_sizes):
    buffer, added = ReplayBuffer(capacity, 400, np.random.default_rng(0)), 0
    for size in batch_sizes:
        buffer.add(numbered(added, size))
        added += size
        sample = buffer.sample()
        assert len(buffer) == min(added, capacity)
        assert set(sample.actions) == set(range(added)[-capacity:])
        for column, whole in zip(sample, numbered(0, added), strict=True):
            assert np.array_equal(column, whole[sample.actions])


@given(st.floats(0, 1), st.integers(2, 4), SEEDS)
def test_epsilon_greedy_explores_at_rate_epsilon(epsilon, actions, seed):
    values = np.tile(np.arange(actions), (10_000, 1))
    shares = np.bincount(epsilon_greedy(values, epsilon, np.random.default_rng(seed))) / len(values)
    assert shares == pytest.approx(
        [epsilon / actions] * (actions - 1) + [1 - epsilon + epsilon / actions], abs=0.025
    )


def test_epsilon_greedy_breaks_ties_evenly():
    chosen = epsilon_greedy(np.tile([1, 0, 1], (10_000, 1)), 0, np.random.default_rng(0))
    assert np.bincount(chosen) / len(chosen) == pytest.approx([0.5, 0, 0.5], abs=0.025)


@given(game=st.sampled_from(list(RECIPES)), shape=st.sampled_from(Shape), seed=SEEDS)
def test_save_and_load_keep_every_action(tmp_path, game, shape, seed):
    rng, task = np.random.default_rng(seed), RECIPES[game].task
    if game in ("cartpole", "course"):
        states, shape = rng.normal(size=(50, 4)), Shape.NETWORK if shape is Shape.TABLE else shape
    else:
        states = np.arange(task.game.states)
    q = untrained(RECIPES[game]._replace(shape=shape), rng)
    q.update(states, rng.integers(task.actions, size=len(states)), rng.normal(size=len(states)), rate=0.1)

    q.to_network().save(tmp_path / "model.json")
    loaded = load_q(tmp_path / "model.json", task.encode, task.actions)
    assert loaded.values(states) == pytest.approx(q.values(states))
    assert np.array_equal(task.act(loaded, states), task.act(q, states))
