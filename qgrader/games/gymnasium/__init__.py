"""Any Gymnasium game with discrete actions, played in Gymnasium's own engine."""

from qgrader.games.gymnasium.game import GymnasiumGame
from qgrader.games.gymnasium.match import GymnasiumMatch

__all__ = ["GymnasiumGame", "GymnasiumMatch"]
