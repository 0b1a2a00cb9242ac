"""Is this the reference solution, which anybody with qgrade can export, handed in as one's own?"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from qgrader import __version__
from qgrader.archives import Submission
from qgrader.errors import GraderError
from qgrader.fingerprints.sources import Source, read_sources
from qgrader.fingerprints.starter_code import is_own
from qgrader.fingerprints.tokens import tokenize
from qgrader.fingerprints.weights import has_reference_mark
from qgrader.fingerprints.winnowing import Hashes, among, hash_runs, long_matches
from qgrader.models import Network, SavedModel
from qgrader.results import Finding

# Independent solutions share idioms with the reference, but not twenty lines in long passages.
MIN_COPIED_RUNS = 150
_PROBE_BYTES = 2000  # hashed afresh, so that kept hashes of another method are not used
_UNMARKED = ("3097f07d3a58066f", "a19f5de0746549a6")  # the cart models that 0.1.0 exports


def reference_findings(submission: Submission, models: list[SavedModel]) -> list[Finding]:
    return [*_code_findings(submission), *_model_findings(models)]


class _Copy(NamedTuple):
    # Each hash once, or a long list of settings would match the reference's few many times over.
    runs: set[int]
    path: str
    line: int


def _code_findings(submission: Submission) -> Iterator[Finding]:
    sources = read_sources(submission.root, submission.files, ["python"])
    copies = list(filter(None, map(_copied_part, sources)))
    if len({run for copy in copies for run in copy.runs}) >= MIN_COPIED_RUNS:
        largest = max(copies, key=lambda copy: len(copy.runs))
        message = "This code matches qgrade's reference solution, apart from names, comments and layout."
        hint = "The score stands. Hand in code that you wrote, and credit what your course lets you borrow."
        line = None if largest.path.endswith(".ipynb") else largest.line
        yield Finding("matches-reference", "review", message, hint, largest.path, line)


def _copied_part(source: Source) -> _Copy | None:
    """The long passages of a file that are the reference's and not a kit's."""
    tokens = tokenize(source.data, source.language)
    hashes = hash_runs(tokens)
    matches = among(hashes, _reference_hashes())
    if not len(long_matches(matches)):
        return None  # the usual case, in which the kits need not be read
    places = long_matches(matches & is_own(hashes, source.language))
    if not len(places):
        return None
    return _Copy(set(hashes[places].tolist()), source.name, int(tokens.lines[places[0]]))


def _model_findings(models: list[SavedModel]) -> Iterator[Finding]:
    for model in models:
        if model.network and _is_the_references(model.network):
            message = "This model's weights are ones that qgrade's reference solution saved."
            hint = "The score stands. Hand in a model that your own program trained."
            yield Finding("matches-reference", "review", message, hint, model.name)
            return


def _is_the_references(network: Network) -> bool:
    parameters = network.parameters()
    is_small = sum(array.size for array in parameters) < 1000
    return any(map(has_reference_mark, parameters)) or (is_small and network.fingerprint()[:16] in _UNMARKED)


def _reference_folder() -> Path:
    """The installed package, read as data: what is compared is always what students can get."""
    spec = find_spec("qlearner")
    if not spec or not spec.origin:
        raise GraderError("qgrade's reference solution is not installed.", "Install qgrade again.")
    return Path(spec.origin).parent


@cache
def _reference_hashes() -> Hashes:
    """Kept beside the reference's bytecode where that may be written, since every check needs them."""
    folder = _reference_folder()
    code = b"\n".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    method = hash_runs(tokenize(code[:_PROBE_BYTES], "python")).tobytes() + __version__.encode()
    kept = folder / "__pycache__" / f"runs-{crc32(code + method):08x}"
    with suppress(OSError, ValueError):
        if len(hashes := np.frombuffer(kept.read_bytes(), np.uint32)):
            return hashes
    hashes = np.sort(hash_runs(tokenize(code, "python")))
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_bytes(hashes.tobytes())
        partial.replace(kept)
    return hashes
