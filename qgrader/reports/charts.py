"""The geometry of the charts. Positions are percentages, so that a chart fits any width at one text size."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple


class Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> float:
        """The position of a value, held to the axis's ends."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def ticks(self, most: int = 6) -> list[float]:
        """Round values, at most `most` steps across."""
        rough = (self.high - self.low) / most
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough)
        return [step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]


class Bar(NamedTuple):
    low: float
    high: float
    size: int
    height: float


class Histogram(NamedTuple):
    axis: Axis
    bars: list[Bar]


class Curve(NamedTuple):
    """Readings on their way to a target, over a logarithmic count of transitions."""

    points: list[tuple[float, float]]  # from the top left
    axis: Axis
    target: float
    tolerance: float
    transitions: int


def histogram(values: Sequence[float], top: float, bins: int = 20) -> Histogram:
    top = max([top, *values]) or 1
    sizes = [0] * bins
    for value in values:
        sizes[min(max(int(value * bins / top + 1e-9), 0), bins - 1)] += 1
    width, tallest = top / bins, max(sizes)
    bars = [
        Bar(n * width, (n + 1) * width, size, round(max(100 * size / tallest, 3), 2))
        for n, size in enumerate(sizes)
        if size
    ]
    return Histogram(Axis(0, top), bars)


def curve(readings: Sequence[tuple[int, float]], target: float, tolerance: float) -> Curve:
    # Values that blew up run along the edge, and leave the rest readable.
    shown = [min(max(value, target - 100), target + 100) for _, value in readings]
    low, high = min(*shown, target - 2 * tolerance), max(*shown, target + 2 * tolerance)
    margin = (high - low) / 12
    axis = Axis(low - margin, high + margin)
    counts = [transitions for transitions, _ in readings]
    start = next((transitions for transitions in counts if transitions), 1)
    across = Axis(math.log1p(counts[0] / start), math.log1p(max(counts[-1], counts[0] + 1) / start))
    points = [(across.at(math.log1p(n / start)), round(100 - axis.at(value), 2)) for n, value in readings]
    return Curve(points, axis, target, tolerance, counts[-1])


def value_curve(history: Sequence[dict[str, Any]], index: int, exact: float, tolerance: float) -> Curve:
    return curve([(entry["transitions"], entry["values"][index]) for entry in history], exact, tolerance)
