"""The code that the starter kits hand to everybody, which is evidence of nothing."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from qgrader.filekinds import language_of
from qgrader.fingerprints.tokens import tokenize
from qgrader.fingerprints.winnowing import RUN, Hashes, among, hash_runs
from qgrader.starters import starter_sources


def is_own(hashes: Hashes, language: str) -> NDArray[np.bool_]:
    """Which of a file's runs are mostly the student's: a kit's line with one word changed is not."""
    if not len(hashes):
        return np.zeros(0, bool)
    span = np.ones(RUN)
    kit_tokens = np.convolve(among(hashes, _kit_hashes(language)), span) > 0
    return np.convolve(kit_tokens, span, "valid") <= RUN / 2


@cache
def _kit_hashes(language: str) -> Hashes:
    sources = {data for name, data in starter_sources() if language_of(name) == language}
    return np.sort(np.concatenate([hash_runs(tokenize(data, language)) for data in sources]))
