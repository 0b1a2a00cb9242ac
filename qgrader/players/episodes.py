"""Playing a game's episodes, all at once, and what their returns are worth."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from qgrader.errors import SubmissionError
from qgrader.games import CUT_SHORT, Batch, Game
from qgrader.results import Finding

Act = Callable[[np.ndarray], np.ndarray]

# Enough for 1,000 carts of 500 steps. Play goes on past it, unrecorded, so that memory stays bounded.
_NUMBERS_RECORDED = 2_000_000
# The totals played in turn while the result is too close to call.
_MORE_EPISODES = (300, 1000, 3000, 10_000)


class Moves(NamedTuple):
    """A row for each decision, in the order played."""

    episode: np.ndarray
    observations: np.ndarray
    actions: np.ndarray


class Episodes(NamedTuple):
    game: Game
    seeds: range
    returns: np.ndarray
    endings: np.ndarray
    moves: Moves
    failure: Finding | None

    @property
    def mean(self) -> float:
        """What is scored: no episode counts for more than the game's cap."""
        return round(float(np.minimum(self.returns, self.game.cap).mean()), 9)

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.returns, self.game.cap)

    @property
    def credit(self) -> float:
        return min(max((self.mean - self.game.floor) / (self.game.target - self.game.floor), 0.0), 1.0)

    @property
    def passed(self) -> bool:
        return self.mean >= self.game.target

    @property
    def too_close_to_call(self) -> bool:
        low, high = self.interval
        return len(self.returns) == 1 or low < round(self.game.target, 4) < high

    @property
    def ending_names(self) -> tuple[str, ...]:
        """What `endings` index."""
        return *self.game.endings, "cut-short"

    def ended(self, ending: str) -> np.ndarray:
        """Which episodes ended in that way."""
        names: np.ndarray = np.array(self.ending_names)[self.endings]
        return np.asarray(names == ending)

    def joined(self, more: "Episodes") -> "Episodes":
        later = more.moves._replace(episode=more.moves.episode + len(self.returns))
        return self._replace(
            seeds=range(self.seeds.start, more.seeds.stop),
            returns=np.concatenate([self.returns, more.returns]),
            endings=np.concatenate([self.endings, more.endings]),
            moves=_stack([self.moves, later]),
        )


# Makes one move in each episode of a batch. Gives the batch as it then stands, and the moves.
Advance = Callable[[Batch], tuple[Batch, Moves]]


def one_move(act: Act, batch: Batch) -> tuple[Batch, Moves]:
    observations = batch.observe()
    moves = Moves(batch.playing, observations, act(observations))
    batch.step(moves.actions)
    return batch, moves


def play_episodes(game: Game, act: Act, seeds: range) -> Episodes:
    return play_through(game, partial(one_move, act), seeds)


def play_through(game: Game, advance: Advance, seeds: range) -> Episodes:
    """Play one episode a seed. If the player fails, the episodes that are left end there."""
    batch = game.begin(seeds)
    record = [Moves(batch.playing[:0], batch.observe()[:0], np.zeros(0, dtype=int))]
    recorded, failure = 0, None
    while len(batch.playing):
        try:
            batch, moves = advance(batch)
        except SubmissionError as error:
            failure = error.finding
            batch.cut_short()
            break
        if recorded < _NUMBERS_RECORDED:
            record.append(moves)
            recorded += len(moves.actions) * max(game.observation_size, 4)
    return Episodes(game, seeds, batch.returns, batch.endings, _stack(record), failure)


def play_until_clear(episodes: Episodes, player: Callable[[int], Act]) -> Episodes:
    """Add episodes while the result is too close to call. `player` is told how many it will play."""
    game, first = episodes.game, episodes.seeds.start
    for total in _MORE_EPISODES:
        extra = range(episodes.seeds.stop, first + total)
        if not extra or total > game.most_episodes or not episodes.too_close_to_call:
            continue
        try:
            more = play_episodes(game, player(len(extra)), extra)
        except SubmissionError:
            break
        # Episodes that we asked for beyond the rules must not cost the student a time limit.
        if (more.returns[more.endings == CUT_SHORT] < game.cap).any():
            break
        episodes = episodes.joined(more)
    return episodes


def interval(returns: np.ndarray, cap: float = math.inf) -> tuple[float, float]:
    """The 95% Student's t interval for the mean of min(return, cap)."""
    capped, freedom = np.minimum(returns, cap), len(returns) - 1
    mean, margin = float(capped.mean()), 0.0
    if freedom:
        # A series for the t quantile, within 1% from two degrees of freedom up.
        quantile = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 2.99 / freedom**5
        margin = quantile * float(capped.std(ddof=1)) / math.sqrt(len(capped))
    return round(mean - margin, 4), round(min(mean + margin, cap), 4)


def _stack(record: list[Moves]) -> Moves:
    return Moves(*(np.concatenate(column) for column in zip(*record, strict=True)))
