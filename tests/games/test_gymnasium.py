import base64
import io
import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from qgrader.assignment import Assignment, PlayRules
from qgrader.errors import UsageError
from qgrader.games.gymnasium import goals
from qgrader.games.gymnasium.game import KNOWN_FLOORS, GymnasiumGame
from qgrader.games.lookup import _BUILT_IN, find_game, game_for
from qgrader.grading import grade_submission
from qgrader.players.episodes import play_episodes, play_until_clear
from tests.support import codes, only, qgrade, write_tree

TABLES = ["Taxi-v4", "FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1", "CliffWalkingSlippery-v1"]
CORRIDOR = "tests.games.own_game:Corridor-v0"
WALK = np.array([[1.0, 0.25], [0.25, 1.0]] * 3)
MODEL_ONLY = only(model=20, play=80)
TABLE_PROGRAM = """\
import json, sys
table = json.load(open("q.json"))
for line in sys.stdin:
    word, *states = line.split()
    moves = [table[int(state)].index(max(table[int(state)])) for state in states if word == "act"]
    print("@qgrade", *moves or ["ready"], flush=True)
"""


def best_table(name):
    moves = gymnasium.make(name).unwrapped.P
    values = np.zeros((len(moves), len(moves[0])))
    for _ in range(40 if "Taxi" in name else 300):
        best = values.max(axis=1).tolist()
        values = np.array(
            [[sum(p * (r + 0.999 * best[s] * (not end)) for p, s, r, end in move) for move in state.values()]
             for state in moves.values()]
        )  # fmt: skip
    return values


def grade_table(tmp_path, table, play, **options):
    np.save(tmp_path / "q.npy", table)
    return grade_submission(tmp_path / "q.npy", Assignment(points=MODEL_ONLY, play=play), **options)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [*KNOWN_FLOORS, *TABLES, "Blackjack-v1"])
def test_returns_equal_those_of_a_plain_loop(name, monkeypatch):
    game = find_game(name, target=1e6, floor=0, max_steps=None if "Acrobot" not in name else 60)
    monkeypatch.setattr(game, "at_once", 3)

    def act(observations):
        return (np.abs(observations).sum(axis=1) * 997).astype(int) % game.actions

    env, expected = gymnasium.make(name, max_episode_steps=game.max_steps), []
    for seed in range(2**62, 2**62 + 8):
        observation, total, over = env.reset(seed=seed)[0], 0.0, False
        while not over:
            observation, reward, ended, timed_out, _ = env.step(int(act(np.reshape(observation, (1, -1)))[0]))
            total, over = total + float(reward), ended or timed_out
        expected.append(total)
    assert play_episodes(game, act, range(2**62, 2**62 + 8)).returns.tolist() == expected


@pytest.mark.parametrize(
    ("name", "target", "floor", "episodes", "steps"),
    [
        ("mountaincar-V0", -110, -200, 100, 200),
        ("LunarLander-v3", 200, -115, 100, 1000),
        ("Taxi-v4", 7.5, -200, 1000, 200),
        ("FrozenLake-v1", 0.7, 0.071, 1000, 100),
        ("CliffWalking-v1", -14, -200, 100, 200),
    ],
)
def test_defaults(name, target, floor, episodes, steps):
    game = find_game(name)
    assert (game.target, game.floor, game.episodes, game.max_steps) == (target, floor, episodes, steps)


@pytest.mark.parametrize("name", ["Taxi-v4", "FrozenLake-v1", "CliffWalking-v1"])
def test_the_best_policy_passes_and_random_play_earns_nothing(name):
    game, table, random = find_game(name), best_table(name), np.random.default_rng(0)

    def best(observations):
        return table[observations[:, 0]].argmax(axis=1)

    played = play_until_clear(play_episodes(game, best, range(game.episodes)), lambda count: best)
    assert (played.passed, played.too_close_to_call) == (True, False)
    assert not play_episodes(
        game, lambda seen: random.integers(game.actions, size=len(seen)), range(30)
    ).credit


def test_the_best_policys_mean_and_spread_are_exact():
    env = gymnasium.make("FrozenLake-v1").unwrapped
    mean, deviation = goals.Tables(env, 100).best_play()
    assert (round(mean, 3), deviation) == (0.744, pytest.approx((mean * (1 - mean)) ** 0.5))


@pytest.mark.slow
@pytest.mark.parametrize("name", KNOWN_FLOORS)
def test_the_known_floors_are_what_measuring_gives(name, monkeypatch):
    monkeypatch.setattr(goals, "_STEPS_MEASURED", 200_000)
    game = find_game(name)
    blind = goals.measure_blind_play(game.make(), list(range(game.actions)))
    assert goals.default_floor(blind, 100) == game.floor


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (PlayRules("Pendulum-v1"), "discrete"),
        (PlayRules("Ant-v5"), "discrete"),
        (PlayRules("CarRacing-v3", options={"continuous": False}), "pictures"),
        (PlayRules("LunarLander-v2"), "Did you mean LunarLander-v3?"),
        (PlayRules("Acrobat-v1"), "Did you mean Acrobot-v1?"),
        (PlayRules("LunarLander-v3", options={"wind": True}), "'wind'"),
        (PlayRules("FrozenLake-v1", options={"map_name": "5x5"}), "these options"),
        (PlayRules("Taxi-v4", options={"render_mode": "human"}), "render_mode"),
        (PlayRules("Taxi-v4", options={"fickle_passenger": True}, floor=0), "set `target`"),
        (PlayRules("MountainCar-v0", target=-200), "not above the floor"),
        (PlayRules("no_such_package:Maze-v0"), "PYTHONPATH"),
        (PlayRules(CORRIDOR), "set `target`"),
        (PlayRules("cartpole", options={"a": 1}), "no options"),
    ],
)
def test_a_game_that_cannot_be_graded_is_refused_first(tmp_path, rules, words):
    with pytest.raises(UsageError) as raised:
        grade_submission(tmp_path / "absent.zip", Assignment(play=rules))
    assert words in str(raised.value)


@pytest.mark.slow
def test_short_noisy_episodes_are_measured_often_enough_to_leave_room_for_a_target():
    assert find_game("Blackjack-v1", episodes=10_000).floor < -0.1


def test_a_shorter_cart_pole_can_still_be_passed():
    assert find_game("CartPole-v1", max_steps=200).target == 190


@pytest.mark.parametrize(
    ("name", "rules", "words"),
    [
        ("cartpole", {"target": 195}, "at most 10 s"),
        ("CartPole-v0", {"target": 475}, "at most 200 in"),
        ("CliffWalking-v1", {"target": -12}, "at most -13 in"),
        ("FrozenLake-v1", {"options": {"is_slippery": "False"}}, "is text"),
    ],
)
def test_rules_that_would_wrong_a_whole_class_are_refused(name, rules, words):
    with pytest.raises(UsageError, match=words):
        game_for(Assignment(play=PlayRules(name, **rules)))


def test_without_the_extra_the_install_command_is_given(monkeypatch):
    monkeypatch.setattr("qgrader.games.lookup.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"\[gymnasium\]"):
        game_for(Assignment(play=PlayRules("Other-v0")))


def test_cartpole_never_imports_gymnasium():
    code = "import sys, qgrader.checks.table, qgrader.games.lookup as games; games.find_game('cartpole')"
    assert (
        subprocess.run([sys.executable, "-c", f"{code}; sys.exit('gymnasium' in sys.modules)"]).returncode
        == 0
    )


def test_a_program_plays_a_courses_own_game(tmp_path, capsys):
    files = {
        "build.bash": "echo python3 main.py",
        "main.py": TABLE_PROGRAM,
        "q.json": json.dumps(WALK.tolist()),
    }
    assignment = Assignment(points=only(start=5, model=10, balance=30), play=PlayRules(CORRIDOR, target=-5))
    report = grade_submission(write_tree(tmp_path, files), assignment)
    play = report.check("play")
    assert (report.score, codes(report), capsys.readouterr().out) == (45, [], "")
    assert (play.metrics["player"], play.metrics["returns"]) == ("program", [-5] * 100)


@pytest.mark.parametrize("fault", ["raises", "nan"])
def test_a_fault_inside_the_game_is_an_error_not_a_grade(tmp_path, fault):
    report = grade_table(tmp_path, WALK, PlayRules(CORRIDOR, target=-5, floor=-20, options={"fault": fault}))
    assert (report.status, report.score) == ("error", None)
    assert "The game" in report.findings[0].message


@pytest.mark.parametrize(
    ("moves", "code", "earned"),
    [
        ({}, "one-action-only", 0),
        ({36: 0, 24: 2}, "never-reaches-goal", 0),
        # Along the top edge, which takes 17 moves.
        ({36: 0, 24: 0, 12: 0, 11: 2, 23: 2, 35: 2}, "below-target", round(80 * 183 / 186, 2)),
    ],
)
def test_a_failure_says_what_was_seen(tmp_path, moves, code, earned):
    table = 0.5 * np.eye(4)[[moves.get(state, 1) for state in range(48)]]
    report = grade_table(tmp_path, table, PlayRules("CliffWalking-v1", episodes=3))
    assert (codes(report), report.check("play").points, report.isolation) == ([code], earned, "none")


def test_no_better_than_random(tmp_path):
    report = grade_table(tmp_path, WALK, PlayRules(CORRIDOR, target=0, floor=-5))
    assert (codes(report), report.score) == (["no-better-than-random"], 20)


def test_replays_are_drawn_only_for_a_page(tmp_path):
    rules, table = PlayRules("CliffWalking-v1", episodes=2), best_table("CliffWalking-v1")
    assert "replays" not in grade_table(tmp_path, table, rules).check("play").metrics
    replay = grade_table(tmp_path, table, rules, pictures=True).check("play").metrics["replays"]["typical"]
    strip = Image.open(io.BytesIO(base64.b64decode(replay["image"].partition(",")[2])))
    assert (replay["frame_steps"], replay["ending"]) == (list(range(14)), "goal")
    assert strip.size == (replay["width"], 14 * replay["height"])


def test_score_and_play_take_the_game(tmp_path):
    np.save(tmp_path / "q.npy", best_table("CliffWalking-v1"))
    scored = json.loads(qgrade("score", tmp_path / "q.npy", "--game", "CliffWalking-v1", "--json").stdout)
    assert (scored["mean_return"], scored["interval_return"], scored["episodes"]) == (-13, [-13, -13], 100)
    shown = qgrade("play", "cliffwalking-v1", "--player", tmp_path / "q.npy")
    assert "Return -13 after 13 moves. Ending: goal." in shown.stdout
    refused = qgrade("score", tmp_path / "q.npy", "--game", "Pendulum-v1")
    assert (refused.returncode, "discrete" in refused.stderr) == (2, True)


def test_a_built_in_game_need_not_be_a_cart(monkeypatch):
    monkeypatch.setitem(_BUILT_IN, "walk", lambda: GymnasiumGame(PlayRules("CliffWalking-v1")))
    assert game_for(Assignment(play=PlayRules("walk"))).target == -14


def test_a_cart_under_play_is_graded_as_under_balance():
    balance, play = game_for(Assignment()), game_for(replace(Assignment(), play=PlayRules("cartpole")))
    assert vars(balance) == vars(play)
