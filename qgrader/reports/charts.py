"""The geometry of the charts. Positions are percentages, so that a chart fits any width at one text size."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


def _round_step(rough: float) -> float:
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * (1 - 1e-9))


def _percent(share: float) -> float:
    return round(100 * min(max(share, 0), 1), 2)


class Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> float:
        """The position of a value, held to the axis's ends."""
        return _percent((value - self.low) / (self.high - self.low))

    def ticks(self, most: int = 4) -> list[float]:
        """Round values, at most `most` steps across."""
        step = _round_step((self.high - self.low) / most)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [step * n for n in range(first, last + 1)]


class Counts(NamedTuple):
    """A logarithmic axis for counts that start at 0. `unit` is the first count after that."""

    unit: int
    high: int

    def at(self, count: float) -> float:
        return _percent(math.log1p(count / self.unit) / math.log1p(self.high / self.unit))

    def ticks(self) -> list[int]:
        """The two ends, and the round counts between them that have room for their labels."""
        ticks = [0]
        for count in (size * 10**power for power in range(len(str(self.high))) for size in (1, 2, 5)):
            if self.at(ticks[-1]) + 24 <= self.at(count) <= 100 - 24:
                ticks.append(count)
        return [*ticks, self.high]


class Bar(NamedTuple):
    low: float
    high: float
    size: int
    height: float


class Histogram(NamedTuple):
    axis: Axis
    bars: list[Bar]


class Plot(NamedTuple):
    across: Axis | Counts
    up: Axis
    points: list[tuple[float, float]]  # from the top left

    def top(self, value: float) -> float:
        return round(100 - self.up.at(value), 2)


def histogram(values: Sequence[float], marks: Sequence[float], bins: int = 20) -> Histogram:
    """Bars of a round width, on an axis that holds the values and the marks."""
    low, high = min([*values, *marks]), max([*values, *marks])
    width = _round_step((high - low or abs(high) or 1) / bins)
    first = math.floor(low / width + 1e-9)
    end = max(math.ceil(high / width - 1e-9), first + 1)
    sizes = Counter(min(math.floor(value / width + 1e-9), end - 1) for value in values)
    tallest = max(sizes.values(), default=0)
    bars = [
        Bar(n * width, (n + 1) * width, size, round(max(100 * size / tallest, 3), 2))
        for n, size in sorted(sizes.items())
    ]
    return Histogram(Axis(first * width, end * width), bars)


def scatter(pairs: Sequence[Sequence[float]], across: Axis | Counts, up: Axis) -> Plot:
    return Plot(across, up, [(across.at(x), round(100 - up.at(y), 2)) for x, y in pairs])


def around(values: Sequence[float]) -> Axis:
    margin = (max(values) - min(values) or 1) / 12
    return Axis(min(values) - margin, max(values) + margin)


def curve(readings: Sequence[tuple[int, float]], target: float, tolerance: float) -> Plot:
    """Readings on their way to a target, over a count of transitions or steps."""
    # Values that blew up run along the edge, and leave the rest readable.
    shown = [min(max(value, target - 100), target + 100) for _, value in readings]
    counts = [count for count, _ in readings if count] or [1]
    up = around([*shown, target - 2 * tolerance, target + 2 * tolerance])
    return scatter(readings, Counts(counts[0], counts[-1]), up)
