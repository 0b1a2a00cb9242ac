"""Which students' code or saved models are alike, in groups. It reports, and never deducts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from qgrader.classroom.passages import Passage, shared_passages
from qgrader.classroom.profiles import Fingerprints, Profile
from qgrader.classroom.sheets import write_table
from qgrader.fingerprints.index import MIN_OWN_TOKENS, ClassIndex, WidespreadCode
from qgrader.fingerprints.weights import alike_sketches
from qgrader.fingerprints.winnowing import Hashes, among, tokens_covered

MIN_SIMILARITY = 0.25
# What more students share than half the class, within these bounds, is widespread.
SMALLEST_RING, LARGEST_RING = 3, 50
PAIRS_PER_STUDENT = 10
PAIRS_WITH_PASSAGES = 300
WIDESPREAD_SAMPLES = 20  # pairs with passages
_SAME_MEMBERS = 0.8

_Couple = tuple[int, int]  # two students' numbers, the lower first


class Pair(msgspec.Struct, frozen=True):
    a: str
    b: str
    code_similarity: float
    same_model: bool
    passages: list[Passage] = []


class Group(msgspec.Struct, frozen=True):
    """Students joined by pairs. In a widespread group, each is paired with its most typical member."""

    members: list[str]
    pairs: list[Pair]  # most alike first
    widespread: bool = False


def find_similar(
    ids: Sequence[str], load: Callable[[str], Profile], starter: Profile | None = None
) -> list[Group]:
    """The widespread groups, then the others, most alike first. Only two profiles are in memory at once."""
    work = _ClassWork(ids, load, starter or Profile())
    crowds = work.widespread()
    samples = min(WIDESPREAD_SAMPLES, PAIRS_WITH_PASSAGES // max(len(crowds), 1) + 1)
    wide = [work.widespread_group(code, samples) for code in crowds]
    close = []
    for group in _connected(work.close_pairs()):
        same = next((n for n, other in enumerate(wide) if _is_remnant(group, other)), None)
        if same is None:
            close.append(group)
        else:
            wide[same] = _group([*group.pairs, *wide[same].pairs], widespread=True)
    return wide + sorted(close, key=lambda group: _interest(group.pairs[0]))


def table(groups: list[Group]) -> bytes:
    lines = (
        (pair.a, pair.b, f"{pair.code_similarity:g}", pair.same_model, number)
        for number, group in enumerate(groups, 1)
        for pair in group.pairs
    )
    return write_table(["a", "b", "code_similarity", "same_model", "group"], lines)


class _ClassWork:
    """The class's code and models without the starter's. Students go by their numbers."""

    def __init__(self, ids: Sequence[str], load: Callable[[str], Profile], starter: Profile) -> None:
        self._ids, self._load = ids, load
        self._handed_out = np.sort(starter.fingerprints["hash"])
        self._most = min(max(SMALLEST_RING, len(ids) // 2), LARGEST_RING)
        models: list[Profile] = []

        def code() -> Iterator[Hashes]:
            for profile in map(self._profile, range(len(ids))):
                models.append(Profile(models=profile.models, sketches=profile.sketches))
                yield profile.fingerprints["hash"]

        self._index = ClassIndex(code(), self._most)
        *self._models, handed_out = _model_keys([*models, starter])
        self._holders: dict[str, list[int]] = defaultdict(list)
        for student, keys in enumerate(self._models):
            keys -= handed_out
            for key in sorted(keys):
                self._holders[key].append(student)

    def close_pairs(self) -> list[Pair]:
        similarity: dict[_Couple, float] = defaultdict(float)
        rank: dict[_Couple, int] = {}
        for student in range(len(self._ids)):
            own = self._profile(student).fingerprints
            shares = self._index.shares(own["hash"], own["place"])
            for nearness, other in enumerate(self._nearest(student, shares)):
                couple = (min(student, other), max(student, other))
                similarity[couple] = max(similarity[couple], float(shares[other]))
                rank[couple] = min(rank.get(couple, nearness), nearness)
        # Everybody's closest match comes before anybody's second, so that a large ring crowds out no pair.
        couples = sorted(rank, key=lambda couple: (rank[couple], -similarity[couple]))
        return [
            self._pair(couple, similarity[couple], self._index.is_rare if n < PAIRS_WITH_PASSAGES else None)
            for n, couple in enumerate(couples)
        ]

    def widespread(self) -> list[WidespreadCode]:
        """What many share, be it code or a model. The same students are listed once."""
        crowds = (students for students in self._holders.values() if len(students) > self._most)
        found: list[WidespreadCode] = []
        for new in (*self._index.widespread(), *(WidespreadCode(one, np.zeros(0, "u4")) for one in crowds)):
            for number, old in enumerate(found):
                if _much_the_same(old.students, new.students):
                    students = list(dict.fromkeys(old.students + new.students))
                    found[number] = WidespreadCode(students, np.union1d(old.hashes, new.hashes))
                    break
            else:
                found.append(new)
        return found

    def widespread_group(self, code: WidespreadCode, samples: int) -> Group:
        first, *others = code.students
        typical = self._profile(first).fingerprints
        shares = {other: _share(typical, self._profile(other).fingerprints) for other in others}
        others.sort(key=lambda other: -shares[other])
        # The closest, the farthest, and between them.
        shown = {others[round(place)] for place in np.linspace(0, len(others) - 1, samples)}

        def is_shared(hashes: Hashes) -> NDArray[np.bool_]:
            return among(hashes, code.hashes)

        pairs = [
            self._pair((min(first, one), max(first, one)), shares[one], is_shared if one in shown else None)
            for one in others
        ]
        return _group(pairs, widespread=True)

    def _profile(self, student: int) -> Profile:
        profile = self._load(self._ids[student])
        if not len(self._handed_out):
            return profile
        own = profile.fingerprints[~among(profile.fingerprints["hash"], self._handed_out)]
        return replace(profile, packed=own.tobytes())

    def _nearest(self, student: int, shares: NDArray[np.float64]) -> list[int]:
        worth_a_look = shares >= MIN_SIMILARITY
        for key in self._models[student]:
            if len(self._holders[key]) <= self._most:
                worth_a_look[self._holders[key]] = True
        worth_a_look[student] = False
        others = np.flatnonzero(worth_a_look)
        return list(map(int, others[np.argsort(-shares[others], kind="stable")][:PAIRS_PER_STUDENT]))

    def _pair(
        self, couple: _Couple, similarity: float, is_shown: Callable[[Hashes], NDArray[np.bool_]] | None
    ) -> Pair:
        a, b = couple
        passages = []
        if is_shown:
            first = self._profile(a)
            telling = first.fingerprints[is_shown(first.fingerprints["hash"])]
            passages = shared_passages(first, self._profile(b), telling)
        same_model = not self._models[a].isdisjoint(self._models[b])
        return Pair(self._ids[a], self._ids[b], round(similarity, 3), same_model, passages)


def _model_keys(profiles: list[Profile]) -> list[set[str]]:
    """For each profile, keys that it shares with those that have one of its models, exactly or nearly."""
    labels = iter(alike_sketches([sketch for profile in profiles for sketch in profile.sketches]))
    return [{*profile.models, *(str(next(labels)) for _ in profile.sketches)} for profile in profiles]


def _share(one: Fingerprints, other: Fingerprints) -> float:
    """Of all their code, from the side where it is larger."""
    return max(
        tokens_covered(own["place"][among(own["hash"], np.sort(their["hash"]))])
        / max(tokens_covered(own["place"]), MIN_OWN_TOKENS)
        for own, their in ((one, other), (other, one))
    )


def _much_the_same(one: Sequence[object], other: Sequence[object]) -> bool:
    if min(len(one), len(other)) < _SAME_MEMBERS * max(len(one), len(other)):
        return False
    return len({*one} & {*other}) >= _SAME_MEMBERS * len({*one, *other})


def _is_remnant(close: Group, wide: Group) -> bool:
    """Whether it is the same ring again, seen in the parts that fewer of its members kept."""
    is_most = 2 * len(close.members) > len(wide.members) and {*close.members} <= {*wide.members}
    is_weaker = close.pairs[0].code_similarity < wide.pairs[0].code_similarity
    return (is_most and is_weaker) or _much_the_same(close.members, wide.members)


def _connected(pairs: list[Pair]) -> list[Group]:
    leaders: dict[str, str] = {}

    def leader(student: str) -> str:
        while (above := leaders.setdefault(student, student)) != student:
            leaders[student] = leaders[above]
            student = above
        return student

    for pair in pairs:
        leaders[leader(pair.b)] = leader(pair.a)
    joined = defaultdict(list)
    for pair in pairs:
        joined[leader(pair.a)].append(pair)
    return [_group(own, widespread=False) for own in joined.values()]


def _group(pairs: list[Pair], *, widespread: bool) -> Group:
    once = {(pair.a, pair.b): pair for pair in pairs}
    members = sorted({student for couple in once for student in couple})
    return Group(members, sorted(once.values(), key=_interest), widespread)


def _interest(pair: Pair) -> tuple[float, bool, str, str]:
    return -pair.code_similarity, not pair.same_model, pair.a, pair.b
