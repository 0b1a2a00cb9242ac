"""From a name or an assignment to the game, under the course's rules."""

import math
from collections.abc import Callable
from copy import copy
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

import msgspec

from qgrader.assignment import FLOOR_SECONDS, Assignment, BalanceRules, PlayRules
from qgrader.errors import UsageError
from qgrader.games import CART_GAMES, CartGame, Game


def game_for(assignment: Assignment, *, graded: bool = True) -> Game:
    """Raises UsageError if the game cannot be played, or is to be `graded` and has no target within reach."""
    game = _game(msgspec.json.encode(assignment.play)) if assignment.play else _cart(assignment.balance)
    if graded and math.isinf(game.target):
        raise UsageError(
            f"{game.name} names no return that solves it.",
            "In an assignment file, set `target` under [play] to the mean return that earns full credit.",
        )
    if graded and game.target > game.ceiling:
        unit = " s" if isinstance(game, CartGame) else ""
        raise UsageError(
            f"No policy can reach the target for {game.name}, {game.target:g}{unit}: "
            f"the best gets at most {game.ceiling:.4g}{unit} in {game.max_steps:,} steps.",
            "Under [play], lower `target` or raise `max_steps`.",
        )
    return game


def find_game(name: str, **rules: Any) -> Game:
    """`rules` are keys of [play]."""
    return game_for(Assignment(play=PlayRules(name, **rules)), graded=False)


def _cart(rules: BalanceRules) -> Game:
    game = copy(CART_GAMES[rules.game])
    game.target, game.floor = round(rules.pass_seconds, 9), rules.floor_seconds
    game.cap, game.episodes = rules.target_seconds, rules.episodes
    game.max_steps = game.steps_in(rules.episode_seconds)
    return game


# qgrade's own games. Any other name is Gymnasium's.
_BUILT_IN: dict[str, Callable[[], Game]] = {
    name: partial(_cart, msgspec.convert({"game": name}, BalanceRules)) for name in FLOOR_SECONDS
}


# Finding a floor can take seconds, and a class asks once for each student.
@lru_cache(maxsize=4)
def _game(encoded_rules: bytes) -> Game:
    rules = msgspec.json.decode(encoded_rules, type=PlayRules)
    if rules.game not in _BUILT_IN:
        game = _gymnasium_game(rules)
    elif rules.options:
        raise UsageError(f"`{rules.game}` takes no options.", "Remove `options` from [play].")
    else:
        game = _BUILT_IN[rules.game]()
        game.max_steps = rules.max_steps or game.max_steps
    game.episodes = rules.episodes or game.episodes
    if rules.target is not None:
        game.target, game.cap = rules.target, math.inf
    if rules.floor is not None:
        game.floor = rules.floor
    if game.floor >= game.target:
        raise UsageError(
            f"The target for {game.name}, {game.target:g}, is not above the floor of {game.floor:g}.",
            "Under [play], raise `target` or lower `floor`, which by default is what luck can give in that "
            "many `episodes`. A higher return is always better, even below zero.",
        )
    return game


def _gymnasium_game(rules: PlayRules) -> Game:
    if not find_spec("gymnasium"):
        raise UsageError(
            f"`{rules.game}` is not {' or '.join(_BUILT_IN)}, and other games need Gymnasium.",
            "Install qgrade with that extra. In qgrade's folder, run: pip install '.[gymnasium]'",
        )
    from qgrader.games.gymnasium import GymnasiumGame

    return GymnasiumGame(rules)
