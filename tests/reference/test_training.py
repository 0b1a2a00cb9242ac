from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qlearner.qfunctions import Table, load_q, saved_model
from qlearner.recipes import PLAIN_RECIPES, RECIPES, Shape
from qlearner.training import train, untrained

from qgrader.fingerprints.weights import has_reference_mark
from qgrader.games import GAMES
from qgrader.games.matches import exhibition
from qgrader.games.screen import finish
from qgrader.models import load_model


def trained(recipe, seed):
    *_, last = train(recipe, seed)
    assert last.exam.passed
    return last.q


def played(game, q):
    match = exhibition(GAMES[game], seed=99)
    finish(match, partial(RECIPES[game].task.act, q))
    return match


@pytest.mark.parametrize(("recipes", "steps", "episodes"), [(PLAIN_RECIPES, 475, 10), (RECIPES, 3000, 3)])
def test_a_saved_cartpole_model_plays_gymnasium_on_raw_observations(tmp_path, recipes, steps, episodes):
    trained(recipes["cartpole"], seed=1).network.save(tmp_path / "model.json")
    network, oracle = load_model(tmp_path / "model.json"), gymnasium.make("CartPole-v1").unwrapped
    for seed in range(episodes):
        observation, _ = oracle.reset(seed=seed)
        for _ in range(steps):
            observation, _, ended, _, _ = oracle.step(int(network(observation[None]).argmax()))
            assert not ended


@pytest.mark.parametrize(
    ("game", "outcome", "moves"),
    [("course", "lasted", 200), ("cheese-1d", "won", 35), ("cheese", "won", 45), ("princess", "won", 4)],
)
def test_each_game_is_learned_from_nothing(game, outcome, moves):
    match = played(game, trained(RECIPES[game], seed=1))
    assert (match.outcome, match.moves) == (outcome, moves)


@pytest.mark.parametrize("replay", [True, False])
@pytest.mark.parametrize("shape", Shape)
def test_the_chain_is_learned_with_any_q_function_with_or_without_replay(shape, replay):
    q = trained(RECIPES["chain"]._replace(shape=shape, replay=replay), seed=1)
    assert q.values(np.arange(3)).ravel() == pytest.approx([0.4, 1.5, 0.4, 2.5, 1.5, 2.5], abs=0.01)


def test_a_bare_table_learns_cheese():
    q = trained(RECIPES["cheese"]._replace(shape=Shape.TABLE, replay=False), seed=1)
    assert played("cheese", q).moves == 45


def test_cheese_follows_the_article():
    recipe = RECIPES["cheese"]
    network = untrained(recipe, np.random.default_rng(0)).network
    assert [weights.shape for weights in network.weights] == [(104, 104), (104, 1)]
    assert (recipe.memory, recipe.batch_size) == (500, 400)
    assert [recipe.epsilon(step) for step in (0, 400, 640, 5000)] == pytest.approx([0.9, 0.4, 0.1, 0.1])


@pytest.mark.parametrize("game", RECIPES)
def test_the_exam_passes_the_shipped_model_and_fails_its_opposite(game):
    task, rng = RECIPES[game].task, np.random.default_rng(0)
    q = load_q(saved_model(game), task.encode, task.actions)
    assert task.examine(q, rng).passed
    q.value_scale = -1
    assert not task.examine(q, rng).passed


def test_a_shortest_way_without_its_values_does_not_pass():
    task, q = RECIPES["princess"].task, Table(9, 4)
    q.parameters = task.game.solve() / 100
    assert task.examine(q, np.random.default_rng(0)) == (False, 100)


def test_the_shipped_cartpole_model_values_a_standing_pole_above_a_falling_one():
    q = load_q(saved_model("cartpole"), np.asarray, 2)
    standing, falling = q.values(np.array([[0, 0, 0, 0], [0, 0, 0.2, 2]])).max(axis=1)
    assert standing == pytest.approx(1 / (1 - RECIPES["cartpole"].task.gamma), rel=0.1)
    assert falling < standing / 2


def test_training_restarts_and_then_gives_up():
    checkpoints = list(train(RECIPES["chain"]._replace(attempt_steps=10, max_steps=22), seed=0))
    assert [(each.steps, each.attempt) for each in checkpoints] == [
        (5, 1),
        (10, 1),
        (15, 2),
        (20, 2),
        (22, 3),
    ]
    assert not checkpoints[-1].exam.passed


@pytest.mark.parametrize(
    "game",
    [
        *RECIPES,
        "MountainCar-v0",
        "Acrobot-v1",
        "LunarLander-v3",
        "FrozenLake-v1",
        "Taxi-v4",
        "CliffWalking-v1",
    ],
)
def test_the_grader_knows_each_shipped_model_by_its_mark(game):
    assert any(map(has_reference_mark, load_model(saved_model(game)).parameters()))


@given(st.integers(0, 2**32), st.sampled_from([Shape.NETWORK, Shape.STATE_ACTION]))
def test_the_grader_knows_a_model_from_any_seed_by_its_mark(tmp_path, seed, shape):
    [checkpoint] = train(RECIPES["course"]._replace(shape=shape, max_steps=1), seed)
    checkpoint.q.network.save(tmp_path / "model.json")
    assert any(map(has_reference_mark, load_model(tmp_path / "model.json").parameters()))
