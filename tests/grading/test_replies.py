import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.players.program import spell
from qgrader.players.replies import WrongReply, parse_actions, parse_numbers


def test_spacing_and_spelling_are_free():
    assert parse_numbers(b"  1.0\t0   -2.5E-1 +3 \r", 4, "").tolist() == [1, 0, -0.25, 3]


@pytest.mark.parametrize(
    "reply", [b"", b"1", b"1 0 1", b"1,0 0,0", b"[1 0]", b"nan 1", b"1e999 0", b"\xff 1"]
)
def test_anything_else_is_a_bad_reply(reply):
    with pytest.raises(WrongReply) as raised:
        parse_numbers(reply, 2, "")
    assert raised.value.finding("act", reply, may_quote=True).code == "bad-reply"


@given(st.integers(0, 12), st.integers(0, 4), st.binary(max_size=12), st.integers(1, 1000))
def test_a_damaged_reply_is_numbers_or_a_short_finding(at, cut, junk, repeats):
    whole = b"0.4 1.5 -2e-1"
    reply = whole[:at] + junk * repeats + whole[at + cut :]
    try:
        numbers = parse_numbers(reply, 3, "")
    except WrongReply as wrong:
        message = wrong.finding("values", reply, may_quote=True).message
        assert len(message) < 250 and "\x1b" not in message
    else:
        assert numbers.shape == (3,) and np.isfinite(numbers).all()


@given(st.lists(st.floats(-1024, 1024, width=32), min_size=1, max_size=40))
def test_observations_go_out_with_nine_digits_which_keep_a_float32(numbers):
    observations = np.array(numbers, dtype=np.float32)
    written = spell(observations).split()
    assert all(float(f"{float(number):.9g}") == float(number) for number in written)
    np.testing.assert_allclose(np.array(written, float).astype(np.float32), observations, rtol=0, atol=1e-21)


def test_actions_and_endings_go_out_as_integers():
    assert spell(np.array([[0.5, 10, 2, -1, 0.05, 0, 1]])) == b"0.5 10 2 -1 0.05 0 1"


@pytest.mark.parametrize("reply", [b"2 0 1", b" 2\t0 1\r", b"2.0 0 1e0"])
def test_actions_may_be_spelled_in_any_way(reply):
    assert parse_actions(reply, 3, 3, "").tolist() == [2, 0, 1]


@pytest.mark.parametrize("reply", [b"2 0 3", b"2,0,1", b"2 0.5 1", b"-1 0 1", b"20101"])
def test_an_action_must_be_one_of_the_games(reply):
    with pytest.raises(WrongReply):
        parse_actions(reply, 3, 3, "")
