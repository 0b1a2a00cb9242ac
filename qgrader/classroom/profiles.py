"""What is kept of one submission to compare it with the rest of the class."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from qgrader.archives import Submission, unpack
from qgrader.assignment import ArchiveRules
from qgrader.errors import SubmissionError, UsageError
from qgrader.filekinds import is_source
from qgrader.fingerprints.sources import MAX_FILES, read_sources
from qgrader.fingerprints.starter_code import is_own
from qgrader.fingerprints.tokens import tokenize
from qgrader.fingerprints.weights import sketch, sketch_of_text
from qgrader.fingerprints.winnowing import RUN, hash_runs, winnow
from qgrader.models import find_models
from qgrader.models.scramble import find_number_files
from qgrader.sandbox import scratch_folder
from qgrader.text import printable

MAX_FINGERPRINTS = 5000  # about 2,000 lines of a student's own code
MAX_MODELS = 20
_SKETCHED_BYTES = 100_000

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
    models: list[str] = []  # equal for the very same weights
    sketches: list[bytes] = []  # close for nearly the same

    @property
    def fingerprints(self) -> Fingerprints:
        """In the order of their places, each hash once."""
        return np.frombuffer(self.packed, _FINGERPRINT)


def make_profile(submission: Submission) -> Profile:
    files: list[SourceFile] = []
    found: Fingerprints = np.zeros(0, _FINGERPRINT)
    offset = 0
    for source in read_sources(submission.root, submission.files):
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
    models = set(_model_marks(submission))
    sketches = sorted({near for _, near in models if near})
    return Profile(found.tobytes(), files, sorted({exact for exact, _ in models}), sketches)


def starter_profile(paths: Sequence[Path]) -> Profile:
    """What the course handed out: files, folders or archives. It has all their runs, not a sample."""
    hashes, models, sketches = [np.zeros(0, np.uint32)], [], []
    for path in paths:
        with scratch_folder() as scratch:
            try:
                starter = unpack(path, scratch / "starter", ArchiveRules(), bare_model=True)
            except SubmissionError as error:
                hint = "Give --starter a file, a folder or an archive that the course handed out."
                raise UsageError(f"Cannot read the starter code in {path}: {error}", hint) from None
            sources = list(read_sources(starter.root, starter.files))
            marks = list(_model_marks(starter))
        if not sources and not marks:
            hint = "Give --starter the Python, Java or C++ code, or the models, that the course handed out."
            raise UsageError(f"{path} holds no code or model that qgrade compares.", hint)
        hashes += [hash_runs(tokenize(source.data, source.language)) for source in sources]
        models += [exact for exact, _ in marks]
        sketches += [near for _, near in marks if near]
    distinct = np.unique(np.concatenate(hashes))
    found = np.zeros(len(distinct), _FINGERPRINT)
    found["hash"] = distinct
    return Profile(found.tobytes(), [], models, sketches)


def _model_marks(submission: Submission) -> Iterator[tuple[str, bytes]]:
    """Each model's fingerprint and sketch. With no model, the likeliest file of weights stands in."""
    models = find_models(submission.root, submission.files)[:MAX_MODELS]
    networks = [model.network for model in models if model.network]
    yield from ((network.fingerprint(), sketch(network.parameters())) for network in networks)
    unreadable = [model.name for model in models if not model.network]
    if not models:
        data_files = [name for name in submission.files if not (is_source(name) or name.endswith(".ipynb"))]
        data_files.sort(key=lambda name: name.count("/"))
        unreadable = find_number_files(submission.root, data_files[:MAX_FILES])[:1]
    for name in unreadable:
        with open(submission.root / name, "rb") as file:
            near = sketch_of_text(file.read(_SKETCHED_BYTES))
            file.seek(0)
            yield hashlib.file_digest(file, "sha256").hexdigest(), near
