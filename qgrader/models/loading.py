"""Telling a saved model by its content, and finding those in a submission."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from qgrader.errors import SubmissionError
from qgrader.models.formats import FORMATS, Format, tables
from qgrader.models.network import Network, Shape
from qgrader.models.refusals import (
    MAX_BYTES,
    MAX_WEIGHTS,
    MaybeAModel,
    NotAModel,
    Refusal,
    Unsupported,
    parsing,
    require_at_most,
)
from qgrader.results import Finding

_HEAD_BYTES = 1024
_TAIL_BYTES = 16_384
# What one submission may cost, however many checkpoints it holds.
_MAX_FILES_READ = 40
_MAX_BYTES_READ = 2 * MAX_BYTES
_MAX_WEIGHTS_HELD = 4 * MAX_WEIGHTS


class SavedModel(NamedTuple):
    name: str
    network: Network | None
    problem: Finding | None


def load_model(path: Path, shape: Shape | None = None) -> Network:
    """Read one file, whatever its name. Raises SubmissionError with `no-model` or `unsupported-model`."""
    try:
        if not path.is_file():
            raise NotAModel("it is a folder" if path.is_dir() else "there is no such file")
        if shape and shape.numbered and (table := tables.read(path, shape)):
            return table
        formats = _likely_formats(path)
        if shape and shape.numbered and not formats:
            raise NotAModel(
                f"it holds neither a network nor a table of {shape.inputs} states and {shape.actions} actions"
            )
        return _read(path, formats)
    except Refusal as refusal:
        raise SubmissionError(refusal.finding(path.name)) from refusal


def find_models(root: Path, files: list[str], shape: Shape | None = None) -> list[SavedModel]:
    """Every file that looks like a saved model in a format that we know, in the order given."""
    likely = {name: formats for name in files if (formats := _likely_formats(os.path.join(root, name)))}
    found = _find_tables(root, files, shape) if shape and shape.numbered else {}
    likely = {name: formats for name, formats in likely.items() if name not in found}
    bytes_read = weights_held = 0
    for files_read, name in enumerate(_singular_first(list(likely))):
        try:
            if (
                files_read >= _MAX_FILES_READ
                or bytes_read > _MAX_BYTES_READ
                or weights_held > _MAX_WEIGHTS_HELD
            ):
                raise Unsupported("the submission has too many saved models to read them all")
            size = (root / name).stat().st_size
            bytes_read += size if size <= MAX_BYTES else 0
            network = _read(root / name, likely[name])
            weights_held += sum(array.size for array in network.parameters())
            found[name] = SavedModel(name, network, None)
        except (NotAModel, MaybeAModel):
            continue
        except Refusal as refusal:
            found[name] = SavedModel(name, None, refusal.finding(name))
    return [found[name] for name in files if name in found]


def _find_tables(root: Path, files: list[str], shape: Shape) -> dict[str, SavedModel]:
    found: dict[str, SavedModel] = {}
    bytes_read = 0
    for name in _singular_first([name for name in files if tables.may_hold_table(root, name)]):
        bytes_read += (root / name).stat().st_size
        if len(found) == _MAX_FILES_READ or bytes_read > _MAX_BYTES_READ:
            break
        try:
            if table := tables.read(root / name, shape):
                found[name] = SavedModel(name, table, None)
        except Refusal as refusal:
            found[name] = SavedModel(name, None, refusal.finding(name))
    return {name: found[name] for name in tables.likeliest(list(found))}


def _singular_first(names: list[str]) -> list[str]:
    """Put best.pt before a series such as step_100.pt, step_200.pt, and each series latest first."""
    series = {name: re.sub(r"\d+", "", name) for name in names}
    lengths = Counter(series.values())
    latest_first = sorted(names, key=lambda name: (len(name), name), reverse=True)
    return sorted(latest_first, key=lambda name: (lengths[series[name]], name.count("/")))


def _likely_formats(path: Path | str) -> list[Format]:
    with open(path, "rb", buffering=0) as file:
        sample = file.read(_HEAD_BYTES)
        if sample.startswith(b"PK"):
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            sample += file.read()
    return [candidate for candidate in FORMATS if candidate.recognises(sample)]


def _read(path: Path, formats: list[Format]) -> Network:
    size = path.stat().st_size
    refusal: Refusal = NotAModel("its content is in no format that qgrade knows" if size else "it is empty")
    # These have no mark of their own. A checkpoint's index stands for it among a submission's models.
    if re.search(r"\.data-\d+-of-\d+\Z|\.ckpt(?:-\d+)?\.meta\Z", path.name):
        refusal = MaybeAModel("it is part of a TensorFlow checkpoint, which only your program can load")
    elif path.suffix.lower() == ".npy":
        refusal = NotAModel("an .npy file is read as a Q-table, which needs `Discrete` observations")
    for candidate in formats:
        require_at_most(size, MAX_BYTES, "bytes")
        try:
            with parsing():
                return candidate.read(path)
        except NotAModel as other:
            refusal = other
    raise refusal
