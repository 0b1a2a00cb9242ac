import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.errors import SubmissionError
from qgrader.players.replies import parse_numbers
from qgrader.players.requests import act_request


def test_spacing_and_spelling_are_free():
    assert parse_numbers("values", b"  1.0\t0   -2.5E-1 +3 \r", 4).tolist() == [1, 0, -0.25, 3]


@pytest.mark.parametrize(
    "reply", [b"", b"1", b"1 0 1", b"1,0 0,0", b"[1 0]", b"nan 1", b"1e999 0", b"\xff 1"]
)
def test_anything_else_is_a_bad_reply(reply):
    with pytest.raises(SubmissionError) as raised:
        parse_numbers("act", reply, 2)
    assert raised.value.finding.code == "bad-reply"


@given(st.integers(0, 12), st.integers(0, 4), st.binary(max_size=12), st.integers(1, 1000))
def test_a_damaged_reply_is_numbers_or_a_short_finding(at, cut, junk, repeats):
    reply = b"0.4 1.5 -2e-1"
    try:
        numbers = parse_numbers("values", reply[:at] + junk * repeats + reply[at + cut :], 3)
    except SubmissionError as error:
        assert len(error.finding.message) < 250 and "\x1b" not in error.finding.message
    else:
        assert numbers.shape == (3,) and np.isfinite(numbers).all()


@given(st.lists(st.floats(-1024, 1024, width=32), min_size=1, max_size=40))
def test_observations_go_out_with_nine_digits_which_keep_a_float32(numbers):
    observations = np.array(numbers, dtype=np.float32)
    word, *written = act_request(observations).split()
    assert word == b"act"
    assert all(float(f"{float(number):.9g}") == float(number) for number in written)
    np.testing.assert_allclose(np.array(written, float).astype(np.float32), observations, rtol=0, atol=1e-21)
