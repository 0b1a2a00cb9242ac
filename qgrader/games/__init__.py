"""The games. They need numpy alone and import each other relatively, so that a copy works under any name."""

from .cart import CartGame
from .cartpole import CartPole
from .course import CourseCart
from .grid import GRID_GAMES, GridGame, published_chain
from .table import TableGame

CART_GAMES: dict[str, CartGame] = {game.name: game for game in (CartPole(), CourseCart())}
GAMES: dict[str, CartGame | GridGame] = {**CART_GAMES, **GRID_GAMES}

__all__ = ["CART_GAMES", "GAMES", "GRID_GAMES", "CartGame", "GridGame", "TableGame", "published_chain"]
