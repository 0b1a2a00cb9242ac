import numpy as np
import pytest
from hypothesis import given

from qgrader.games import GRID_GAMES, published_chain
from tests.games.strategies import table_games

LEFT, RIGHT, UP, DOWN = range(4)


@given(table_games(max_gamma=0.9999))
def test_the_solution_satisfies_the_bellman_equation(game):
    q = game.solve()
    future = np.where(game.ends, 0, q.max(axis=1)[game.next_state])
    assert q == pytest.approx(game.reward + game.gamma * future, abs=1e-7)


def test_published_chain_values():
    assert published_chain().solve().ravel() == pytest.approx([0.4, 1.5, 0.4, 2.5, 1.5, 2.5])
    assert not published_chain().ends.any()


@pytest.mark.parametrize(
    ("name", "start", "value", "best_first_moves", "fewest_moves"),
    [
        ("cheese-1d", 3, 0.531441, [RIGHT], 35),
        ("cheese", 14, -0.139066, [RIGHT, UP, DOWN], 45),
        ("princess", 6, 0.458, [RIGHT, UP], 4),
    ],
)
def test_known_values(name, start, value, best_first_moves, fewest_moves):
    game = GRID_GAMES[name]
    q = game.solve()
    assert game.start == start
    assert np.flatnonzero(np.isclose(q[start], value, atol=1e-6)).tolist() == best_first_moves

    state, scores = start, []
    for _ in range(fewest_moves):
        action = q[state].argmax()
        scores.append(game.score[state, action])
        state = game.next_state[state, action]
    assert (sum(scores), scores[-1]) == (game.winning_score, 1)


def test_cheese_wraps_and_princess_has_walls():
    assert GRID_GAMES["cheese"].next_state[0].tolist() == [9, 1, 90, 10]
    assert GRID_GAMES["princess"].next_state[0].tolist() == [0, 1, 0, 3]


@pytest.mark.parametrize(
    ("name", "state", "action"), [("cheese-1d", 11, RIGHT), ("cheese", 43, DOWN), ("princess", 5, LEFT)]
)
def test_the_pit_ends_the_episode_and_returns_to_the_start(name, state, action):
    game, move = GRID_GAMES[name], (state, action)
    assert (game.reward[move], game.score[move], game.ends[move]) == (-1, -1, True)
    assert game.next_state[move] == game.start
