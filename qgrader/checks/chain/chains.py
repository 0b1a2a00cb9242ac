"""The chains that a learner is run on: the published one, and those drawn from the assignment's seed."""

from functools import cache
from typing import NamedTuple

import numpy as np

from qgrader.checks.chain.bugs import CLASSIC, IGNORES_TERMINAL, UNPUBLISHED
from qgrader.checks.chain.updates import Update, fixed_points
from qgrader.games import TableGame, published_chain

SEPARATION = 0.3
# More than twice the largest tolerance, so that no setting lets a bug pass for the right answer.
CLEAR_SEPARATION = 0.55
_DRAWS = 32


class Chain(NamedTuple):
    name: str
    game: TableGame
    exact: np.ndarray
    # Seeds the experience.
    entropy: tuple[int, int]

    @property
    def title(self) -> str:
        return f"the {self.name} chain" if " " not in self.name else self.name.replace(" ", " chain ")

    @property
    def is_secret(self) -> bool:
        """Students have the games of seed 0."""
        return self.name != "published" and self.entropy[0] != 0

    @property
    def constant_error(self) -> float:
        """The error of the best answer that gives one number for everything."""
        return float(self.exact.max() - self.exact.min()) / 2


@cache
def published(seed: int) -> Chain:
    game = published_chain()
    return Chain("published", game, game.solve(), (seed, 0))


@cache
def control(seed: int) -> Chain:
    """The published chain's twin: it is as easy to learn, but the prize is at the other end."""
    twin = published_chain()
    landing = np.random.default_rng((seed, 0, 1)).uniform((0.8, -0.2, -0.7), (1.0, 0.2, -0.4)).round(2)
    game = TableGame(twin.next_state, landing[twin.next_state], twin.ends, twin.gamma)
    return Chain("control", game, game.solve(), (seed, 0))


@cache
def hidden(seed: int, number: int) -> Chain:
    """Hidden chain 1, 2, ... Odd ones have an ending, and the first shows what the published one cannot."""
    random = np.random.default_rng((seed, number, 1))
    has_ending = number % 2 == 1
    while True:
        draws = _draw(random, has_ending, highest_gamma=0.45 if number == 1 else 0.7)
        kept = np.flatnonzero(_tells_bugs_apart(draws, has_ending, clearly=number == 1))
        if kept.size:
            index = kept[0]
            gamma = np.asarray(draws.gamma)[index].item()
            game = TableGame(draws.next_state[index], draws.reward[index], draws.ends[index], gamma)
            return Chain(f"hidden {number}", game, game.solve(), (seed, number))


def _draw(random: np.random.Generator, has_ending: bool, highest_gamma: float) -> Update:
    states = int(random.integers(3, 7))
    shape = (_DRAWS, states, 2)
    # Every state is landed in without an ending. So an ending's s2 has a trained value to be misused.
    next_state = random.integers(states, size=(_DRAWS, 2 * states))
    next_state[:, :states] = np.arange(states)
    order = random.random(next_state.shape).argsort(axis=1)
    next_state = np.take_along_axis(next_state, order, axis=1)
    ends = (order == states) & has_ending
    # One large prize and one large penalty push the bugs' fixed points apart.
    landing = random.uniform(-0.7, 0.7, (_DRAWS, states))
    landing[:, :2] = random.uniform(0.8, 1.0, (_DRAWS, 2)) * (1, -1)
    reward = np.take_along_axis(random.permuted(landing, axis=1).round(2), next_state, axis=1)
    gamma = random.uniform(0.3, highest_gamma, (_DRAWS, 1, 1)).round(2)
    return Update(next_state.reshape(shape), reward.reshape(shape), ends.reshape(shape), gamma)


def _tells_bugs_apart(draws: Update, has_ending: bool, clearly: bool) -> np.ndarray:
    """For each drawn chain, whether the right answer and the bugs' fixed points are all far apart."""
    bugs = [bug for bug in CLASSIC if has_ending or bug is not IGNORES_TERMINAL]
    points = fixed_points([draws, *(bug.change(draws) for bug in bugs)])
    for row, bug in enumerate(bugs, start=1):
        if bug.garble:
            points[row] = bug.garble(points[0])
    points = np.moveaxis(points.reshape(len(points), _DRAWS, -1), 2, 0).copy()
    one, other = np.triu_indices(len(bugs) + 1, k=1)
    gaps = np.abs(points[:, one] - points[:, other]).max(axis=0)
    apart: np.ndarray = (gaps >= SEPARATION).all(axis=0)
    if clearly:
        # The first rows compare the right answer with the first bugs.
        apart &= (gaps[: len(UNPUBLISHED)] >= CLEAR_SEPARATION).all(axis=0)
    return apart
