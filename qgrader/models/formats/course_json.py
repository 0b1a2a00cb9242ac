"""The course's model.json: a list of layers, each with its type."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from qgrader.models.activations import FUNCTIONS, Array, activation
from qgrader.models.network import Dense, Layer, Network, Stack
from qgrader.models.refusals import (
    MAX_LAYERS,
    MAX_UNPACKED_BYTES,
    MAX_WEIGHTS,
    Damaged,
    Diverged,
    NotAModel,
    Unsupported,
    require_at_most,
)

_START = re.compile(rb'[\xef\xbb\xbf\xfe\xff\s]*\[\s*\{[^\[]*"(?:type|units|weights|bias)"', re.IGNORECASE)
_KEYS = {"type", "units", "weights", "bias", "inputs"}


def recognises(sample: bytes) -> bool:
    return bool(_START.match(sample.replace(b"\0", b"")))  # UTF-16 and UTF-32 pad with zeros


def read(path: Path) -> Network:
    require_at_most(path.stat().st_size, MAX_UNPACKED_BYTES, "bytes of JSON")
    data = path.read_bytes()
    if not re.search(rb'"type"\s*:\s*"\s*linear', data.replace(b"\0", b""), re.IGNORECASE):
        raise NotAModel('it is JSON, but lists no layer with "type": "linear"')
    # Bounds the parser's memory. The slack is for biases and brackets, which Stack does not count.
    require_at_most(sum(map(data.count, (b",", b"[", b"{"))) * 9 // 10, MAX_WEIGHTS, "weights")
    try:
        entries = json.loads(data)
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 12]
        if re.match(r"-?(nan|inf)", found, re.IGNORECASE):
            raise Diverged(f"a weight on line {error.lineno} is infinite or NaN") from None
        where = f"at line {error.lineno}, column {error.colno}"
        raise Damaged(
            f"it is not valid JSON {where}, before {found!r}" if found else f"it ends early, {where}"
        ) from None
    require_at_most(len(entries), MAX_LAYERS, "layers")
    return Stack([_layer(entry, number) for number, entry in enumerate(entries, 1)])


def _layer(written: dict[str, Any], number: int) -> Layer:
    entry = {key.strip().lower(): value for key, value in written.items()}
    if unknown := [key for key in entry if key not in _KEYS and not _is_label(key, entry[key])]:
        raise Unsupported(f'layer {number} has the key "{unknown[0]}", which model.json does not define')
    kind = str(entry.get("type", "a layer with no type")).strip().lower()
    if kind != "linear":
        return activation(kind)
    weights = _numbers(
        entry.get("weights"), 2, f'layer {number} needs "weights": rows of numbers, all equally long'
    )
    bias = None
    if "bias" in entry:
        bias = _numbers(entry["bias"], 1, f'layer {number} needs "bias" to be a list of numbers')
    if {float(entry.get("units", len(weights))), len(weights if bias is None else bias)} != {len(weights)}:
        raise Unsupported(
            f"layer {number} does not have one row of weights and one bias for each of its units"
        )
    return Dense(weights.T, bias)


def _is_label(key: str, value: Any) -> bool:
    """A name or a note does no harm, but "activation" or "scale" would change what the layer computes."""
    return isinstance(value, str) and "act" not in key and (key == "name" or value.lower() not in FUNCTIONS)


def _numbers(value: Any, dimensions: int, complaint: str) -> Array:
    try:
        numbers = np.array(value, dtype=float)
    except (TypeError, ValueError):
        raise Damaged(complaint) from None
    if numbers.ndim != dimensions:
        raise Damaged(complaint)
    return numbers
