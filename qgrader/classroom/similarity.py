"""Which students' code or saved models are alike. It reports, and never deducts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from qgrader.classroom.passages import Passage, shared_passages
from qgrader.classroom.profiles import Fingerprints, Profile, make_profile
from qgrader.fingerprints.winnowing import RUN, Hashes, tokens_covered

__all__ = ["Pair", "Profile", "find_similar", "make_profile"]

MIN_SIMILARITY = 0.25
# A few lines can be written in few ways, so less code than this never counts as a whole copy.
MIN_OWN_TOKENS = 150
SMALLEST_RING, LARGEST_RING = 3, 50
PAIRS_PER_STUDENT = 10
PAIRS_WITH_PASSAGES = 300

_Couple = tuple[int, int]  # two students' numbers, the lower first


class Pair(msgspec.Struct, frozen=True):
    a: str
    b: str
    code_similarity: float
    same_model: bool
    passages: list[Passage] = []


class _ClassIndex:
    """Who holds each fingerprint, as one sorted array of hash and student."""

    def __init__(self, profiles: Iterable[Profile]) -> None:
        entries = bytearray()
        self.models: list[set[str]] = []
        for student, profile in enumerate(profiles):
            entries += (_keys(profile.fingerprints) | student).tobytes()
            self.models.append(set(profile.models))
        self._entries = np.frombuffer(entries, np.uint64)
        self._entries.sort()
        self.most = max(SMALLEST_RING, len(self.models) // 2)

    def _holders(self, fingerprints: Fingerprints) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each fingerprint's holders start, and how many they are: 0 if it is common."""
        keys = _keys(fingerprints)
        starts = self._entries.searchsorted(keys)
        counts = self._entries.searchsorted(keys | 0xFFFFFFFF, "right") - starts
        return starts, counts * (counts <= min(self.most, LARGEST_RING))

    def common(self, fingerprints: Fingerprints) -> Hashes:
        return np.sort(fingerprints["hash"][self._holders(fingerprints)[1] == 0])

    def shares(self, fingerprints: Fingerprints) -> NDArray[np.float64]:
        """For every student, the share of this own code that they have too."""
        starts, counts = self._holders(fingerprints)
        own_tokens = tokens_covered(fingerprints["place"][counts > 0])
        positions = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
        holders = (self._entries[positions] & 0xFFFFFFFF).astype(np.int64)
        # Sorted by holder and place, each match adds the tokens that the one before did not cover.
        matches = np.sort(holders << 32 | np.repeat(fingerprints["place"], counts))
        added = np.minimum(np.diff(matches, prepend=-RUN), RUN)
        return np.bincount(matches >> 32, added, len(self.models)) / max(own_tokens, MIN_OWN_TOKENS)


def find_similar(ids: Sequence[str], load: Callable[[str], Profile]) -> list[Pair]:
    """The pairs worth a look, most alike first. No more than two profiles are in memory at once."""
    index = _ClassIndex(map(load, ids))
    twins = _model_twins(index.models, index.most)
    similarity: dict[_Couple, float] = defaultdict(float)
    rank: dict[_Couple, int] = {}
    for student, name in enumerate(ids):
        shares = index.shares(load(name).fingerprints)
        for nearness, other in enumerate(_nearest(student, shares, twins[student])):
            couple = (min(student, other), max(student, other))
            similarity[couple] = max(similarity[couple], round(float(shares[other]), 3))
            rank[couple] = min(rank.get(couple, nearness), nearness)

    # Everybody's closest match comes before anybody's second, so that a large ring crowds out no pair.
    pairs = []
    for number, (a, b) in enumerate(sorted(rank, key=lambda couple: (rank[couple], -similarity[couple]))):
        passages = []
        if number < PAIRS_WITH_PASSAGES:
            first = load(ids[a])
            passages = shared_passages(first, load(ids[b]), index.common(first.fingerprints))
        same_model = any(b in group for group in twins[a])
        pairs.append(Pair(ids[a], ids[b], similarity[a, b], same_model, passages))
    return sorted(pairs, key=lambda pair: (-pair.code_similarity, not pair.same_model, pair.a, pair.b))


def _keys(fingerprints: Fingerprints) -> NDArray[np.uint64]:
    return fingerprints["hash"].astype(np.uint64) << np.uint64(32)


def _model_twins(models: list[set[str]], most: int) -> list[list[list[int]]]:
    """For each student, the groups of students with one of the same models."""
    holders = defaultdict(list)
    for student, own in enumerate(models):
        for model in own:
            holders[model].append(student)
    return [[holders[model] for model in sorted(own) if len(holders[model]) <= most] for own in models]


def _nearest(student: int, shares: NDArray[np.float64], twins: list[list[int]]) -> list[int]:
    worth_a_look = shares >= MIN_SIMILARITY
    for group in twins:
        worth_a_look[group] = True
    worth_a_look[student] = False
    others = np.flatnonzero(worth_a_look)
    closest: list[int] = others[np.argsort(-shares[others], kind="stable")][:PAIRS_PER_STUDENT].tolist()
    return closest
