"""torch.save, zipped or legacy: a state dict, a checkpoint that holds one, or a pickled Sequential."""

import io
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from qgrader.models.activations import Array, activation, leaky_relu
from qgrader.models.network import Dense, Layer, Network, Stack
from qgrader.models.refusals import (
    MAX_ARRAYS,
    MAX_LAYERS,
    MAX_WEIGHTS,
    MaybeAModel,
    NotAModel,
    Unsupported,
    require_at_most,
)
from qgrader.models.stacking import INPUT_SCALING, TRAINING_ONLY, stack_arrays
from qgrader.models.stored import BFLOAT16, Stored, ZipMembers
from qgrader.models.unpickling import MAX_OPCODES, Call, TooLong, unpickle

_LEGACY_MAGIC = b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"
_KINDS = {
    "Double": "<f8", "Float": "<f4", "Half": "<f2", "BFloat16": BFLOAT16,
    "Long": "<i8", "Int": "<i4", "Short": "<i2", "Char": "|i1", "Byte": "|u1", "Bool": "|b1",
}  # fmt: skip
_USUAL_SETTINGS = {"alpha": 1, "beta": 1, "approximate": "none"}
_OPCODES_PAST_WEIGHTS = 20_000
Storages = Callable[[str, str], Stored]


def recognises(sample: bytes) -> bool:
    return b"/data.pkl" in sample if sample.startswith(b"PK") else _LEGACY_MAGIC in sample[:32]


def read(path: Path) -> Network:
    saved, storages = _load(path.read_bytes())
    # A loss is a module too, but one with no layers.
    modules = {place: item for place, item in _walk(saved, modules=False) if _has_layers(item)}
    found: dict[str, Any] = dict(_state_dicts(saved))
    if not (found or modules):
        raise MaybeAModel("it holds no state dict")
    if not found and isinstance(saved, Call) and not (_has_layers(saved) or saved.items):
        raise _own_class(saved)
    for key, part in _items(saved).items():
        if INPUT_SCALING.match(key) and isinstance(part, dict | list | Call):
            raise Unsupported(f"it also holds {key}, so its inputs are not raw observations")
    # A state dict that only training uses must not play in place of the network beside it.
    if modules and all(map(TRAINING_ONLY.search, found)):
        found = modules
    playing = [found[place] for place in found if not TRAINING_ONLY.search(place)] or list(found.values())
    require_at_most(len(playing), 4, "networks")
    first, *others = (
        Stack(_module_layers(part, storages))
        if isinstance(part, Call)
        else stack_arrays(_arrays(part, storages), transposed=True, ordered=True)
        for part in playing
    )
    if not all(other.is_copy_of(first) for other in others):
        raise Unsupported("it holds several networks, and their names do not say which one plays")
    return first


def read_state_dict(data: bytes) -> dict[str, Array]:
    saved, storages = _load(data)
    return _arrays(_items(saved), storages)


def named_activation(class_name: str) -> Layer:
    """What a class of torch.nn computes with its default settings."""
    name = class_name.rpartition(".")[2].lower() if class_name.startswith("torch.nn.") else class_name
    return leaky_relu(0.01) if name == "leakyrelu" else activation("linear" if name == "identity" else name)


def _load(data: bytes) -> tuple[Any, Storages]:
    if not data.startswith(b"PK"):
        saved, storages = _load_legacy(memoryview(data))
        return saved, lambda key, kind: storages[key]
    archive = ZipMembers(data)
    folder = next(iter(archive.names)).partition("/")[0]
    if f"{folder}/byteorder" in archive.names and archive.read(f"{folder}/byteorder") != b"little":
        raise Unsupported("it was saved on a big-endian machine")
    if f"{folder}/constants.pkl" in archive.names:
        raise Unsupported("it is TorchScript, which is code")

    def storage(key: str, kind: str) -> Stored:
        try:
            return Stored(kind, memoryview(archive.read(f"{folder}/data/{key}")))
        except NotAModel:
            raise KeyError(key) from None

    if f"{folder}/data.pkl" not in archive.names:
        raise Unsupported("it is an exported program, which is code")
    return _unpickle_checkpoint(archive.read(f"{folder}/data.pkl")), cache(storage)


def _unpickle_checkpoint(data: bytes) -> Any:
    """A replay buffer can run to millions of opcodes. One that follows every network need not be read."""
    last = data.rfind(b".weight")
    # An opcode takes a byte or more, so these reach well past the last tensor.
    most = min(last + _OPCODES_PAST_WEIGHTS, MAX_OPCODES) if last >= 0 else MAX_OPCODES
    stream = io.BytesIO(data)
    try:
        return unpickle(stream, most)
    except TooLong as cut:
        if b"weight" not in data:
            raise MaybeAModel("it holds no state dict") from None
        if not 0 <= last < stream.tell() - _OPCODES_PAST_WEIGHTS // 2:
            raise
        return [{key if isinstance(key, str) else "": value} for key, value in pairwise(cut.read)]


def _load_legacy(data: memoryview) -> tuple[Any, dict[str, Stored]]:
    stream = io.BytesIO(data)
    _magic, _version, _system, saved, keys = (unpickle(stream) for _ in range(5))
    kinds, storages, position = _storage_kinds(saved), {}, stream.tell()
    for key in keys:
        count, start = int.from_bytes(data[position : position + 8], "little"), position + 8
        position = start + count * np.dtype(Stored(kinds[key], data).dtype).itemsize
        if position > len(data):
            raise EOFError
        storages[key] = Stored(kinds[key], data[start:position])
    return saved, storages


def _storage_id(storage: Call) -> tuple[str, str]:
    _, class_name, key, *_ = storage.arguments
    kind = _KINDS.get(class_name.removeprefix("torch.").removesuffix("Storage"))
    if kind is None or not isinstance(key, str):
        raise Unsupported("it holds a number type that qgrade does not know")
    return key, kind


def _storage_kinds(saved: Any) -> dict[str, str]:
    return dict(_storage_id(item) for _, item in _walk(saved, modules=True) if _is(item, "persistent"))


def _walk(saved: Any, *, modules: bool) -> Iterator[tuple[str, Any]]:
    """Every container once, with the keys that lead to it. `modules`: look inside those too."""
    seen, waiting = set(), [("", saved)]
    while waiting:
        path, item = waiting.pop()
        if isinstance(item, dict | list | Call) and id(item) not in seen:
            seen.add(id(item))
            yield path, item
            if _is_module(item) and not modules:
                continue
            inner = (
                [item.arguments, item.state]
                if isinstance(item, Call)
                else item
                if isinstance(item, list)
                else []
            )
            waiting += [(f"{path[:200]}/{at}", child) for at, child in enumerate(inner)]
            waiting += [(f"{path[:200]}/{key[:50]}", child) for key, child in _items(item).items()]


def _items(item: Any) -> dict[str, Any]:
    return item.items if isinstance(item, Call) else item if isinstance(item, dict) else {}


def _is(item: Any, name: str) -> bool:
    return isinstance(item, Call) and item.name.startswith(name)


def _is_module(item: Any) -> bool:
    return isinstance(item, Call) and isinstance(item.state, dict) and "_modules" in item.state


def _has_layers(item: Any) -> bool:
    return _is_module(item) and any(_items(item.state.get(part)) for part in ("_modules", "_parameters"))


def _own_class(item: Call) -> Unsupported:
    name = item.name.rpartition(".")[2] or "object"
    return Unsupported(f"it is a pickled {name}, whose wiring is in your code and not in the file")


def _state_dicts(saved: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for path, item in _walk(saved, modules=False):
        tensors = {key: value for key, value in _items(item).items() if _is(value, "torch._utils._rebuild")}
        if any("weight" in key for key in tensors):
            yield path, tensors


def _arrays(tensors: Mapping[str, Any], storages: Storages) -> dict[str, Array]:
    require_at_most(len(tensors), MAX_ARRAYS, "arrays")
    arrays, size = {}, 0
    for name, tensor in tensors.items():
        arrays[name] = _array(tensor, storages)
        size += arrays[name].size
        require_at_most(size, 3 * MAX_WEIGHTS, "numbers")  # with a target network and biases
    return arrays


def _array(tensor: Call, storages: Storages) -> Array:
    if _is(tensor, "torch._utils._rebuild_parameter"):
        tensor = tensor.arguments[0]
    if tensor.name not in ("torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2"):
        raise Unsupported("it holds sparse or quantised tensors")
    storage, offset, shape, strides, *_ = tensor.arguments
    if (
        not all(type(number) is int and 0 <= number < 2**40 for number in (offset, *shape, *strides))
        or len(shape) > 8
    ):
        raise ValueError("not a tensor's geometry")
    require_at_most(math.prod(shape), MAX_WEIGHTS, "weights")
    stored = storages(*_storage_id(storage))
    width = np.dtype(stored.dtype).itemsize
    # The constructor checks the view against the size of the storage.
    view: Array = np.ndarray(
        shape, stored.dtype, stored.raw, offset * width, [step * width for step in strides]
    )
    return Stored(stored.kind, memoryview(view.tobytes())).values().reshape(shape)


def _module_layers(root: Call, storages: Storages) -> list[Layer]:
    """Only torch's own classes have a forward pass that we know."""
    layers: list[Layer] = []
    waiting, steps, size = [root], 0, 0
    while waiting:
        module, steps = waiting.pop(), steps + 1
        require_at_most(steps + len(waiting), MAX_LAYERS, "layers")
        name, state = module.name.rpartition(".")[2], module.state
        if not module.name.startswith("torch.nn.") or any(
            map(_items, map(state.get, ("_forward_hooks", "_forward_pre_hooks")))
        ):
            raise _own_class(module)
        if name == "Sequential":
            waiting += reversed(_items(state["_modules"]).values())
        elif _items(state["_modules"]):
            raise _own_class(module)
        elif name == "Linear":
            arrays = _arrays(
                {key: value for key, value in _items(state["_parameters"]).items() if value}, storages
            )
            size += arrays["weight"].size
            require_at_most(size, MAX_WEIGHTS, "weights")
            layers.append(Dense(arrays["weight"].T, arrays.get("bias")))
        elif name == "LeakyReLU":
            layers.append(leaky_relu(float(state["negative_slope"])))
        elif (
            any(state.get(key, usual) != usual for key, usual in _USUAL_SETTINGS.items())
            or state.get("dim") == 0
        ):
            raise Unsupported(f"its {name} has unusual settings")
        elif name not in ("Dropout", "Flatten"):
            layers.append(named_activation(module.name))
    return layers
