import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.games import CART_GAMES, GAMES
from qgrader.games.drawing import draw_cart, draw_grid
from qgrader.games.matches import exhibition
from qgrader.games.screen import Screen, finish


@pytest.mark.parametrize(
    ("game", "player", "outcome"),
    [
        ("cartpole", lambda seen: np.ones(1), "fell"),
        ("cartpole", lambda seen: seen[:, 2] + 0.5 * seen[:, 3] > 0, "lasted"),
        ("cartpole", lambda seen: seen[:, 2] + 0.5 * seen[:, 3] > 0.1, "off-track"),
        ("course", lambda seen: np.zeros(1), "fell"),
        ("cheese-1d", lambda seen: [0], "lost"),
        ("cheese-1d", lambda seen: [1], "won"),
        ("cheese", lambda seen: [0], "stopped"),
        ("chain", lambda seen: [1], "stopped"),
    ],
)
def test_every_match_ends_and_says_how(game, player, outcome):
    match = exhibition(GAMES[game])
    finish(match, player)
    assert match.record()["outcome"] == outcome


@given(st.sampled_from(list(CART_GAMES.values())), st.tuples(*[st.floats(-4, 4)] * 4))
def test_any_cart_fits_an_ordinary_terminal(game, state):
    picture = draw_cart(game, np.array(state))
    assert len(picture) < 20
    assert max(map(len, picture)) < 80
    assert "[__o__]" in picture[-3]


@pytest.mark.parametrize(("game", "theta"), [("cartpole", 0.2), ("course", 0.2 - np.pi)])
def test_the_pole_is_drawn_leaning_toward_the_push_that_rights_it(game, theta):
    picture = draw_cart(CART_GAMES[game], np.array([0, 0, theta, 0]))
    assert picture[0].index("|") > picture[-3].index("o")


def test_the_princess_map():
    assert draw_grid(GAMES["princess"], 6)[1:-1] == ["| . . * |", "| . O . |", "| @ . . |"]


def test_a_small_terminal_gets_the_part_of_the_picture_that_fits(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "5")
    monkeypatch.setenv("LINES", "3")
    Screen().show(["sky", "cart and pole", "time"])
    assert capsys.readouterr().out == "cart\x1b[K\ntime\x1b[K\n\x1b[J"
