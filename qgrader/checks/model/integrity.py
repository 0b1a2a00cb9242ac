"""Two proofs that a program's actions come from its saved model: agreement, and scrambling."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import numpy as np

from qgrader.checks.attempt import Attempt
from qgrader.errors import GraderError, SubmissionError
from qgrader.games import Game
from qgrader.models import Network
from qgrader.players.episodes import Act, Episodes

T = TypeVar("T")

_MOVES_COMPARED = 2000
# Single and double precision may break a near tie differently.
AGREEMENT = 0.995
# Over four standard errors of the difference between two samples of 2,000 random moves.
_CLEAR_CHANGE = 0.07
# A program that changes more of its moves than this by itself may hide what scrambling does.
_MOST_NOISE = 0.25
_SCRAMBLES = 3
# A scrambled network may well pick the same single action, so such a program gets more chances.
_SCRAMBLES_FOR_ONE_ACTION = 10


def in_requests(game: Game, ask: Act, observations: np.ndarray) -> np.ndarray:
    """Ask in requests as large as play's first, for a program that needs that size or tells sizes apart."""
    size = min(game.episodes, game.at_once)
    padded = np.resize(observations, (-(-len(observations) // size), size, observations.shape[1]))
    return np.concatenate([ask(request) for request in padded])[: len(observations)]


class Sample:
    """Observations from all through a program's play, and the actions that it took."""

    def __init__(self, attempt: Attempt, episodes: Episodes) -> None:
        self._attempt, self.episodes, moves = attempt, episodes, episodes.moves
        # A program that ran out of time must have time to answer these twice.
        count = min(_MOVES_COMPARED, len(moves.actions) // (3 if episodes.failure else 1) or 1)
        chosen = np.sort(np.random.default_rng(0).choice(len(moves.actions), count, replace=False))
        self.observations, self.played = moves.observations[chosen], moves.actions[chosen]

    def answers(self, act: Act) -> np.ndarray:
        return in_requests(self.episodes.game, act, self.observations)

    @cached_property
    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """The program's answers to the very same requests, twice."""
        try:
            act = self._attempt.program_player()
            return self.answers(act), self.answers(act)
        except SubmissionError:
            return self.played, self.played

    @property
    def noise(self) -> float:
        """How much the program's answers change by themselves."""
        change = self.episodes.game.difference(*self.repeats)
        return change if change > 1e-4 else 0.0

    @property
    def mixes(self) -> bool:
        """Whether it repeats its answers to a request, but gave others for these observations in play."""
        if self.episodes.failure or self.noise:
            return False
        return self.episodes.game.difference(self.repeats[0], self.played) > 0.02


def agreement(values: np.ndarray, actions: np.ndarray) -> float:
    """The share of these actions that have the best value."""
    rows = np.arange(len(values))
    is_best = values >= values.max(axis=1, keepdims=True)
    # A tie may go either way, unless most are ties: a table of zeros would agree with anything.
    if np.mean(is_best.sum(axis=1) > 1) > 0.5:
        return float(np.mean(values.argmax(axis=1) == actions))
    return float(is_best[rows, actions].mean())


def agreeing_network(attempt: Attempt, sample: Sample) -> tuple[Network, str] | None:
    """A saved network that makes the moves that the program made, and its file."""
    for model in attempt.models:
        # We may be unable to run this format here, and scrambling does not need to.
        with suppress(GraderError, SubmissionError):
            for network in attempt.readings(model):
                if _agrees(network(sample.observations), sample):
                    return network, model.name
    return None


def _agrees(values: np.ndarray, sample: Sample) -> bool:
    share = agreement(values, sample.played)
    if share >= AGREEMENT or share < 0.7 or not sample.noise:
        return share >= AGREEMENT
    # It still explores. Where it gives one action three times running, that is its greedy one.
    steady = (sample.played == sample.repeats[0]) & (sample.played == sample.repeats[1])
    return bool(steady.mean() > 0.5) and agreement(values[steady], sample.played[steady]) >= AGREEMENT


def depends_on(attempt: Attempt, files: list[str], sample: Sample) -> bool | None:
    """Whether the program acts differently, or fails, once these files are scrambled. None: cannot tell."""
    game, own = sample.episodes.game, sample.repeats[0]
    # A program may act at random, so a change counts only beside a run with nothing scrambled.
    control = _trial(attempt, [], 0, lambda act: (sample.answers(act), sample.answers(act)))
    if control is None:
        return None  # It fails with nothing scrambled, so a failure would prove nothing.
    between_runs, within_run = game.difference(control[0], own), game.difference(*control)

    def acts_differently(seed: int) -> bool:
        scrambled = _trial(attempt, files, seed, sample.answers)
        return scrambled is None or game.difference(scrambled, own) > between_runs + _CLEAR_CHANGE

    def plays_worse(seed: int) -> bool:
        credit = _trial(attempt, files, seed, lambda act: attempt.play(act).credit)
        return credit is None or credit < sample.episodes.credit / 2

    # A program that repeats itself within a run has no noise to allow for.
    if between_runs > within_run + (_CLEAR_CHANGE if within_run else 1 - AGREEMENT):
        # It trains anew at each start. Its moves always change, so only its skill can show the file's part.
        if not sample.episodes.credit:
            return None
        return sum(map(plays_worse, range(_SCRAMBLES))) > _SCRAMBLES / 2
    if any(map(acts_differently, range(_SCRAMBLES if np.ptp(own) else _SCRAMBLES_FOR_ONE_ACTION))):
        return True
    return None if within_run > _MOST_NOISE else False


def _trial(attempt: Attempt, files: list[str], seed: int, measure: Callable[[Act], T]) -> T | None:
    """Build and run afresh with these files scrambled, since a build may copy or compile them in."""
    from qgrader.models.scramble import scramble

    with attempt.again() as trial:
        for name in files:
            trial.sandbox.write(name, scramble((attempt.submission.root / name).read_bytes(), name, seed))
        if trial.start_failure:
            return None
        try:
            return measure(trial.program_player())
        except SubmissionError:
            return None
