"""Pictures of the games in plain ASCII, which every terminal and log file shows."""

import math

import numpy as np

from .carts import CartGame
from .grid import GridGame

_HALF_TRACK = 28  # columns
_MARGIN = 4
_POLE_ROWS = 10
_COLUMNS_A_ROW = 2  # a character is about twice as tall as it is wide
_HALF_GAUGE = 10


def draw_cart(game: CartGame, state: np.ndarray) -> list[str]:
    tilt = float(game.tilt(state[None])[0])
    middle = _MARGIN + _HALF_TRACK
    cart = middle + round(_HALF_TRACK * np.clip(state[0] / game.track_half_width, -1, 1))
    sky = [[" "] * (2 * middle + 1) for _ in range(_POLE_ROWS + 1)]
    for along in range(1, _POLE_ROWS + 1):
        row = max(0, round(along * math.cos(tilt)))
        column = cart + round(_COLUMNS_A_ROW * along * math.sin(tilt))
        if 0 <= column < len(sky[row]):
            sky[row][column] = "|" if abs(tilt) < 0.3 else "/" if tilt > 0 else "\\"
    sky[0][cart - 3 : cart + 4] = "[__o__]"
    track = " " * _MARGIN + "+" + "=" * (2 * _HALF_TRACK - 1) + "+"
    gauge = " " * (middle - _HALF_GAUGE - len("tilt [")) + f"tilt [{_gauge(tilt / game.fallen_radians)}]"
    return [
        *("".join(row).rstrip() for row in reversed(sky)),
        track,
        f"{gauge} {math.degrees(tilt):+.1f} deg",
    ]


def _gauge(share: float) -> str:
    """The square root shows a lean while it is still too slight to see in the pole."""
    marks = list("-" * _HALF_GAUGE + "|" + "-" * _HALF_GAUGE)
    marks[_HALF_GAUGE + round(math.copysign(_HALF_GAUGE * min(1, abs(share)) ** 0.5, share))] = "O"
    return "".join(marks)


def draw_grid(game: GridGame, state: int) -> list[str]:
    cells = [{1: "*", -1: "O", 0: "."}[score] for score in game.cell_scores.tolist()]
    cells[state] = "@"
    border = "+" + "-" * (2 * game.width + 1) + "+"
    rows = (cells[first : first + game.width] for first in range(0, game.states, game.width))
    return [border, *(f"| {' '.join(row)} |" for row in rows), border]
