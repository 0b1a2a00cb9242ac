"""Which numbers are weights, and what they become, whatever the format around them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A linear policy over the four observations.
FEWEST_WEIGHTS = 4
SMALLEST_LAYER = 8
MANY = 16
MAX_EXPANDED_BYTES = 256_000_000
# Of text, compressed streams, and binary data that must be searched for floats. All go at a few MB a second.
MAX_SLOW_BYTES = 32_000_000
# In an array of more, the signs alone change, which is far quicker.
LARGE_ARRAY = 100_000
_MAX_DEPTH = 8
_SORTED_BY_DESIGN = 6


class OutOfReach(Exception):
    """Keeping the file valid would take more time or memory than we are willing to give."""


class Scrambler:
    """One pass over one file. An eager pass also changes round numbers and integers."""

    def __init__(self, seed: list[int], nested: Callable[[bytes, str, "Scrambler"], bytes], *, eager: bool):
        self.random = np.random.default_rng(seed)
        self.eager = eager
        self.found = 0
        self.room = MAX_EXPANDED_BYTES
        self._slow_bytes = 0
        self._nested = nested
        self._depth = 0

    def inside(self, data: bytes, name: str = "") -> bytes:
        """Scramble a file that another one holds."""
        if self._depth > _MAX_DEPTH:
            raise OutOfReach
        self._depth += 1
        try:
            return self._nested(data, name, self)
        finally:
            self._depth -= 1

    def hold(self, unpacked: bytes) -> bytes:
        """Count these against the memory that one file may take."""
        self.room -= len(unpacked)
        if self.room < 0:
            raise OutOfReach
        return unpacked

    def work(self, size: int) -> None:
        """Count so many bytes of slow work against the time that one file may take."""
        self._slow_bytes += size
        if self._slow_bytes > MAX_SLOW_BYTES:
            raise OutOfReach

    def weights(self, values: Array) -> Array:
        """The places of the values that training, and not a person, seems to have chosen."""
        with np.errstate(all="ignore"):
            values = values.astype(np.float64)
            chosen = np.isfinite(values) & (values != 0) & ~_bin_edges(values)
            trained = chosen & ~_round(values) & (values != np.rint(values))
        coarse = chosen.sum() >= max(MANY, 4 * trained.sum()) and (values < 0).sum() * 8 > chosen.sum()
        if self.eager or coarse:
            fractions = chosen & (values != np.rint(values))
            trained = fractions if fractions.sum() >= FEWEST_WEIGHTS else chosen
        return np.flatnonzero(trained)

    def draw(self, count: int) -> tuple[Array, Array]:
        """For each of so many weights, whose magnitude it takes and whether it is negative."""
        self.found += count
        return self.random.permutation(count), self.random.integers(2, size=count, dtype=bool)

    def floats(self, values: Array) -> Array:
        if len(values) > LARGE_ARRAY:
            self.found += len(values)
            bits = np.unpackbits(np.frombuffer(self.random.bytes(len(values) // 8 + 1), np.uint8))
            with np.errstate(all="ignore"):
                signs = 1 - 2 * bits[: len(values)].view(np.int8)
                return np.multiply(values, signs, out=np.empty_like(values))
        places = self.weights(values)
        order, negative = self.draw(len(places))
        sizes = np.abs(values[places[order]])
        result = values.copy()
        result[places] = np.where(negative, -sizes, sizes)
        return result

    def array(self, values: Array) -> Array:
        """Integers are most often sizes and indices, unless many are negative, as in quantised weights."""
        if values.dtype.kind == "f":
            return self.floats(values)
        if values.dtype.kind not in "iub":
            return values
        negative = (values < 0).sum()
        if negative >= MANY or (self.eager and len(values) >= (SMALLEST_LAYER if negative else MANY)):
            self.work(len(values))
            return values[self.draw(len(values))[0]]
        return values


def _round(values: Array) -> Array:
    """Three significant digits or fewer, as in a learning rate."""
    digits = values / 10 ** (np.floor(np.log10(np.abs(values))) - 2)
    return np.asarray(np.abs(digits - np.rint(digits)) < 1e-4)


def _bin_edges(values: Array) -> Array:
    """Values in a stretch that rises for long, or in even steps."""
    steps = np.diff(values)
    rises = steps > 0
    even = rises[1:] & (np.abs(np.diff(steps)) < 1e-5 * steps[1:])
    edges = run_lengths(rises) >= _SORTED_BY_DESIGN - 1
    edges[1:] |= even
    edges[:-1] |= even
    return np.asarray(np.append(edges, False) | np.append(False, edges))[: len(values)]


def run_lengths(mask: Array) -> Array:
    """For each true place, the length of the unbroken run that it is in; 0 elsewhere."""
    bounds = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    lengths = bounds[1::2] - bounds[::2]
    result = np.zeros(len(mask), np.int32)
    result[mask] = np.repeat(lengths, lengths)
    return result
