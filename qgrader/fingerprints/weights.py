"""What gives a copy of a model's weights away after scaling, rounding or a change of format."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The reference saves each weight as a whole power of e**_MARK. See `Network.marked` in qlearner.
_MARK = 7.3e-4
_FEWEST_MAGNITUDES, _MOST_MAGNITUDES = 12, 64
_CHANCE = 1e-12
_NUMBERS_READ = 4096

_SAMPLED = 32  # from each of two layers
_TOLERANCE = 0.03  # of the mean size of a layer's weights
_DECIMAL = re.compile(rb"-?\d{1,9}\.\d{1,20}(?:[eE][-+]?\d\d?)?")

Numbers = NDArray[np.floating]


def has_reference_mark(weights: Numbers) -> bool:
    """Whether the logarithms of its largest magnitudes lie on the reference's grid, at any scale."""
    sizes = np.abs(weights.ravel()[:_NUMBERS_READ], dtype=float)
    steps = np.log(np.sort(sizes[np.isfinite(sizes) & (sizes > 0)])) / _MARK
    steps = steps[np.diff(steps, prepend=-np.inf) > 0.5][-_MOST_MAGNITUDES:]
    if len(steps) < _FEWEST_MAGNITUDES:
        return False
    scatter = 1 - abs(np.exp(2j * np.pi * steps).mean())
    if scatter > 0.1 or scatter ** ((len(steps) - 1) / 2) > _CHANCE:
        return False
    # The powers of a discount lie on a grid too, which for some discounts is a multiple of ours.
    return bool(np.gcd.reduce(np.diff(steps).round().astype(int)) == 1)


def sketch(parameters: Sequence[Numbers]) -> bytes:
    """Some weights of the first and last layer, without their scale. Empty where honest ones may agree.

    That is so for a table, since every learner's converges to the same values.
    """
    layers = [array.T if len(array) > array.shape[1] else array for array in parameters if array.ndim == 2]
    return _sample(layers[0], layers[-1]) if len(layers) > 1 else b""


def sketch_of_text(data: bytes) -> bytes:
    """The same for weights that are written out in a format of the student's own."""
    numbers = np.array([float(number) for number in _DECIMAL.findall(data)])
    return _sample(*np.array_split(numbers, 2)) if len(numbers) >= 2 * _SAMPLED else b""


def _sample(*layers: Numbers) -> bytes:
    samples = []
    for layer in layers:
        places = np.linspace(0, layer.size - 1, _SAMPLED).astype(int)
        sample = layer.flat[places].astype(float)
        # Learned weights have both signs and do not repeat.
        is_varied = len(np.unique(sample)) > max(0.75 * len(np.unique(places)), 6)
        if not (is_varied and sample.min() < 0 < sample.max()):
            return b""
        samples.append(sample / np.abs(sample).mean())
    return np.concatenate(samples).astype("<f4").tobytes()


def alike_sketches(sketches: Sequence[bytes]) -> list[int]:
    """A label for each, which those of the same model share."""
    rows = np.frombuffer(b"".join(sketches), "<f4").reshape(-1, 2 * _SAMPLED)
    order = rows[:, 0].argsort()
    ends = rows[order, 0].searchsorted(rows[order, 0] + _TOLERANCE, "right")
    labels = np.full(len(rows), -1)
    for start, first in enumerate(order):
        if labels[first] < 0:
            near = order[start : ends[start]]
            labels[near[np.abs(rows[near] - rows[first]).max(axis=1) <= _TOLERANCE]] = first
    return list(map(int, labels))
