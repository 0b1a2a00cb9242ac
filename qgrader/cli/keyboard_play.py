"""A person plays a game with the keys w, a, s and d, or with the digits of a Gymnasium game's actions."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from qgrader.cli.games import new_match
from qgrader.cli.options import print_json
from qgrader.games import CartGame, Game, GridGame
from qgrader.games.matches import CartMatch, GridMatch, Match
from qgrader.games.screen import QUIT, Screen, has_keyboard, keyboard

_GRID_KEYS = {"a": "left", "d": "right", "w": "up", "s": "down"}
# Left, right, and the two actions that take turns while no key is pressed: cartpole cannot stop pushing.
_CART_ACTIONS = {"cartpole": (0, 1, (0, 1)), "course": (-0.3, 0.3, (0, 0))}
# At its true speed a pole falls before a person can react.
_SLOW_STEP_SECONDS = 0.15
_POLL_SECONDS = 0.02


def play_by_hand(game: Game | GridGame, seed: int, seconds: float, as_json: bool) -> None:
    match = GridMatch(game, math.inf) if isinstance(game, GridGame) else new_match(game, seed, seconds)
    if as_json:
        print_json(match.record())
    elif has_keyboard():
        _take_keys(game, match)
    else:
        print(*_instructions(game), *match.picture()[:-1], sep="\n")
        print("The keys need a terminal, so nothing was played.")
        print(f"To see the reference play, run: qgrade reference run {game.name}")


def _instructions(game: Game | GridGame) -> list[str]:
    if isinstance(game, CartGame):
        return [
            "Keep the pole up: push the cart toward the side that it leans to.",
            "Keys: a left, d right, q quits. The first push starts the game, in slow motion.",
        ]
    if isinstance(game, Game):
        last = min(game.actions or 0, 10) - 1
        return [f"Keys: 0 to {last} each make one move with that action, and q quits."]
    if game.has_goal:
        times = "" if game.winning_score == 1 else f" {game.winning_score} times"
        aim = f"Take @ to the goal *{times}, and keep out of the pit O."
    else:
        aim = f"Move @ along the chain. Its cells pay {', '.join(f'{pay:g}' for pay in game.cell_rewards)}."
    keys = [f"{key} {move}" for key, move in _GRID_KEYS.items() if move in game.moves]
    return [aim, f"Keys: {', '.join(keys)}, q quits."]


def _take_keys(game: Game | GridGame, match: Match) -> None:
    screen = Screen()
    if isinstance(game, GridGame):
        actions = {key: game.moves.index(move) for key, move in _GRID_KEYS.items() if move in game.moves}
    else:
        actions = {str(action): action for action in range(game.actions or 0)}
    respond = partial(_push, match) if isinstance(match, CartMatch) else partial(_move, match, actions)
    with keyboard() as pressed_keys:
        screen.show(_instructions(game) + match.picture())
        quitting = ""
        while not (match.over or quitting):
            time.sleep(_SLOW_STEP_SECONDS if isinstance(match, CartMatch) else _POLL_SECONDS)
            keys, quitting, _ = pressed_keys().partition(QUIT)
            respond(keys)
            screen.show(_instructions(game) + match.picture())


def _push(match: CartMatch, keys: str) -> None:
    left, right, idle = _CART_ACTIONS[match.game.name]
    pushes = [left if key == "a" else right for key in keys if key in "ad"]
    if pushes or match.moves:
        match.play(_always(pushes[-1] if pushes else idle[match.moves % 2]))


def _move(match: Match, actions: dict[str, int], keys: str) -> None:
    for key in keys:
        if key in actions and not match.over:
            match.play(_always(actions[key]))


def _always(action: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda _: np.array([action])
