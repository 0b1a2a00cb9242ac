"""From returns to credit, with no program involved."""

from copy import copy

import numpy as np
import pytest

from qgrader.assignment import Assignment
from qgrader.errors import SubmissionError
from qgrader.games.lookup import find_game, game_for
from qgrader.players.episodes import Episodes, interval, play_episodes, play_until_clear
from qgrader.results import Finding

CART = game_for(Assignment())


def lasting(*seconds, game=CART):
    return Episodes(game, range(len(seconds)), np.array(seconds, float), None, None, None)


def by_angle(observations):
    return (observations[:, 2] > 0).astype(int)


def failing_after(steps):
    left = iter(range(steps))

    def act(observations):
        if next(left, None) is None:
            raise SubmissionError(Finding("crashed", "error", "", ""))
        return by_angle(observations)

    return act


@pytest.mark.parametrize(
    ("seconds", "credit", "passed"),
    [
        (0.5, 0, False),
        (1, 0, False),
        (2.5, 0.4, False),
        (4.74, 3.74 / 3.75, False),
        (4.75, 1, True),
        (9, 1, True),
    ],
)
def test_credit_rises_from_the_floor_to_the_pass_mark(seconds, credit, passed):
    episodes = lasting(seconds, seconds)
    assert (episodes.credit, episodes.passed) == (pytest.approx(credit), passed)


def test_a_long_episode_does_not_make_up_for_a_fall():
    assert (lasting(10, 1).mean, lasting(10, 1).passed) == (3, False)


def test_other_games_have_no_cap():
    game = find_game("cartpole", target=5.5, floor=-4.5)
    assert (lasting(10, 1, game=game).passed, lasting(0, 1, game=game).credit) == (True, 0.5)


def close_call():
    seconds = play_episodes(CART, by_angle, range(7, 1007)).returns
    game = find_game("cartpole", target=float(seconds.mean()), floor=0)
    return play_episodes(game, by_angle, range(7, 107)), seconds


def test_a_close_result_gets_300_and_then_1000_episodes():
    episodes, seconds = close_call()
    asked = []
    played = play_until_clear(episodes, lambda count: asked.append(count) or by_angle)
    assert (asked, played.returns.tolist(), played.too_close_to_call) == ([200, 700], seconds.tolist(), True)
    assert (np.bincount(played.moves.episode) * CART.step_seconds).tolist() == pytest.approx(seconds.tolist())


def test_a_failure_in_the_extra_episodes_leaves_the_first_result_in_doubt():
    episodes, _ = close_call()
    played = play_until_clear(episodes, lambda count: failing_after(10))
    assert (played.returns.tolist(), played.too_close_to_call) == (episodes.returns.tolist(), True)


def test_a_failure_at_the_cap_leaves_the_extra_episodes_whole():
    episodes, seconds = close_call()
    game = copy(episodes.game)
    game.cap = 1.0
    game.target = float(np.minimum(seconds, 1).mean())
    assert len(play_until_clear(episodes._replace(game=game), lambda count: failing_after(50)).returns) > 100


def test_a_clear_result_gets_no_more():
    episodes = play_episodes(CART, by_angle, range(100))
    assert len(play_until_clear(episodes, lambda count: by_angle).returns) == 100


def test_stopping_early_earns_nothing_where_each_step_costs():
    def stop(observations):
        raise SubmissionError(Finding("crashed", "error", "", ""))

    episodes = play_episodes(find_game("MountainCar-v0"), stop, range(150))
    assert (episodes.credit, episodes.ended("cut-short").sum()) == (0, 150)


@pytest.mark.parametrize("size", [3, 10, 100])
def test_the_interval_covers_the_true_mean_95_times_in_100(size):
    samples = np.random.default_rng(0).normal(50, 1, (2000, size))
    covered = [low <= 50 <= high for low, high in map(interval, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def test_the_interval_of_three_episodes_has_students_quantile():
    assert interval(np.array([-1, 0, 1]) * 3**0.5)[1] == pytest.approx(4.303, rel=0.01)
