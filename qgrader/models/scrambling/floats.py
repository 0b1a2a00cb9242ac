"""Scrambling floats where they lie: in a known array, or somewhere in a binary file of unknown layout."""

import numpy as np
from numpy.random import Generator

from qgrader.models.activations import Array
from qgrader.models.stored import Stored

CHUNK = 1 << 18
_LAYOUTS = ("<f4", ">f4", "<f8", ">f8")
# So many plausible floats in a row are no accident.
_CERTAIN_RUN = 8
_SAMPLE = 10_000


def weights_among(values: Array) -> Array:
    """Which values to change. Zeros and sizes stay, and whole numbers are sizes unless one is negative."""
    with np.errstate(all="ignore"):
        changeable = np.isfinite(values) & (values != 0)
        fractional = changeable & (values != np.round(values))
        are_sizes = fractional.any() and not (changeable & ~fractional & (values < 0)).any()
    return np.asarray(fractional if are_sizes else changeable)


def scramble_stored(stored: Stored, rng: Generator) -> None:
    """In place. A lone number is a setting, and a few whole ones are a shape."""
    values = stored.values()
    if values.dtype.kind != "f" or values.size < 2:
        return
    words = np.frombuffer(stored.raw, f"{stored.order}u{len(stored.raw) // values.size}")
    with np.errstate(all="ignore"):
        if values.size < _CERTAIN_RUN and (values > 1).any() and (values == np.abs(np.round(values))).all():
            return
    for start in range(0, words.size, CHUNK):
        part = words[start : start + CHUNK]
        chosen = weights_among(values[start : start + CHUNK])
        part[chosen] = rng.permutation(part[chosen]) ^ _signs(int(chosen.sum()), words.itemsize, rng)


def scramble_binary(data: bytes, rng: Generator) -> bytes:
    """Find floats of any width, byte order and alignment by their exponents."""
    result = np.frombuffer(data, np.uint8).copy()
    for start in range(0, len(result), CHUNK):
        chunk = result[start : start + CHUNK]
        unclaimed = chunk.copy()
        for attempt in range(2):  # A file may hold both single and double precision.
            found = {layout: _find(unclaimed, layout, lone_too=not attempt) for layout in _LAYOUTS}
            layout = max(found, key=lambda layout: found[layout][2])
            starts, inner, _, longest = found[layout]
            width = int(layout[2])
            fills_file = len(starts) * width >= 0.4 * np.count_nonzero(chunk)
            if longest < _CERTAIN_RUN and (attempt or not fills_file):
                break
            # The ends of a run may be read a few bytes off, so only their signs change.
            moved = starts[inner, None] + np.arange(width)
            chunk[moved] = chunk[moved[rng.permutation(len(moved))]]
            chunk[starts + (width - 1 if layout[0] == "<" else 0)] ^= _signs(len(starts), 1, rng)
            unclaimed[starts[:, None] + np.arange(width)] = 255  # NaN, which ends any run
    return result.tobytes()


def shuffle_words(data: bytes, rng: Generator) -> bytes:
    """The last resort. Whole words stay valid as small integers or halves, and the header stays."""
    count = (len(data) - min(64, len(data) // 4)) // 4
    header = data[: len(data) - 4 * count]
    return header + rng.permutation(np.frombuffer(data, np.uint32, count, len(header))).tobytes()


def _signs(count: int, width: int, rng: Generator) -> Array:
    return np.asarray(rng.integers(0, 2, count).astype(f"u{width}") << (8 * width - 1))


def _find(data: Array, layout: str, lone_too: bool) -> tuple[Array, Array, int, int]:
    """Where floats start, which of them lie inside a run, how well the layout fits, and the longest run."""
    width = int(layout[2])
    count = max(0, len(data) - width + 1)
    lengths, inner, typical = np.zeros(count, np.int32), np.zeros(count, bool), np.zeros(count, bool)
    for shift in range(min(width, count)):
        words = data[shift : shift + (len(data) - shift) // width * width]
        lane = slice(shift, None, width)
        lengths[lane], inner[lane], typical[lane] = _runs(words, layout)
    # Where readings at two alignments overlap, the longer run is the true one.
    padded = np.pad(lengths, width - 1)
    rivals = np.maximum.reduce([padded[shift : shift + count] for shift in range(2 * width - 1)])
    winners = (lengths > 0) & (lengths == rivals)
    chosen = winners & (lengths >= (3 if width == 4 else 2))
    # Lone floats, as in a list of boxed numbers, give themselves away by the tag before each.
    lone = np.flatnonzero(winners & ~chosen)
    tags = data[lone - 1]
    tagged = lone[tags == np.bincount(tags, minlength=1).argmax()]
    is_list = lone_too and len(tagged) >= max(2 * _CERTAIN_RUN, len(lone) // 3, int(chosen.sum()))
    chosen[tagged] = is_list
    starts = np.flatnonzero(chosen)
    fit = np.count_nonzero(typical[starts]) * (width if width == 4 else width - 1)
    # The other byte order can fit too, a few bytes along, but its exponents are more scattered.
    sample = data[starts[:_SAMPLE, None] + np.arange(width)].view(layout).ravel()
    shares = np.unique(np.frexp(sample)[1], return_counts=True)[1] / max(1, len(sample))
    return (
        starts,
        inner[starts],
        int(fit * (1 + shares @ shares)),
        len(tagged) if is_list else int(lengths.max(initial=0)),
    )


def _runs(raw: Array, layout: str) -> tuple[Array, Array, Array]:
    """For each word: how many floats its run has (0 if it is no float), and if it is inner and typical."""
    width = int(layout[2])
    bits = raw.view(layout.replace("f", "u"))
    with np.errstate(all="ignore"):
        size = np.abs(raw.view(layout))
        plausible, typical = (size > 1e-7) & (size < 2e4), (size > 1e-3) & (size < 200)
    # A small integer read off its alignment has just a top byte. Like zero, it neither counts nor ends a run.
    neutral = (bits == 0) | (plausible & (size == raw.view(layout)) & (bits << 8 == 0))
    is_text = ((raw - 32 < 95) | (raw == 10)).view(f"u{width}") == int.from_bytes(b"\1" * width)
    member = plausible | neutral
    inside = np.pad(member, 1)[:-2] & np.pad(member, 1)[2:]
    counted = plausible & ~neutral & ~is_text
    run = np.cumsum(~member)
    lengths = np.bincount(run[counted], minlength=int(run[-1]) + 1)[run] * counted
    return lengths, inside, typical
