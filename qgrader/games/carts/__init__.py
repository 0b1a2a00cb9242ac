"""The two games of balancing a pole on a cart."""

from .cart import CartGame
from .cartpole import CartPole
from .course import CourseCart

CART_GAMES: dict[str, CartGame] = {game.name: game for game in (CartPole(), CourseCart())}

__all__ = ["CART_GAMES", "CartGame"]
