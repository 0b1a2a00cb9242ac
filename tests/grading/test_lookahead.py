"""Asking ahead changes nothing about a program's episodes."""

import numpy as np
import pytest

from qgrader.errors import SubmissionError
from qgrader.games.lookup import find_game
from qgrader.models.network import Dense, Stack
from qgrader.players.episodes import play_episodes, play_through
from qgrader.players.lookahead import Lookahead
from qgrader.results import Finding
from tests.grading.agents import QUICK, grade, program

GAME, SEEDS = find_game("cartpole", max_steps=200), range(50)
NETWORK = Stack([Dense(np.outer([0, 0, 1, 0.03], [-1, 1]), None)])


def same(observations):
    return NETWORK(observations).argmax(axis=1)


def now_and_then_different(observations):
    return same(observations) ^ ((np.abs(observations[:, 1]) * 1e4).astype(int) % 500 == 499)


def crashes_far_out(observations):
    if np.abs(observations[:, 0]).max() > 0.5:
        raise SubmissionError(Finding("crashed", "error", "", ""))
    return same(observations)


class Player:
    def __init__(self, act):
        self.act, self.waiting, self.most_waiting = act, 0, 0

    def ask_to_act(self, observations):
        self.waiting += 1
        self.most_waiting = max(self.most_waiting, self.waiting)
        return lambda: self.reply(observations)

    def close(self):
        self.waiting = 0

    def reply(self, observations):
        self.waiting -= 1
        return self.act(observations)


@pytest.mark.parametrize("act", [same, now_and_then_different, crashes_far_out])
def test_the_episodes_are_those_of_asking_step_by_step(act):
    player = Player(act)
    ahead = play_through(GAME, Lookahead(lambda: player, [NETWORK]).advance, SEEDS)
    np.testing.assert_equal(ahead[2:], play_episodes(GAME, act, SEEDS)[2:])
    assert player.most_waiting > 8
    assert not player.waiting


def test_a_program_that_cannot_take_waiting_lines_still_gets_its_play(tmp_path):
    reads = "iter(lambda: time.sleep(0.02 * (count < 4)) or os.read(0, 99999).decode(), '')"
    source = "count = 0\n" + program().replace("sys.stdin", reads)
    report = grade(tmp_path, {"main.py": source}, QUICK)
    assert (report.score, report.findings) == (70, [])
