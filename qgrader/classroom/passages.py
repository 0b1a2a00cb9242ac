"""The passages that two submissions share, to be read side by side."""

from functools import cache

import msgspec
import numpy as np

from qgrader.classroom.profiles import Fingerprints, Profile, SourceFile
from qgrader.fingerprints.winnowing import RUN, Hashes, among

MAX_PASSAGES = 10
MAX_EXCERPT_BYTES = 5000
_MAX_GAP = 3 * RUN  # a changed or added line does not end a passage
_OPEN_PASSAGES = 4  # nor does a stray match with some other place


class Excerpt(msgspec.Struct, frozen=True):
    path: str
    first_line: int
    last_line: int
    text: str  # may stop before the last line


class Passage(msgspec.Struct, frozen=True):
    a: Excerpt
    b: Excerpt


def shared_passages(a: Profile, b: Profile, common: Hashes) -> list[Passage]:
    """The longest passages first, leaving out the hashes that are common in the class."""
    own = a.fingerprints[~among(a.fingerprints["hash"], common)]
    _, in_a, in_b = np.intersect1d(own["hash"], b.fingerprints["hash"], True, return_indices=True)
    order = in_a.argsort()
    left, right = own[in_a[order]], b.fingerprints[in_b[order]]
    lines_of = cache(SourceFile.lines)

    def excerpt(profile: Profile, ends: Fingerprints) -> Excerpt:
        file = profile.files[ends["file"][0]]
        first, last = int(ends["first"][0]), int(ends["last"][-1])
        text = b"\n".join(lines_of(file)[first - 1 : last])[:MAX_EXCERPT_BYTES]
        return Excerpt(file.name, first, last, text.decode(errors="replace"))

    longest = sorted(_chains(left, right), key=len, reverse=True)[:MAX_PASSAGES]
    return [Passage(excerpt(a, left[chain]), excerpt(b, right[chain])) for chain in longest if len(chain) > 1]


def _chains(left: Fingerprints, right: Fingerprints) -> list[list[int]]:
    """Group the matches that follow one another closely on both sides."""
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
    return chains
