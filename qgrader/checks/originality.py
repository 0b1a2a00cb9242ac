"""Is this the reference solution, which anybody with qgrade can export, handed in as one's own?"""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from qgrader.archives import Submission
from qgrader.errors import GraderError
from qgrader.fingerprints.sources import Source, read_sources
from qgrader.fingerprints.tokens import tokenize
from qgrader.fingerprints.winnowing import Hashes, among, hash_runs, long_matches, tokens_covered
from qgrader.models import SavedModel, load_model
from qgrader.results import Finding

# Independent solutions share idioms with the reference, but no page of long passages.
MIN_COPIED_TOKENS = 300
_HINT = (
    "The score stands, and staff will take a look. The reference is there to be read: hand in code that you "
    "wrote and a model that you trained, and credit whatever your course lets you borrow."
)


def reference_findings(submission: Submission, models: list[SavedModel]) -> list[Finding]:
    return [*_code_findings(submission), *_model_findings(models)]


def _code_findings(submission: Submission) -> Iterator[Finding]:
    sources = read_sources(submission.root, submission.files, ["python"])
    copies = sorted(filter(None, map(_copied_part, sources)), reverse=True)
    if sum(size for size, _, _ in copies) >= MIN_COPIED_TOKENS:
        _, name, line = copies[0]
        message = "This code matches qgrade's reference solution, apart from names, comments and layout."
        yield Finding("matches-reference", "review", message, _HINT, name, line)


def _copied_part(source: Source) -> tuple[int, str, int] | None:
    """How many tokens of a file are the reference's and not a kit's, and where they start."""
    tokens = tokenize(source.data, source.language)
    hashes = hash_runs(tokens)
    matches = among(hashes, _reference_hashes())
    if not len(long_matches(matches)):
        return None
    from qgrader.fingerprints.starter_code import is_own

    places = long_matches(matches & is_own(hashes, source.language))
    return (tokens_covered(places), source.name, int(tokens.lines[places[0]])) if len(places) else None


def _model_findings(models: list[SavedModel]) -> Iterator[Finding]:
    for model in models:
        if model.network and model.network.fingerprint() in _reference_models():
            message = "This model has the weights of one that comes with qgrade's reference solution."
            yield Finding("matches-reference", "review", message, _HINT, model.name)
            return


def _reference_folder() -> Path:
    """The installed package, read as data: what is compared is always what students can get."""
    spec = find_spec("qlearner")
    if not spec or not spec.origin:
        raise GraderError("qgrade's reference solution is not installed.", "Install qgrade again.")
    return Path(spec.origin).parent


@cache
def _reference_hashes() -> Hashes:
    code = b"\n".join(path.read_bytes() for path in sorted(_reference_folder().rglob("*.py")))
    return np.sort(hash_runs(tokenize(code, "python")))


@cache
def _reference_models() -> set[str]:
    return {load_model(path).fingerprint() for path in _reference_folder().rglob("*.json")}
