"""Floats in binary data whose layout is unknown."""

import re
from collections import defaultdict
from typing import TypeVar

import numpy as np

from qgrader.models.scramble.scrambler import (
    FEWEST_WEIGHTS,
    LARGE_ARRAY,
    SMALLEST_LAYER,
    Array,
    Scrambler,
    run_lengths,
)

K = TypeVar("K")

_TINY_BYTES = 256
_CHUNK_BYTES = 1 << 20
_SAMPLE_BYTES = 1 << 15
_KINDS = ("<f4", "<f8", ">f4", ">f8")
_NAMES_AND_PADDING = bytes([0, *range(32, 127)])
_MOST_BYTES_A_FLOAT = 24
# Class descriptions and strings, whose letters can read as a lone float.
_JAVA_NAMES = re.compile(
    rb"r\0.[\[A-Za-z][\w.$;\[]{1,200}+.{4,1000}?x(?=[pqr])|"
    + b"|".join(rb"t\0\x%02x[ -~]{%d}" % (n, n) for n in range(1, 64)),
    re.DOTALL,
)
_JAVA = b"\xac\xed\x00\x05"


def scramble_arrays(arrays: dict[K, bytes], scrambler: Scrambler) -> dict[K, bytes]:
    """Tiny arrays of one length go together, since a table or a replay buffer may hold thousands."""
    groups: dict[int, list[K]] = defaultdict(list)
    for at, (key, data) in enumerate(arrays.items()):
        groups[len(data) if len(data) <= _TINY_BYTES else -1 - at].append(key)
    result: dict[K, bytes] = {}
    for keys in groups.values():
        joined, size = scramble_array(b"".join(arrays[key] for key in keys), scrambler), len(arrays[keys[0]])
        result |= {key: joined[at * size : (at + 1) * size] for at, key in enumerate(keys)}
    return result


def scramble_array(data: bytes, scrambler: Scrambler) -> bytes:
    """The bytes of one array of unknown type, with no header."""
    for kind in (*_KINDS, "<f2"):
        if len(data) % int(kind[2]) == 0:
            values = np.frombuffer(data, kind)
            sample = values[:: len(values) // _SAMPLE_BYTES | 1]
            sample = sample[sample.view(f"u{kind[2]}") != 0]
            if len(sample) and _plausible(sample).mean() > 0.9:
                return scrambler.floats(values).tobytes()
    if scrambler.eager:
        width = next(width for width in (8, 4, 2, 1) if len(data) % width == 0)
        return scrambler.array(np.frombuffer(data, f"u{width}")).tobytes()
    # A large array that is not weights is an optimiser's moments, or a buffer of actions.
    return data if len(data) > 8 * LARGE_ARRAY else scramble_raw(data, scrambler)


def scramble_raw(data: bytes, scrambler: Scrambler) -> bytes:
    """Runs of floats at any alignment, among headers, counts and names that must stay."""
    scrambler.work(len(data))
    java = data.startswith(_JAVA)
    # Java wraps each row, and each boxed number, in a header of its own.
    shortest = 1 if java or scrambler.eager else FEWEST_WEIGHTS
    visible = np.frombuffer(
        _JAVA_NAMES.sub(lambda name: bytes(len(name[0])), data) if java else data, np.uint8
    )
    result = visible.copy()
    for start in range(0, len(result), _CHUNK_BYTES):
        chunk = result[start : start + _CHUNK_BYTES]
        sample = chunk[np.argmax(chunk != 0) // 8 * 8 :][:_SAMPLE_BYTES] if start else chunk
        kind = max(_KINDS[2:] if java else _KINDS, key=lambda kind: _evidence(sample, kind))
        starts, lengths = _find_floats(chunk, kind, shortest)
        if shortest > 1 or java or _stand_out(chunk, kind):
            _rewrite(chunk, kind, starts, lengths, scrambler)
    return bytes((result ^ visible ^ np.frombuffer(data, np.uint8)).data)


def scramble_unknown(data: bytes, scrambler: Scrambler) -> bytes:
    """A whole binary file. A few floats by chance must not pass for its weights, which may be integers."""
    found = scrambler.found
    result = scramble_raw(data, scrambler)
    unexplained = len(data.translate(None, _NAMES_AND_PADDING))
    if (scrambler.found - found) * _MOST_BYTES_A_FLOAT > unexplained:
        return result
    scrambler.found = found
    return shuffle_bytes(data, scrambler) if scrambler.eager else data


def shuffle_bytes(data: bytes, scrambler: Scrambler) -> bytes:
    """The last resort: rearrange everything past a presumed header."""
    header = min(len(data) // 4, 256) // 8 * 8
    width = 1 if len(data) < 64 else 4 if len(data) < _CHUNK_BYTES else 64
    pieces = np.frombuffer(data, f"V{width}", (len(data) - header) // width, header)
    shuffled = pieces[scrambler.draw(len(pieces))[0]]
    return b"".join([data[:header], shuffled.view(np.uint8).data, data[header + pieces.nbytes :]])


def _plausible(values: Array) -> Array:
    with np.errstate(all="ignore"):
        sizes = np.abs(values)
        low, high = (1e-4, 100) if values.itemsize == 2 else (1e-7, 1e4)
        return np.asarray((sizes > low) & (sizes < high))


def _readings(data: Array, kind: str) -> list[Array]:
    """The data as floats, at each alignment."""
    width = int(kind[2])
    return [
        data[at : at + (len(data) - at) // width * width].view(kind) for at in range(min(width, len(data)))
    ]


def _evidence(data: Array, kind: str) -> float:
    """Bytes that read as neighbouring floats of like size, which a wrong reading seldom gives."""
    total = 0.0
    for values in _readings(data, kind):
        good = _plausible(values)
        # Doubles that were once floats end in zeros, and read in the wrong order as tiny, even numbers.
        good[good] = np.abs(values[good]) > 1e-4
        total += int(good.sum()) * (values.itemsize / 4) ** 1.5
        pairs = np.flatnonzero(good[1:] & good[:-1])
        gaps = np.abs(np.log2(np.abs(values[pairs] / values[pairs + 1])))
        total += float(np.maximum(8 - gaps, 0).sum()) * values.itemsize
    return total


def _stand_out(data: Array, kind: str) -> bool:
    """Whether floats that stand alone, as in key and value records, are commoner than in noise."""
    share = sum(_plausible(values).sum() for values in _readings(data, kind)) / max(
        int(np.count_nonzero(data)), 1
    )
    return bool(share > (0.22 if kind[2] == "4" else 0.06))


def _find_floats(data: Array, kind: str, shortest: int) -> tuple[Array, Array]:
    """Where each float starts, and the length of its run. Where readings overlap, the longest run wins."""
    width = int(kind[2])
    printable = (data - np.uint8(32) < 95) | (data == 10)
    lengths = np.zeros(len(data), np.int32)
    changeable = np.zeros(len(data), bool)
    for at, values in enumerate(_readings(data, kind)):
        span, places = slice(at, at + values.nbytes), slice(at, at + values.nbytes, width)
        # Names and small integers can read as floats too.
        words = np.bitwise_count(printable[span].view(f"u{width}")) == width
        counts = np.bitwise_count((data[span] == 0).view(f"u{width}")) > width // 2 - (width == 4)
        plausible = _plausible(values)
        changeable[places] = plausible & ~words & ~counts
        lengths[places] = run_lengths(plausible) * (run_lengths(changeable[places]) > 0)
    lengths[lengths < shortest] = 0
    for shift in range(1, width):
        changeable[shift:] &= lengths[shift:] > lengths[:-shift]
        changeable[:-shift] &= lengths[:-shift] >= lengths[shift:]
    starts = np.flatnonzero(changeable & (lengths > 0))
    starts = starts[~_strays(data, kind, starts) | (lengths[starts] < SMALLEST_LAYER)]
    return starts, lengths[starts]


def _strays(data: Array, kind: str, starts: Array) -> Array:
    """Ends of runs that are larger than their neighbours: likelier a letter or a count than a weight."""
    width = int(kind[2])
    tops = data[starts + _sign_byte(kind)]
    apart = np.diff(starts, prepend=-width, append=len(data)) != width
    around = np.max([np.roll(tops & 0x7F, shift) for shift in (-3, -2, -1, 1, 2, 3)], axis=0)
    return np.asarray((apart[1:] | apart[:-1]) & (tops < 0x80) & (tops > around))


def _sign_byte(kind: str) -> int:
    return int(kind[2]) - 1 if kind[0] == "<" else 0


def _rewrite(data: Array, kind: str, starts: Array, lengths: Array, scrambler: Scrambler) -> None:
    width = int(kind[2])
    values = np.ndarray((max(len(data) - width + 1, 0),), kind, data.data, strides=(1,))
    chosen = scrambler.weights(values[starts])
    starts, lengths = starts[chosen], lengths[chosen]
    negative = scrambler.draw(len(starts))[1]
    # A reading that is a byte off still has the sign in the right place, but its ends overlap a header.
    # So only floats deep in a long run trade places.
    joined = np.diff(starts) == width
    inner = starts[1:-1][joined[1:] & joined[:-1] & (lengths[1:-1] >= SMALLEST_LAYER)]
    values[inner] = values[scrambler.random.permutation(inner)]
    data[starts[negative] + _sign_byte(kind)] ^= 0x80
