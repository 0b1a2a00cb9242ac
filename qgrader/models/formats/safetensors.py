"""safetensors: named arrays, whose order says nothing."""

from pathlib import Path

from qgrader.models.network import Network
from qgrader.models.refusals import MAX_SETTINGS_BYTES, Unsupported, require_at_most
from qgrader.models.stacking import stack_arrays
from qgrader.models.stored import BFLOAT16, Stored

# The library's own table for numpy lacks bfloat16.
_KINDS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": BFLOAT16, "I64": "<i8", "I32": "<i4", "I8": "|i1"}


def recognises(sample: bytes) -> bool:
    return sample[4:10] == b'\0\0\0\0{"'


def read(path: Path) -> Network:
    from safetensors import deserialize  # a native library that few submissions need

    data = path.read_bytes()
    require_at_most(min(int.from_bytes(data[:8], "little"), len(data)), MAX_SETTINGS_BYTES, "bytes of header")
    arrays = {}
    for name, tensor in sorted(deserialize(data)):
        if tensor["dtype"] not in _KINDS:
            raise Unsupported(f"{name} has a number type that qgrade does not know")
        stored = Stored(_KINDS[tensor["dtype"]], memoryview(tensor["data"]))
        arrays[name] = stored.values().reshape(tensor["shape"])
    from_torch = all(name.rpartition(".")[2] in ("weight", "bias") for name in arrays)
    return stack_arrays(arrays, transposed=from_torch or None, ordered=False)
