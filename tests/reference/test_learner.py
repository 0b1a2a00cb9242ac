import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qlearner.learner import Learner
from qlearner.network import Network
from qlearner.qfunctions import NetworkQ, StateActionQ, Table, load_q, one_hot
from qlearner.recipes import RECIPES, Shape
from qlearner.replay import Lookahead, ReplayBuffer, Transitions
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


def learner_of(q, gamma=0.5, seed=0, memory=100, **options):
    rng = np.random.default_rng(seed)
    return Learner(q, gamma, ReplayBuffer(memory, 64, rng), rng, **options)


def choices(values, epsilon, seed):
    """The share of each action in 10,000 choices among these values."""
    q = Table(1, len(values))
    q.parameters[0] = values
    chosen = learner_of(q, seed=seed).choose(np.zeros(10_000, int), epsilon)
    return np.bincount(chosen, minlength=len(values)) / len(chosen)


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
    learner, moves = learner_of(Table(game.states, game.actions), game.gamma), every_move(game)
    learner.remember(moves)
    for _ in range(round(15 / (1 - game.gamma))):
        learner.learn(learner.replay.sample() if replay else moves, rate=1)
    assert learner.q.parameters == pytest.approx(game.solve(), abs=0.01)


@pytest.mark.parametrize("shape", [Shape.NETWORK, Shape.STATE_ACTION])
@settings(max_examples=15)
@given(game=table_games(max_gamma=0.95))
def test_a_network_reaches_the_exact_values_for_any_gamma(shape, game):
    q, moves, exact = fresh_q(shape, game.states, game.actions), every_move(game), game.solve()
    learner = learner_of(q, game.gamma)
    for _ in range(100):
        for _ in range(100):
            learner.learn(moves, rate=0.005)
        if np.abs(q.values(np.arange(game.states)) - exact).max() < 0.05:
            break
    assert q.values(np.arange(game.states)) == pytest.approx(exact, abs=0.05)


@given(st.floats(-1, 1), st.floats(-1e6, 1e6), st.floats(0, 1))
def test_an_ending_does_not_bootstrap(reward, next_value, gamma):
    q = Table(2, 2)
    q.parameters[1] = [next_value - 1, next_value]
    both = Transitions(*map(np.array, ([0, 0], [0, 1], [reward] * 2, [1, 1], [True, False])))
    learner_of(q, gamma).learn(both, rate=1)
    assert q.parameters[0] == pytest.approx([reward, reward + gamma * next_value])


@given(st.floats(-100, 100))
def test_a_target_counts_on_no_more_than_the_game_can_pay(next_value):
    q = Table(2, 1)
    q.parameters[1] = next_value
    learner_of(q, 0.9, max_value=10).learn(Transitions(*map(np.array, ([0], [0], [1], [1], [False]))), rate=1)
    assert q.parameters[0, 0] == pytest.approx(min(10, 1 + 0.9 * next_value))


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


@given(st.integers(1, 12), st.integers(1, 30), SEEDS)
def test_the_replay_buffer_is_sampled_evenly(capacity, added, seed):
    buffer = ReplayBuffer(capacity, 10_000, np.random.default_rng(seed))
    buffer.add(numbered(0, added))
    _, counts = np.unique(buffer.sample().actions, return_counts=True)
    assert counts / 10_000 == pytest.approx([1 / len(buffer)] * len(buffer), abs=0.025)


def test_remembering_does_not_train_and_an_empty_buffer_teaches_nothing():
    learner = learner_of(Table(2, 1))
    learner.train(5, rate=1)
    learner.remember(Transitions(*map(np.array, ([0], [0], [1], [1], [True]))))
    assert not learner.q.parameters.any()
    learner.train(2, rate=0.5)
    assert learner.q.parameters.tolist() == [[0.75], [0]]


@given(st.floats(0, 1), st.integers(2, 4).flatmap(lambda n: st.permutations(range(n))), SEEDS)
def test_it_explores_at_rate_epsilon(epsilon, values, seed):
    expected = [epsilon / len(values) + (1 - epsilon) * (value == max(values)) for value in values]
    assert choices(values, epsilon, seed) == pytest.approx(expected, abs=0.025)


@given(st.lists(st.integers(-1, 1), min_size=2, max_size=4), SEEDS)
def test_without_epsilon_it_takes_only_best_actions_and_breaks_ties_evenly(values, seed):
    shares, best = choices(values, 0, seed), np.equal(values, max(values))
    assert not shares[~best].any()
    assert shares[best] == pytest.approx(1 / best.sum(), abs=0.025)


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
    assert loaded.values(states) == pytest.approx(q.values(states), abs=1e-3)
    assert np.array_equal(task.act(loaded, states), task.act(q, states))


def test_with_a_lag_one_q_picks_the_next_action_and_its_average_values_it():
    learner = learner_of(Table(2, 2), gamma=0.5, lag=4)
    learner.q.parameters[1], learner.steady.parameters[1] = [8, 0], [4, 12]
    learner.learn(Transitions(*map(np.array, ([0], [0], [1], [1], [False]))), rate=1)
    assert learner.q.parameters.tolist() == [[3, 0], [8, 0]]
    assert learner.steady.parameters.tolist() == [[0.75, 0], [5, 9]]


@given(
    st.integers(1, 4), st.lists(st.sampled_from(["on", "on", "ended", "timeout"]), min_size=1, max_size=12)
)
def test_joined_moves_never_reach_into_the_next_episode(moves, results):
    lookahead, joined, expected = Lookahead(moves, 0.5), [], []
    for step, result in enumerate(results):
        newest = Transitions(
            *(np.array([each]) for each in (step, 0, step + 1.0, step + 1, result == "ended"))
        )
        for state, _, reward, after, ended in zip(
            *lookahead.join(newest, np.array([result != "on"])), strict=True
        ):
            joined.append((state, reward, None if ended else after))

    for first in range(len(results) - moves + 1):
        last = next(
            (step for step in range(first, first + moves) if results[step] != "on"), first + moves - 1
        )
        reward = sum(0.5 ** (step - first) * (step + 1) for step in range(first, last + 1))
        if results[last] == "ended":
            expected.append((first, reward, None))
        elif last == first + moves - 1:
            expected.append((first, reward, last + 1))
    assert joined == expected
