"""The games played on a map: chain, cheese-1d, cheese and princess."""

import numpy as np

from .table import TableGame

MOVES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
Cell = tuple[int, int]


class GridGame(TableGame):
    """A walk on a map, where state = x + width × y and a move earns the reward of the cell it lands in.

    Reaching the goal scores 1 and the pit −1. Either ends the episode and returns the player to the start.
    The game is won or lost at ±`winning_score`.
    """

    def __init__(
        self,
        name: str,
        *,
        size: Cell,
        wraps: bool,
        start: Cell,
        goal: Cell | None = None,
        pit: Cell | None = None,
        step_reward: float | tuple[float, ...],
        winning_score: int = 1,
        gamma: float = 0.9,
    ) -> None:
        self.name = name
        self.width, self.height = size
        self.has_goal = goal is not None
        self.winning_score = winning_score
        self.moves = list(MOVES)[: 4 if self.height > 1 else 2]
        self.start = start[0] + self.width * start[1]

        self.cell_scores = np.zeros(self.width * self.height, dtype=int)
        for cell, score in ((goal, 1), (pit, -1)):
            if cell:
                self.cell_scores[cell[0] + self.width * cell[1]] = score
        self.cell_rewards = np.where(self.cell_scores, self.cell_scores, step_reward)

        y, x = np.divmod(np.arange(self.width * self.height)[:, None], self.width)
        dx, dy = np.transpose([MOVES[move] for move in self.moves])
        lands = np.ravel_multi_index((y + dy, x + dx), size[::-1], mode="wrap" if wraps else "clip")
        self.score = self.cell_scores[lands]
        ends = self.score != 0
        super().__init__(np.where(ends, self.start, lands), self.cell_rewards[lands], ends, gamma)


def published_chain() -> GridGame:
    """The three-state chain whose Q-values the assignment prints."""
    return GridGame("chain", size=(3, 1), wraps=False, start=(0, 0), step_reward=(-0.5, 0, 1), gamma=0.6)


GRID_GAMES = {
    game.name: game
    for game in (
        published_chain(),
        GridGame(
            "cheese-1d", size=(12, 1), wraps=True, start=(3, 0), goal=(10, 0), pit=(0, 0),
            step_reward=0, winning_score=5,
        ),
        GridGame(
            "cheese", size=(10, 10), wraps=True, start=(4, 1), goal=(8, 6), pit=(3, 5),
            step_reward=-0.1, winning_score=5,
        ),
        GridGame(
            "princess", size=(3, 3), wraps=False, start=(0, 2), goal=(2, 0), pit=(1, 1),
            step_reward=-0.1, winning_score=1,
        ),
    )
}  # fmt: skip
