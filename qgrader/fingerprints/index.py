"""Who in a class holds each fingerprint."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qgrader.fingerprints.winnowing import RUN, WINDOW, Hashes, Places, tokens_covered

# A few lines can be written in few ways, so less code than this never counts as a whole copy.
MIN_OWN_TOKENS = 150
_MIN_FINGERPRINTS = 60  # of as many tokens
# How alike the holders of one piece of code are. Strict first, to tell a ring from a handout that it has too.
_LIKENESSES = (0.8, 0.5)
_SEAM = RUN + 2 * WINDOW
_MAX_FAILED_TRIES = 100


class WidespreadCode(NamedTuple):
    students: list[int]  # first the one who has most of it
    hashes: Hashes  # sorted


class ClassIndex:
    """One sorted array of hash and student. A hash that more than `most` students hold is widespread."""

    def __init__(self, students: Iterable[Hashes], most: int) -> None:
        entries = bytearray()
        self._size = 0
        for hashes in students:
            entries += (_keys(hashes) | self._size).astype("<u8").tobytes()
            self._size += 1
        self._entries = np.frombuffer(entries, "<u8")
        self._entries.sort()
        self._students, self._hashes = self._entries.view("<u4").reshape(-1, 2).T
        self._most = most

    def _holders(self, hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each hash's holders start, and how many they are."""
        order = hashes.argsort()  # in order, the searches stay in the processor's cache
        keys = _keys(hashes[order])
        starts, ends = np.empty((2, len(keys)), np.intp)
        starts[order], ends[order] = self._entries.searchsorted(np.stack([keys, keys | 0xFFFFFFFF], 1)).T
        return starts, ends - starts

    def is_rare(self, hashes: Hashes) -> NDArray[np.bool_]:
        return self._holders(hashes)[1] <= self._most

    def shares(self, hashes: Hashes, places: Places) -> NDArray[np.float64]:
        """For every student, the share of this code that they have too. Widespread code is left out."""
        starts, counts = self._holders(hashes)
        if len(wide := places[counts > self._most]):
            # A run across the seam of two widespread ones holds nothing rare.
            gaps = np.diff(wide, prepend=-_SEAM - 1, append=places[-1] + _SEAM + 1)
            counts *= (counts <= self._most) & (gaps[wide.searchsorted(places)] > _SEAM)
        own_tokens = tokens_covered(places[counts > 0])
        positions = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
        # Sorted by holder and place, each match adds the tokens that the one before did not cover.
        matches = np.sort(self._students[positions].astype(np.int64) << 32 | np.repeat(places, counts))
        added = np.minimum(np.diff(matches, prepend=-RUN), RUN)
        return np.bincount(matches >> 32, added, self._size) / max(own_tokens, MIN_OWN_TOKENS)

    def widespread(self) -> Iterator[WidespreadCode]:
        """Each large set of widespread hashes that much the same students hold. Idioms make no such set."""
        later = self._hashes[self._most :]
        hashes = np.unique(later[later == self._hashes[: len(later)]])
        if len(hashes) < _MIN_FINGERPRINTS:
            return
        starts, counts = self._holders(hashes)
        holders = np.array([self._as_bits(start, count) for start, count in zip(starts, counts, strict=True)])
        _, seeds, repeats = np.unique(holders.view(f"V{holders.shape[1]}"), True, return_counts=True)
        unexplained = np.ones(len(hashes), bool)
        for likeness in _LIKENESSES:
            failures = 0
            for seed in seeds[np.argsort(-repeats, kind="stable")]:
                if not unexplained[seed] or failures == _MAX_FAILED_TRIES:
                    continue
                both = np.bitwise_count(holders & holders[seed]).sum(axis=1)
                core = unexplained & (both >= likeness * (counts + counts[seed] - both))
                if core.sum() < _MIN_FINGERPRINTS:
                    failures += 1
                    continue
                unexplained &= ~core
                held = np.unpackbits(holders[core], axis=1).sum(axis=0, dtype=int)
                students = np.argsort(-held, kind="stable")[: np.count_nonzero(2 * held >= core.sum())]
                if len(students) > 1:
                    yield WidespreadCode(students.tolist(), hashes[core])

    def _as_bits(self, start: int, count: int) -> NDArray[np.uint8]:
        holds = np.zeros(self._size, bool)
        holds[self._students[start : start + count]] = True
        return np.packbits(holds)


def _keys(hashes: Hashes) -> NDArray[np.uint64]:
    return hashes.astype(np.uint64) << np.uint64(32)
