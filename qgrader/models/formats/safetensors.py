"""safetensors: a JSON header after its length, then the arrays. Their order says nothing."""

import json

from qgrader.models.network import Network
from qgrader.models.refusals import MAX_SETTINGS_BYTES, Unsupported, require_at_most
from qgrader.models.stacking import stack_arrays
from qgrader.models.stored import BFLOAT16, Stored

_KINDS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": BFLOAT16, "I64": "<i8", "I32": "<i4", "I8": "|i1"}


def recognises(sample: bytes) -> bool:
    return sample[4:10] == b'\0\0\0\0{"'


def read(data: bytes) -> Network:
    arrays = {}
    for name, (stored, shape) in _tensors(memoryview(data)).items():
        if stored is None:
            raise Unsupported(f"{name} has a number type that qgrade does not know")
        arrays[name] = stored.values().reshape(shape)
    from_torch = all(name.rpartition(".")[2] in ("weight", "bias") for name in arrays)
    return stack_arrays(arrays, transposed=from_torch or None, ordered=False)


def _tensors(data: memoryview) -> dict[str, tuple[Stored | None, list[int]]]:
    length = int.from_bytes(data[:8], "little")
    require_at_most(min(length, len(data)), MAX_SETTINGS_BYTES, "bytes of header")
    header, body = json.loads(bytes(data[8 : 8 + length])), data[8 + length :]
    header.pop("__metadata__", None)
    tensors, done = {}, 0
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        start, end = entry["data_offsets"]
        if not done == start <= end <= len(body):
            raise ValueError("arrays must follow one another")
        kind, done = _KINDS.get(entry["dtype"]), end
        tensors[name] = (Stored(kind, body[start:end]) if kind else None, entry["shape"])
    return tensors
