"""One game in progress, to be shown move by move."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from .carts import CartGame
from .drawing import draw_cart, draw_grid
from .grid import GridGame

# From an array of one observation to an array of one action.
Player = Callable[[np.ndarray], np.ndarray]


class Match(ABC):
    move_seconds: float  # how long a move stays on the screen
    moves = 0

    @abstractmethod
    def play(self, player: Player) -> None:
        """Make one move."""

    @property
    @abstractmethod
    def outcome(self) -> str:
        """How it ended, or `unfinished`."""

    @property
    def over(self) -> bool:
        return self.outcome != "unfinished"

    @abstractmethod
    def picture(self) -> list[str]:
        """Lines of text; the last says how the game stands."""

    @abstractmethod
    def record(self) -> dict[str, object]:
        """How the game stands, for JSON."""


class CartMatch(Match):
    def __init__(self, game: CartGame, seed: int, seconds: float) -> None:
        self.game = game
        self.move_seconds = game.step_seconds
        self.states = game.start([seed])
        self._time_limit = seconds

    def play(self, player: Player) -> None:
        self.states = self.game.step(self.states, player(self.game.observe(self.states)))
        self.moves += 1

    @property
    def seconds(self) -> float:
        return round(self.moves * self.game.step_seconds, 2)

    @property
    def outcome(self) -> str:
        if self.game.ended(self.states)[0]:
            return "off-track" if self.game.off_track(self.states)[0] else "fell"
        return "unfinished" if self.seconds < self._time_limit else "lasted"

    def picture(self) -> list[str]:
        status = {
            "unfinished": "Up for {:.2f} s.",
            "lasted": "Balanced the pole for {:g} s.",
            "fell": "The pole fell after {:g} s.",
            "off-track": "The cart left the track after {:g} s.",
        }[self.outcome]
        return [*draw_cart(self.game, self.states[0]), status.format(self.seconds)]

    def record(self) -> dict[str, object]:
        return {"game": self.game.name, "outcome": self.outcome, "seconds": self.seconds}


class GridMatch(Match):
    move_seconds = 0.15

    def __init__(self, game: GridGame, move_limit: float) -> None:
        self.game = game
        self.state = game.start
        self.score = 0
        self.reward = 0.0
        self._move_limit = move_limit

    def play(self, player: Player) -> None:
        move = self.state, player(np.array([self.state]))[0]
        self.state = int(self.game.next_state[move])
        self.score += int(self.game.score[move])
        self.reward += float(self.game.reward[move])
        self.moves += 1

    @property
    def outcome(self) -> str:
        if abs(self.score) >= self.game.winning_score:
            return "won" if self.score > 0 else "lost"
        return "stopped" if self.moves >= self._move_limit else "unfinished"

    def picture(self) -> list[str]:
        moves = f"{self.moves} move{'' if self.moves == 1 else 's'}"
        if self.outcome in ("won", "lost"):
            status = f"{self.outcome.capitalize()} in {moves}."
        elif self.game.has_goal:
            status = f"Score {self.score} of {self.game.winning_score} after {moves}."
        else:
            status = f"Reward {self.reward:g} after {moves}."
        return [*draw_grid(self.game, self.state), status]

    def record(self) -> dict[str, object]:
        tally = {"moves": self.moves, "score": self.score, "reward": round(self.reward, 9)}
        return {"game": self.game.name, "outcome": self.outcome, **tally}


def exhibition(game: CartGame | GridGame, seed: int = 0, seconds: float = 10) -> Match:
    """A match for a program to play. It ends even if the player only walks in circles."""
    if isinstance(game, CartGame):
        return CartMatch(game, seed, seconds)
    return GridMatch(game, move_limit=max(10, game.states * game.winning_score))
