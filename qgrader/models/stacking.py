"""From named arrays to a plain stack, for the formats that record weights and no wiring."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from qgrader.models.activations import Array
from qgrader.models.network import Dense, Layer, Network, Stack
from qgrader.models.refusals import (
    MAX_LAYERS,
    MAX_WEIGHTS,
    MaybeAModel,
    NotAModel,
    Unsupported,
    require_at_most,
)

# The parts of a checkpoint that only training uses.
TRAINING_ONLY = re.compile(r"target|tgt|optim", re.I)
# What a checkpoint calls the numbers by which its program scales observations.
INPUT_SCALING = re.compile(
    r"(?i)(?:obs[a-z]*|states?|inputs?)_?(?:means?|std|var|rms|scal|norm)|normali[sz]er\Z"
)
ROLE = re.compile(r"weights?|kernels?|bias(?:es)?|(?<![a-z])[wb](?![a-z])", re.I)
_LAYER = re.compile(r"arr_\d|fc|layer|dense|linear|param|theta", re.I)
# PyTorch stores an embedding the other way round, and an activation may or may not follow it.
_EMBEDDING = re.compile(r"(?<![a-z])emb", re.I)
NOT_A_STACK = "its layers do not form one plain stack in a certain order, as with dueling heads"


class _Named(NamedTuple):
    name: str
    dense: Dense


def stack_arrays(arrays: Mapping[str, Array], *, transposed: bool | None, ordered: bool) -> Network:
    """`transposed`: matrices are [out, in], or None if unknown. `ordered`: they are in the author's order."""
    dense = order_layers(arrays, transposed=transposed, ordered=ordered)
    layers: list[Layer] = [step for layer in dense for step in (layer, None)]
    return Stack(layers[:-1])


def stack_loose_arrays(arrays: Mapping[str, Array], *, ordered: bool) -> Network:
    """For a file that may hold any arrays at all. Unless they look like layers, it may well be a log."""
    try:
        return stack_arrays(arrays, transposed=None, ordered=ordered)
    except Unsupported as refusal:
        layers = sum(array.ndim > 1 and bool(_LAYER.search(name)) for name, array in arrays.items())
        if layers > 1 or any(map(ROLE.search, arrays)):
            raise
        raise MaybeAModel("its arrays are not named or shaped like the layers of a network") from refusal


def order_layers(arrays: Mapping[str, Array], *, transposed: bool | None, ordered: bool) -> list[Dense]:
    playing = {name: array for name, array in arrays.items() if not TRAINING_ONLY.search(name)} or arrays
    pairs = _pair(playing)
    readings = [
        [_Named(name, Dense(weights.T if flip else weights, bias)) for name, weights, bias in pairs]
        for flip in ((False, True) if transposed is None else (transposed,))
        if all(bias is None or bias.size == weights.shape[not flip] for _, weights, bias in pairs)
    ]
    # From the strongest evidence to the weakest.
    for arrange in (_by_number, _by_block, _as_saved if ordered else _by_shape, _by_shape):
        orders = [order for reading in readings if _chains(order := arrange(reading))]
        if len(orders) > 1:
            raise Unsupported("it does not show which way round its matrices are")
        if orders:
            _refuse_uneven_gaps([layer.name for layer in orders[0]])
            return [layer.dense for layer in orders[0]]
    raise Unsupported(NOT_A_STACK)


def natural_key(name: str) -> list[str | int]:
    """Sorts fc9 before fc10, and dense before dense_1."""
    parts = re.split(r"(\d{1,9})", name.replace("_", ""))
    return [int(part) if index % 2 else part.strip("./") for index, part in enumerate(parts)]


def _pair(arrays: Mapping[str, Array]) -> list[tuple[str, Array, Array | None]]:
    """Each matrix with its bias. An array that is neither may change the result, so it is refused."""
    # Lone numbers and lists of integers are settings.
    arrays = {name: a for name, a in arrays.items() if a.ndim > 1 or (a.ndim and a.dtype.kind == "f")}
    flat = any(array.ndim == 1 for array in arrays.values())
    biases, matrices = {}, {}
    for name, array in arrays.items():
        role = ROLE.findall(name)
        is_bias = role[-1][0] in "bB" if role else not flat and 1 in array.shape
        if array.ndim == 1 or (is_bias and array.size == max(array.shape)):
            biases[name] = array
        elif array.ndim == 2 and array.dtype.kind == "f" and not _EMBEDDING.search(name):
            matrices[name] = array
        else:
            raise Unsupported(f"{name} is not the weights of a dense layer")
    if not matrices:
        raise NotAModel("it holds no matrix of weights")
    require_at_most(len(matrices), MAX_LAYERS // 2, "layers")
    require_at_most(sum(array.size for array in matrices.values()), MAX_WEIGHTS, "weights")
    numbered = all(re.fullmatch(r"[a-z]*_?\d+", name) and not ROLE.search(name) for name in arrays)
    if numbered and len(biases) == len(matrices):  # arr_0, arr_1, ...: paired by position
        owners = zip(sorted(matrices, key=natural_key), sorted(biases, key=natural_key), strict=True)
        return [(name, matrices[name], biases[bias].ravel()) for name, bias in owners]
    unclaimed = {ROLE.sub("", name): name for name in biases}
    pairs = []
    for name, matrix in matrices.items():
        bias = biases.pop(unclaimed.pop(ROLE.sub("", name), ""), None)
        pairs.append((ROLE.sub("", name), matrix, None if bias is None else bias.ravel()))
    if biases:
        raise Unsupported(
            f"{next(iter(biases))} belongs to no dense layer, as with batch or layer normalisation"
        )
    return pairs


def _chains(order: list[_Named]) -> bool:
    return bool(order) and all(a.dense.outputs == b.dense.inputs for a, b in pairwise(order))


def _blocks(layers: list[_Named]) -> list[list[_Named]]:
    """Layers whose names differ only in their numbers, in the order of those."""
    blocks: dict[str, list[_Named]] = {}
    for layer in sorted(layers, key=lambda layer: natural_key(layer.name)):
        blocks.setdefault(re.sub(r"[\d_./]", "", layer.name), []).append(layer)
    return list(blocks.values())


def _by_number(layers: list[_Named]) -> list[_Named]:
    first, *others = _blocks(layers)
    return [] if others else first


def _by_block(layers: list[_Named]) -> list[_Named]:
    return _only_path(_blocks(layers))


def _as_saved(layers: list[_Named]) -> list[_Named]:
    return layers


def _by_shape(layers: list[_Named]) -> list[_Named]:
    return _only_path([[layer] for layer in layers])


def _only_path(blocks: list[list[_Named]]) -> list[_Named]:
    """Join the blocks end to end, if their sizes allow just one way."""
    made = {block[-1].dense.outputs for block in blocks}
    following = [block for block in blocks if block[0].dense.inputs not in made]
    path: list[_Named] = []
    while len(following) == 1:
        path += following[0]
        blocks = [block for block in blocks if block is not following[0]]
        size = path[-1].dense.outputs
        following = [block for block in blocks if block[0].dense.inputs == size]
        following = [block for block in following if block[-1].dense.outputs == size] or following
    return [] if blocks else path


def _refuse_uneven_gaps(names: list[str]) -> None:
    """In a Sequential, net.0 and net.2 leave room for an activation. net.2 and net.3 beside them do not."""
    places = [re.fullmatch(r"((?:.*\.)?)(\d{1,9})\.", name) for name in names]
    adjacent = {int(b[2]) - int(a[2]) == 1 for a, b in pairwise(places) if a and b and a[1] == b[1]}
    if len(adjacent) > 1:
        raise Unsupported("only some of its hidden layers are followed by an activation")
