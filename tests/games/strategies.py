from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qgrader.games import TableGame


@st.composite
def table_games(draw, max_gamma):
    shape = draw(st.integers(1, 6)), draw(st.integers(2, 3))
    return TableGame(
        draw(arrays(int, shape, elements=st.integers(0, shape[0] - 1), fill=st.nothing())),
        draw(arrays(int, shape, elements=st.integers(-100, 100), fill=st.nothing())) / 100,
        draw(arrays(bool, shape)),
        draw(st.floats(0, max_gamma)),
    )
