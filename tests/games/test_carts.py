import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.games import CART_GAMES

CARTPOLE, COURSE = CART_GAMES["cartpole"], CART_GAMES["course"]
NEARLY_UPRIGHT = np.array([[0, 0, np.pi - 0.001, 0]])


def steps_lasted(game, states, policy, limit=500):
    steps, standing = np.zeros(len(states)), np.ones(len(states), dtype=bool)
    for _ in range(limit):
        states[standing] = game.step(states, policy(game.observe(states)))[standing]
        steps += standing
        standing &= ~game.ended(states)
    return steps


@given(
    seed=st.integers(0, 2**63 + 1000), noise=st.sampled_from([0, 0.3, 100]), bias=st.sampled_from([0, 0.05])
)
def test_cartpole_matches_gymnasium_step_for_step(seed, noise, bias):
    oracle = gymnasium.make("CartPole-v1").unwrapped
    observation, _ = oracle.reset(seed=seed)
    states = CARTPOLE.start([seed])
    rng = np.random.default_rng(0)
    for _ in range(200):
        action = int(observation[2] + 0.5 * observation[3] + bias > noise * rng.normal())
        observation, _, ended, _, _ = oracle.step(action)
        states = CARTPOLE.step(states, np.array([action]))
        assert states[0].tolist() == oracle.state.tolist()
        assert CARTPOLE.observe(states)[0].tolist() == observation.tolist()
        assert CARTPOLE.ended(states)[0] == ended
        if ended:
            break


def test_cartpole_known_first_step():
    states = CARTPOLE.start([0])
    first = [0.013696168549358845, -0.023021329194307327, -0.04590264707803726, -0.04834723472595215]
    second = [0.013235742226243019, 0.17272774875164032, -0.04686959087848663, -0.3551521897315979]
    assert CARTPOLE.observe(states)[0].tolist() == first
    assert CARTPOLE.observe(CARTPOLE.step(states, np.array([1.0])))[0].tolist() == second


@pytest.mark.parametrize(
    ("policy", "mean_steps"),
    [
        (lambda seen: np.ones(len(seen)), 9.3),
        (lambda seen: seen[:, 2] > 0, 41.0),
        (lambda seen: seen[:, 2] + 0.5 * seen[:, 3] > 0, 500),
    ],
)
def test_cartpole_known_policies(policy, mean_steps):
    assert steps_lasted(CARTPOLE, CARTPOLE.start(range(100)), policy).mean() == pytest.approx(
        mean_steps, abs=0.1
    )


def test_cartpole_tells_leaving_the_track_from_falling():
    states = np.array([[2.4, 0, 0.209, 0], [-2.41, 0, 0, 0], [0, 0, -0.21, 0]])
    assert CARTPOLE.ended(states).tolist() == [False, True, True]
    assert CARTPOLE.off_track(states).tolist() == [False, True, False]


def test_course_known_frames():
    known = {
        1: [0.0099899999067666993, 0.0099899999067666993, 3.1394916541176365, -0.0011009994721567194],
        20: [-0.036698330963437192, -0.0091365365821704635, 2.7619363725885955, -0.099178083884816054],
    }
    frames = [NEARLY_UPRIGHT]
    for frame in range(1, 21):
        frames.append(COURSE.step(frames[-1], np.array([0.1 if frame % 4 < 2 else -0.1])))
    for frame, state in known.items():
        assert frames[frame][0] == pytest.approx(state, rel=1e-11)


def test_course_falls_in_27_frames_with_no_force():
    assert steps_lasted(COURSE, NEARLY_UPRIGHT.copy(), lambda seen: np.zeros(1), 50).tolist() == [27]


def test_course_starts_at_rest_on_both_sides_of_upright():
    states = COURSE.start(range(2**63, 2**63 + 200))
    tilts = COURSE.tilt(states)
    assert not states[:, [0, 1, 3]].any()
    assert np.abs(states[:, 2]).max() <= np.pi
    assert -0.005 <= tilts.min() < -0.004 < 0.004 < tilts.max() <= 0.005


def test_course_wall_stops_the_cart_and_not_the_game():
    states = COURSE.step(np.array([[0.99, 0.1, np.pi, 0], [-0.99, -0.1, np.pi, 0]]), np.zeros(2))
    assert states[:, :2].tolist() == [[1, 0], [-1, 0]]
    assert not COURSE.ended(states).any()


def test_course_clamps_the_force_and_wraps_the_angle():
    states = COURSE.step(NEARLY_UPRIGHT.repeat(2, axis=0), np.array([-1, -1e300]))
    assert states[0].tolist() == states[1].tolist()
    assert -np.pi < states[0, 2] < -3


@pytest.mark.parametrize(("game", "left", "right"), [(CARTPOLE, 0, 1), (COURSE, -0.5, 0.5)])
def test_a_force_with_the_sign_of_the_tilt_turns_the_pole_back(game, left, right):
    states = game.start(range(20))
    tilts = game.tilt(states)
    actions = np.where(tilts > 0, right, left)
    assert (np.sign(game.force(actions)) == np.sign(tilts)).all()
    assert ((game.step(states, actions)[:, 3] - states[:, 3]) * tilts < 0).all()


@pytest.mark.parametrize("game", CART_GAMES.values())
def test_carts_are_independent_and_a_step_is_pure(game):
    states, actions = game.start(range(30)), np.arange(30) % 2
    together = game.step(states, actions)
    alone = [game.step(states[[cart]], actions[[cart]])[0] for cart in range(30)]
    assert np.array_equal(together, alone)
    assert np.array_equal(states, game.start(range(30)))
    assert game.step(game.start([]), np.zeros(0)).shape == (0, 4)
