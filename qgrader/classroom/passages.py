"""The passages that two submissions share, to be read side by side."""

from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np

from qgrader.classroom.profiles import Fingerprints, Profile, SourceFile
from qgrader.fingerprints.winnowing import RUN

MAX_CHARACTERS = 200_000  # of both sides of all passages: some 2,500 lines each
MAX_LINE = 400
_MAX_GAP = 3 * RUN  # a changed or added line does not end a passage
_MAX_GAP_LINES = 6  # nor do a few lines that were left out as starter code or as repeats
_OPEN_PASSAGES = 4  # nor does a stray match with some other place


class Excerpt(msgspec.Struct, frozen=True):
    path: str
    first_line: int
    last_line: int
    text: str  # stops before the last line only where the limit was reached


class Passage(msgspec.Struct, frozen=True):
    a: Excerpt
    b: Excerpt


class _Span(NamedTuple):
    file: int
    first: int
    last: int

    def holds(self, other: "_Span") -> bool:
        return self.file == other.file and self.first <= other.first and other.last <= self.last

    def leads_to(self, other: "_Span") -> bool:
        return self.file == other.file and self.first <= other.first <= self.last + _MAX_GAP_LINES


def shared_passages(a: Profile, b: Profile, telling: Fingerprints) -> list[Passage]:
    """The longest first. `telling` holds those of a's fingerprints that count."""
    _, in_a, in_b = np.intersect1d(telling["hash"], b.fingerprints["hash"], True, return_indices=True)
    order = in_a.argsort()
    left, right = telling[in_a[order]], b.fingerprints[in_b[order]]
    spans = _joined([(_span(left[chain]), _span(right[chain])) for chain in _chains(left, right)])
    lines_of = cache(SourceFile.lines)
    room = MAX_CHARACTERS // 2

    def excerpt(profile: Profile, span: _Span) -> Excerpt:
        file = profile.files[span.file]
        lines = (line.decode(errors="replace") for line in lines_of(file)[span.first - 1 : span.last])
        text = "\n".join(line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…" for line in lines)
        return Excerpt(file.name, span.first, span.last, text[:room])

    passages: list[Passage] = []
    shown: list[tuple[_Span, _Span]] = []
    for here, there in sorted(spans, key=lambda both: both[0].first - both[0].last):
        if room > 0 and not any(one.holds(here) or other.holds(there) for one, other in shown):
            shown.append((here, there))
            passages.append(Passage(excerpt(a, here), excerpt(b, there)))
            room -= max(len(passages[-1].a.text), len(passages[-1].b.text))
    return passages


def _span(chain: Fingerprints) -> _Span:
    return _Span(int(chain["file"][0]), int(chain["first"][0]), int(chain["last"][-1]))


def _chains(left: Fingerprints, right: Fingerprints) -> list[list[int]]:
    """Group the matches that follow one another closely on both sides. One alone is chance."""
    files = list(zip(left["file"].tolist(), right["file"].tolist(), strict=True))
    here, there = left["place"].tolist(), right["place"].tolist()
    chains: list[list[int]] = []
    for match in range(len(files)):
        for back, chain in enumerate(reversed(chains[-_OPEN_PASSAGES:]), 1):
            last = chain[-1]
            is_near = here[match] - here[last] <= _MAX_GAP and 0 < there[match] - there[last] <= _MAX_GAP
            if is_near and files[match] == files[last]:
                chain.append(match)
                chains.append(chains.pop(-back))
                break
        else:
            chains.append([match])
    return [chain for chain in chains if len(chain) > 1]


def _joined(spans: list[tuple[_Span, _Span]]) -> list[tuple[_Span, _Span]]:
    joined: list[tuple[_Span, _Span]] = []
    for here, there in sorted(spans):
        for number, (one, other) in enumerate(joined):
            if one.leads_to(here) and other.leads_to(there):
                joined[number] = (
                    one._replace(last=max(one.last, here.last)),
                    other._replace(last=max(other.last, there.last)),
                )
                break
        else:
            joined.append((here, there))
    return joined
