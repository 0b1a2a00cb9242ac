"""Q-tables for a game with numbered states: .npy, .npz, JSON, CSV or a pickle.

A table has no mark of its own. What tells it from a log is that its size is exactly the game's.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from qgrader.filekinds import is_library, is_source
from qgrader.models.activations import Array
from qgrader.models.formats import npz
from qgrader.models.formats.table_csv import BadCell, read_csv
from qgrader.models.network import Shape, Table
from qgrader.models.refusals import MAX_UNPACKED_BYTES, Refusal, Unsupported, parsing
from qgrader.models.stacking import ROLE, TRAINING_ONLY
from qgrader.models.stored import NPY_MAGIC, npy_header, npy_values
from qgrader.models.unpickling import PICKLE, Call, unpickle
from qgrader.text import decode

# Text has room for each value with its indentation and key, and JSON for a log beside the table.
_BYTES_A_VALUE = 100
_TITLE_BYTES = 2000
_JSON_LOG_BYTES = 5_000_000
_DEEPEST = 3
_Q = re.compile(r"(?<![a-z])q(?![a-z])|q_?(?:tab|val|learn|func|mat)|best|model|agent", re.I)
# Other arrays that a learner keeps for each state and action.
_RECORD = re.compile(r"visit|count|trace|eligib|reward|return|transition|next|error|(?<![a-z])logs?\b", re.I)
_DERIVED = re.compile(r"polic|prob|(?<![a-z])pi(?![a-z])", re.I)


def may_hold_table(root: Path, name: str) -> bool:
    if is_source(name) or is_library(name) or _is_record(name.rpartition("/")[2]):
        return False
    return (root / name).stat().st_size <= MAX_UNPACKED_BYTES


def likeliest(names: list[str]) -> list[str]:
    """A policy's probabilities or a target table count only where there is no other table."""
    return [
        name
        for name in names
        if not TRAINING_ONLY.search(base := name.rpartition("/")[2])
        and (_Q.search(base) or not _DERIVED.search(base))
    ] or names


def read(path: Path, shape: Shape) -> Table | None:
    """None if the file holds no table of this game's size. Raises a Refusal for one that cannot play."""
    if path.stat().st_size > MAX_UNPACKED_BYTES:
        return None
    try:
        with parsing(), np.errstate(all="ignore"):
            found = dict(_tables(_contents(path.read_bytes(), shape), "", shape, _DEEPEST))
    except BadCell:
        raise
    except Refusal:
        return None  # Another format may know it, and say what is wrong.
    found = {name: found[name] for name in likeliest(list(found))}
    if not found:
        return None
    first, *others = found.values()
    if any(not np.array_equal(first, other) for other in others):
        raise Unsupported("it holds several tables, and their names do not say which one plays")
    if first.ndim > 2:
        raise Unsupported("its table does not show which state each of its places stands for")
    return Table(first)


def _is_record(name: str) -> bool:
    return bool(_RECORD.search(name)) and not _Q.search(name)


def _contents(data: bytes, shape: Shape) -> Any:
    """Arrays, lists and dictionaries."""
    if data.startswith(NPY_MAGIC):
        values = npy_values(data)
        return _unpickled(data[npy_header(data)[3] :]) if values is None else values
    if npz.recognises(data):
        arrays = npz.read_arrays(data)
        has_bias = any(
            array.shape == (shape.actions,) and array.dtype.kind == "f" for array in arrays.values()
        )
        return None if has_bias else arrays
    if PICKLE.match(data):
        return _unpickled(data)
    most = shape.inputs * shape.actions * _BYTES_A_VALUE + _TITLE_BYTES
    is_json = data[:64].lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith((b"[", b"{"))
    if len(data) > most + _JSON_LOG_BYTES * is_json:
        return None
    return json.loads(decode(data)) if is_json else read_csv(decode(data), shape)


def _unpickled(data: bytes) -> Any:
    return unpickle(io.BytesIO(data))


def _plain(item: Any) -> Any:
    """What a pickled dictionary, array or numpy number stands for. Any other object is None."""
    if not isinstance(item, Call):
        return item
    if item.name.startswith("collections."):
        return item.items
    if item.name.endswith("multiarray._reconstruct"):
        _, shape, dtype, fortran, raw = item.state
    elif item.name.endswith("numeric._frombuffer"):
        raw, dtype, shape, order, *_ = item.arguments
        fortran = order == "F"
    elif item.name.endswith("multiarray.scalar"):
        (dtype, raw), shape, fortran = item.arguments, [], False
    else:
        return None
    if isinstance(raw, list):  # np.save wraps a dictionary in an array of one object
        return raw if shape else _plain(raw[0])
    if isinstance(raw, Call):  # Before protocol 3, bytes are spelled as encode(text, "latin1").
        raw = raw.arguments[0].encode("latin-1")
    if dtype.arguments[0][0] not in "fiu":
        return None
    return np.frombuffer(raw, dtype.state[1] + dtype.arguments[0]).reshape(
        shape, order="F" if fortran else "C"
    )


def _tables(item: Any, name: str, shape: Shape, depth: int) -> Iterator[tuple[str, Array]]:
    item = _plain(item)
    with suppress(ValueError, TypeError, IndexError):  # It is ragged, or holds something else.
        table = _by_state(item, shape) if isinstance(item, dict) else _oriented(item, shape)
        if _Q.search(name) or not _is_tally(table):
            yield name, table
        return
    # With biases or a second matrix beside it, a matrix of the right size is a network's layer.
    if isinstance(item, dict) and depth and len(item) < 100 and sum(map(bool, map(ROLE.search, item))) < 2:
        for key, inner in item.items():
            if not _is_record(key):
                yield from _tables(inner, key, shape, depth - (1 if len(item) < 20 else depth))


def _is_tally(table: Array) -> bool:
    """Whole numbers from 0 up count visits, and a first column that rises evenly counts episodes."""
    steps = np.diff(table.reshape(-1, table.shape[-1])[:, 0])
    counts = table.min() >= 0 and table.max() > 1 and (table == np.rint(table)).all()
    return bool(counts or (steps[0] >= 1 and (steps == steps[0]).all()))


def _oriented(item: Any, shape: Shape) -> Array:
    size = (shape.inputs, shape.actions)
    if isinstance(item, list) and len(item) in size:
        item = np.array([_row(row, max(size)) for row in item])
    if isinstance(item, np.ndarray) and item.size == shape.inputs * shape.actions:
        if item.ndim > 1 and item.shape[-1] == shape.actions:
            return item.astype(float)
        if item.shape == size[::-1]:
            return item.T.astype(float)
    raise ValueError("not of the game's size")


def _row(item: Any, most: int) -> list[float]:
    item = _plain(item)
    if isinstance(item, str) or len(item) > most:
        raise ValueError("not a row")
    values = [item.get(str(action), ()) for action in range(len(item))] if isinstance(item, dict) else item
    return [float(_plain(value)) for value in values]


def _by_state(item: dict[str, Any], shape: Shape) -> Array:
    """Keys are states, or pairs such as "(3, 1)". What training never reached is worth 0."""
    table = np.zeros((shape.inputs, shape.actions))
    for key, value in item.items():
        if not (place := re.fullmatch(r"[(\[]?(\d+)(?:[,_|: ]+(\d+))?[)\]]?", key)):
            raise ValueError("not a state")
        if place[2]:
            table[int(place[1]), int(place[2])] = float(_plain(value))
        else:
            table[int(place[1])] = np.reshape(_row(value, shape.actions), shape.actions)
    if len(item) < min(4, shape.inputs):
        raise ValueError("too few states")
    return table
