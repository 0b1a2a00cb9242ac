"""What is kept of one submission to compare it with the rest of the class."""

import hashlib
import zlib
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from qgrader.archives import Submission
from qgrader.fingerprints.sources import MAX_FILES, language_of, read_sources
from qgrader.fingerprints.starter_code import is_own
from qgrader.fingerprints.tokens import tokenize
from qgrader.fingerprints.winnowing import RUN, hash_runs, winnow
from qgrader.models import find_models
from qgrader.starters import LANGUAGES
from qgrader.text import printable

MAX_FINGERPRINTS = 5000  # about 2,000 lines of a student's own code
MAX_MODELS = 20

# `place` counts tokens through all files; `first` and `last` are the lines of the hashed run.
_FINGERPRINT = np.dtype(
    [("hash", "<u4"), ("place", "<i4"), ("file", "u1"), ("first", "<i4"), ("last", "<i4")]
)
Fingerprints = NDArray[np.void]


class SourceFile(msgspec.Struct, frozen=True):
    name: str
    compressed: bytes

    def lines(self) -> list[bytes]:
        return zlib.decompress(self.compressed).splitlines()


class Profile(msgspec.Struct, frozen=True):
    packed: bytes = b""
    files: list[SourceFile] = []
    models: list[str] = []

    @property
    def fingerprints(self) -> Fingerprints:
        """In the order of their places, each hash once."""
        return np.frombuffer(self.packed, _FINGERPRINT)


def make_profile(submission: Submission) -> Profile:
    files: list[SourceFile] = []
    found: Fingerprints = np.zeros(0, _FINGERPRINT)
    offset = 0
    for source in read_sources(submission.root, submission.files, LANGUAGES):
        tokens = tokenize(source.data, source.language)
        hashes = hash_runs(tokens)
        places = winnow(hashes)
        places = places[is_own(hashes, source.language)[places]]
        if not len(places):
            continue
        own = np.zeros(len(places), _FINGERPRINT)
        own["hash"], own["place"], own["file"] = hashes[places], places + offset, len(files)
        own["first"], own["last"] = tokens.lines[places], tokens.lines[places + RUN - 1]
        found = np.concatenate([found, own])
        found = found[np.sort(np.unique(found["hash"], return_index=True)[1])][:MAX_FINGERPRINTS]
        files.append(SourceFile(printable(source.name), zlib.compress(source.data, 1)))
        offset += len(tokens.kinds)
        if len(found) == MAX_FINGERPRINTS:
            break
    return Profile(found.tobytes(), files, sorted(set(_model_fingerprints(submission))))


def _model_fingerprints(submission: Submission) -> Iterator[str]:
    models = find_models(submission.root, submission.files)[:MAX_MODELS]
    yield from (model.network.fingerprint() for model in models if model.network)
    unreadable = [model.name for model in models if not model.network]
    if not models:
        from qgrader.models.scramble import find_number_files

        data_files = [name for name in submission.files if not language_of(name)]
        data_files.sort(key=lambda name: name.count("/"))
        unreadable = find_number_files(submission.root, data_files[:MAX_FILES])[:1]
    for name in unreadable:
        with open(submission.root / name, "rb") as file:
            yield hashlib.file_digest(file, "sha256").hexdigest()
