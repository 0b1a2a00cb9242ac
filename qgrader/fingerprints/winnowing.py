"""Hashes of runs of tokens, and the sample of them that stands for a file."""

import numpy as np
from numpy.typing import NDArray

from qgrader.fingerprints.tokens import Tokens

RUN = 12
WINDOW = 4  # so two files that share RUN + WINDOW - 1 tokens in a row share a fingerprint
LONG_PASSAGE = 30
_MIXER = 0x1E3779B97F4A7C15

Hashes = NDArray[np.uint32]
Places = NDArray[np.int64]


def hash_runs(tokens: Tokens) -> Hashes:
    """One hash for each run of RUN tokens.

    An identifier counts by where it last stood within the run. So `a = a + b` equals `x = x + y`,
    but not `x = y + z`.
    """
    count = max(len(tokens.kinds) - RUN + 1, 0)
    hashes = np.zeros(count, np.int64)
    for offset in range(RUN):
        echoes = tokens.echoes[offset : offset + count]
        hashes += tokens.kinds[offset : offset + count] + (echoes * (echoes <= offset) << 32)
        hashes *= _MIXER
        hashes ^= hashes >> 29
    return hashes.astype(np.uint32)


def winnow(hashes: Hashes) -> Places:
    """Where the smallest hash of each window is: any two copies of a passage pick the same ones."""
    if not len(hashes):
        return np.zeros(0, np.int64)
    windows = np.lib.stride_tricks.sliding_window_view(hashes, min(WINDOW, len(hashes)))
    picked = np.zeros(len(hashes), bool)
    picked[windows.argmin(axis=1) + np.arange(len(windows))] = True
    return np.flatnonzero(picked)


def among(hashes: Hashes, ordered: Hashes) -> NDArray[np.bool_]:
    """Which hashes occur in a sorted array. np.isin would sort that array again at each call."""
    return ordered.searchsorted(hashes, "right") > ordered.searchsorted(hashes, "left")


def tokens_covered(places: Places) -> int:
    """How many tokens lie in the runs that start at these ascending places."""
    return int(np.minimum(np.diff(places), RUN).sum()) + RUN if len(places) else 0


def long_matches(matches: NDArray[np.bool_]) -> Places:
    """The places of matching runs that make up passages of at least LONG_PASSAGE tokens."""
    places = np.flatnonzero(matches)
    passage = np.cumsum(~matches)[places]
    return places[np.bincount(passage)[passage] > LONG_PASSAGE - RUN]
