"""The games. Those named here need numpy alone and import each other relatively, so that a copy works under
any name. `lookup` finds the one that an assignment asks for, Gymnasium's included."""

from .carts import CART_GAMES, CartGame
from .game import CUT_SHORT, Batch, Game
from .grid import GRID_GAMES, GridGame, published_chain
from .table import TableGame

GAMES: dict[str, CartGame | GridGame] = {**CART_GAMES, **GRID_GAMES}

__all__ = [
    "CART_GAMES", "CUT_SHORT", "GAMES", "GRID_GAMES", "Batch", "CartGame", "Game", "GridGame", "TableGame",
    "published_chain",
]  # fmt: skip
