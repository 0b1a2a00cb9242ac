"""A person plays a game with the keys w, a, s and d."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from qgrader.games.matches import CartMatch, GridMatch
from qgrader.games.screen import QUIT, Screen, keyboard

_GRID_KEYS = {"a": "left", "d": "right", "w": "up", "s": "down"}
# Left, right, and the two actions that take turns while no key is pressed: cartpole cannot stop pushing.
_CART_ACTIONS = {"cartpole": (0, 1, (0, 1)), "course": (-0.3, 0.3, (0, 0))}
# At its true speed a pole falls before a person can react.
_SLOW_STEP_SECONDS = 0.15
_POLL_SECONDS = 0.02


def instructions(match: CartMatch | GridMatch) -> list[str]:
    if isinstance(match, CartMatch):
        return [
            "Keep the pole up: push the cart toward the side that it leans to. Time runs slowly.",
            "Keys: a left, d right, q quits. The first push starts the game.",
        ]
    game = match.game
    if game.has_goal:
        times = "" if game.winning_score == 1 else f" {game.winning_score} times"
        aim = f"Take @ to the goal *{times}, and keep out of the pit O."
    else:
        aim = f"Move @ along the chain. Its cells pay {', '.join(f'{pay:g}' for pay in game.cell_rewards)}."
    keys = [f"{key} {move}" for key, move in _GRID_KEYS.items() if move in game.moves]
    return [aim, f"Keys: {', '.join(keys)}, q quits."]


def play_by_hand(match: CartMatch | GridMatch) -> None:
    screen = Screen()
    respond = partial(_push, match) if isinstance(match, CartMatch) else partial(_walk, match)
    with keyboard() as pressed_keys:
        screen.show(instructions(match) + match.picture())
        quitting = ""
        while not (match.over or quitting):
            time.sleep(_SLOW_STEP_SECONDS if isinstance(match, CartMatch) else _POLL_SECONDS)
            keys, quitting, _ = pressed_keys().partition(QUIT)
            respond(keys)
            screen.show(instructions(match) + match.picture())


def _push(match: CartMatch, keys: str) -> None:
    left, right, idle = _CART_ACTIONS[match.game.name]
    pushes = [left if key == "a" else right for key in keys if key in "ad"]
    if pushes or match.moves:
        match.play(_always(pushes[-1] if pushes else idle[match.moves % 2]))


def _walk(match: GridMatch, keys: str) -> None:
    for move in map(_GRID_KEYS.get, keys):
        if move in match.game.moves and not match.over:
            match.play(_always(match.game.moves.index(move)))


def _always(action: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda _: np.array([action])
