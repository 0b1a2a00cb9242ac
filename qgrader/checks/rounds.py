"""Following a learner through growing rounds of training, and the verdicts that any such run can get."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from qgrader.errors import SubmissionError
from qgrader.results import Finding

# No game's true values reach 4.
_BLOWN_UP = 50.0
# Keeps the squares of values that have blown up finite.
_CEILING = 1e100


class Reading(NamedTuple):
    effort: int  # the transitions or training steps so far
    values: np.ndarray
    error: float


class Trend(NamedTuple):
    """Where the values were and where they were heading, with the noise averaged out."""

    start: np.ndarray
    last: np.ndarray
    # The mean values over the last half of the effort, and over the quarter before that.
    late: np.ndarray
    early: np.ndarray
    # How far the late readings scatter around a smooth path, and how far that may have moved their mean.
    jitter: np.ndarray
    doubt: np.ndarray


class Run:
    """One fresh learner on one game. The first reading is from before any training."""

    def __init__(self, exact: np.ndarray) -> None:
        self.exact = exact
        self.readings: list[Reading] = []
        self.fault: Finding | None = None
        self._trend: Trend | None = None

    def follow(self, rounds: Iterable[tuple[int, np.ndarray]], is_over: Callable[[Self], object]) -> Self:
        """Take each round's effort and values, until the evidence is in or the program fails."""
        try:
            for effort, values in rounds:
                values = values.clip(-_CEILING, _CEILING)
                self.readings.append(Reading(effort, values, self.error(values)))
                self._trend = None
                if self.was_read and is_over(self):
                    break
        except SubmissionError as error:
            self.fault = error.finding
        return self

    def error(self, values: np.ndarray) -> float:
        return float(np.abs(values - self.exact).max())

    @property
    def was_read(self) -> bool:
        """Whether the learner ever gave values after some training."""
        return len(self.readings) > 1

    @property
    def last(self) -> Reading:
        return self.readings[-1]

    @property
    def halfway(self) -> Reading:
        return [reading for reading in self.readings if 2 * reading.effort <= self.last.effort][-1]

    def has_held(self, tolerance: float) -> bool:
        """Right now and with half the effort: not just passing through."""
        return self.last.error <= tolerance and self.halfway.effort > 0 and self.halfway.error <= tolerance

    @property
    def timed_out(self) -> bool:
        return self.fault is not None and self.fault.code == "time-limit"

    @property
    def moved(self) -> bool:
        return any((reading.values != self.readings[0].values).any() for reading in self.readings[1:])

    @property
    def has_blown_up(self) -> bool:
        return self.was_read and float(np.abs(self.last.values - self.readings[0].values).max()) > (
            _BLOWN_UP + float(np.abs(self.readings[0].values).max())
        )

    @property
    def trend(self) -> Trend:
        self._trend = self._trend or self._find_trend()
        return self._trend

    def _find_trend(self) -> Trend:
        values = np.array([reading.values for reading in self.readings])
        efforts = [reading.effort for reading in self.readings]
        quarter, half = np.searchsorted(efforts, (efforts[-1] / 4, efforts[-1] / 2), side="right")
        late, early = values[half:], values[min(quarter, half - 1) : half]
        bends = np.diff(late, 2, axis=0) if len(late) > 2 else np.zeros_like(late)
        # A second difference of independent noise has six times its variance.
        jitter = np.sqrt((bends**2).mean(axis=0) / 6)
        doubt = jitter / np.sqrt(len(late))
        return Trend(values[0], values[-1], late.mean(axis=0), early.mean(axis=0), jitter, doubt)


def rounds(first: int, largest: int, limit: int) -> Iterator[tuple[int, int]]:
    """The effort before and after each round. It grows as 64, 96, 128, 192, 256, and then by `largest`."""
    done, total = 0, first
    while done < limit:
        yield done, min(total, limit)
        done, total = total, total + min(2 ** (total.bit_length() - 2), largest)


def size(*tables: np.ndarray) -> float:
    """The root mean square of all the numbers in some tables."""
    return float(np.sqrt(sum(np.vdot(table, table) for table in tables) / sum(t.size for t in tables)))


def number(value: float) -> str:
    return f"{round(float(value), 2) + 0.0:.5g}"


def not_learning(seen: str, trainer: str, reader: str, more: str = "") -> Finding:
    hint = (
        f"Check that `{trainer}` changes the same table or network that `{reader}` reads, and that the "
        f"learning rate is not 0. {more}"
    )
    return Finding("not-learning", "error", seen, hint.strip())


def diverging(seen: str = "", more: str = "") -> Finding:
    message = f"Your values grow far beyond anything that the rewards could add up to. {seen}"
    hint = (
        "Check that the target multiplies by GAMMA and that the step is rate × (target − Q). "
        f"If both are right, lower the learning rate. {more}"
    )
    return Finding("diverging-values", "error", message.strip(), hint.strip())


def still_converging(seen: str, hint: str) -> Finding:
    return Finding("still-converging", "review", seen, hint)
