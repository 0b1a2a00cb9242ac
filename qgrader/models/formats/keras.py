"""Keras 2 and 3: .keras, .h5 and weights-only files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgrader.models import hdf5
from qgrader.models.activations import Array, activation, leaky_relu
from qgrader.models.network import Dense, Layer, Network, Stack
from qgrader.models.refusals import MAX_SETTINGS_BYTES, Unsupported, require_at_most
from qgrader.models.stacking import NOT_A_STACK, natural_key, stack_arrays, stack_loose_arrays
from qgrader.models.stored import ZipMembers

_WEIGHTS = "model.weights.h5"
_IDLE_IN_PLAY = {"InputLayer", "Flatten", "Dropout", "AlphaDropout", "GaussianDropout", "GaussianNoise"}
_HARMLESS = {*map(str.lower, _IDLE_IN_PLAY), "input", "activation", "relu", "tanh", "sigmoid", "softmax"}
_USUAL_SETTINGS = {
    "max_value": None,
    "threshold": 0,
    "alpha": 1,
    "lora_rank": None,
    "quantization_config": None,
}


def recognises(sample: bytes) -> bool:
    return sample.startswith(hdf5.MAGIC) or (sample.startswith(b"PK") and _WEIGHTS.encode() in sample)


def read(path: Path) -> Network:
    config, data = "", path.read_bytes()
    if data.startswith(b"PK"):
        archive = ZipMembers(data)
        config, data = archive.read("config.json").decode(), archive.read(_WEIGHTS)
    contents = hdf5.read_contents(data, ("model_config", "layer_names", "weight_names", "name"))
    config = config or "".join(contents.texts.get("@model_config", []))
    require_at_most(len(config), MAX_SETTINGS_BYTES, "bytes of settings")
    root = "model_weights" if "model_weights@layer_names" in contents.texts else ""
    is_listed = f"{root}@layer_names" in contents.texts
    arrays = _listed_arrays(contents, root) if is_listed else _numbered_arrays(contents)
    if not config:
        _refuse_unknown_layers(contents, root)
        if is_listed:
            return stack_arrays(arrays, transposed=False, ordered=True)
        if "/vars/" not in "".join(contents.arrays):
            return stack_loose_arrays(arrays, ordered=False)
        if _is_subclassed(contents, arrays):
            return _subclassed_stack(arrays)
        return stack_arrays(arrays, transposed=False, ordered=False)
    layers = list(_layers(json.loads(config), arrays))
    if any(array.dtype.kind == "f" for array in arrays.values()):
        raise Unsupported("it holds weights that belong to no dense layer")
    return Stack(layers)


def _is_subclassed(contents: hdf5.Contents, arrays: dict[str, Array]) -> bool:
    """Keras records the model's name, which is that of its class unless the author chose another."""
    name = "".join(contents.texts.get("vars@name", ["sequential"]))
    listed_in_order = name.startswith("sequential") or "layers/input_layer" in contents.groups
    return not (listed_in_order and all(array.startswith("layers/") for array in arrays))


def _subclassed_stack(arrays: dict[str, Array]) -> Network:
    """Keras keeps the author's name for a layer only if it sorts before "layers", and numbers the rest.

    Those numbers say nothing of the order in which `call` uses them, so each gets a name with none.
    """

    def unnumbered(match: re.Match[str]) -> str:
        return f"unnamed{'x' * int(match[1] or 0)}/"

    arrays = {re.sub(r"^layers/dense(?:_(\d{1,3}))?/", unnumbered, name): a for name, a in arrays.items()}
    try:
        return stack_arrays(arrays, transposed=False, ordered=False)
    except Unsupported as refusal:
        if refusal.args != (NOT_A_STACK,):
            raise
        raise Unsupported("the order of its layers is in your model's class, and not in the file") from None


def _refuse_unknown_layers(contents: hdf5.Contents, root: str) -> None:
    """A file of weights alone still names its layers, and one with no weights may compute anything."""
    listed = [f"{root}/{name}".lstrip("/") for name in contents.texts.get(f"{root}@layer_names", [])]
    numbered = [
        found[1] for group in contents.groups if (found := re.fullmatch(r"(.*layers/\w+)/vars", group))
    ]
    for path in listed or numbered:
        name = path.rpartition("/")[2]
        holds_weights = any(array.startswith(f"{path}/") for array in contents.arrays)
        if not (holds_weights or "input" in name or re.sub(r"[\d_]", "", name.lower()) in _HARMLESS):
            raise Unsupported(f"it holds weights alone, and does not say what its layer {name} does")


def _listed_arrays(contents: hdf5.Contents, root: str) -> dict[str, Array]:
    """The older layout, whose attributes list the layers and their weights in order."""
    arrays = {}
    for layer in contents.texts[f"{root}@layer_names"]:
        group = f"{root}/{layer}".lstrip("/")
        for name in contents.texts.get(f"{group}@weight_names", []):
            arrays[f"{layer}/{name.removesuffix(':0')}"] = contents.arrays[f"{group}/{name}"]
    return arrays


def _numbered_arrays(contents: hdf5.Contents) -> dict[str, Array]:
    """The newer layout: layers/dense/vars/0 is the first kernel, layers/dense_1/vars/1 the second bias."""
    names = sorted(contents.arrays, key=lambda name: natural_key(name.partition("/vars/")[0]))
    return {
        re.sub(r"vars/1$", "bias", re.sub(r"vars/0$", "kernel", name)): contents.arrays[name]
        for name in names
        if not re.match(r"(optimizer|metrics|_?compile)", name)
    }


def _layers(model: dict[str, Any], arrays: dict[str, Array]) -> Iterator[Layer]:
    """The layers in order, each dense one taking the next of `arrays`."""
    if model["class_name"] not in ("Sequential", "Functional", "Model"):
        raise Unsupported(f"it is a {model['class_name']}, whose wiring is in your code and not in the file")
    config = model["config"]
    entries = config if isinstance(config, list) else config["layers"]
    if model["class_name"] != "Sequential":
        names = [entry["config"]["name"] for entry in entries]
        feeds = [entry["inbound_nodes"] for entry in entries[1:]] + [config["output_layers"]]
        if any(
            [word for word in _words(feed) if word in names] != [name]
            for name, feed in zip(names, feeds, strict=True)
        ):
            raise Unsupported("its layers branch or join, as with dueling heads")
    for entry in entries:
        yield from _layer(entry, arrays)


def _layer(entry: dict[str, Any], arrays: dict[str, Array]) -> Iterator[Layer]:
    kind, settings = entry["class_name"], entry["config"]
    if kind == "LeakyReLU":
        yield leaky_relu(float(settings.get("negative_slope", settings.get("alpha"))))
    elif any(settings.get(key, usual) != usual for key, usual in _USUAL_SETTINGS.items()):
        raise Unsupported(f"its {kind} layer has unusual settings")
    elif kind in ("Dense", "Activation"):
        if kind == "Dense":
            kernel = arrays.pop(next(iter(arrays)))
            yield Dense(kernel, arrays.pop(next(iter(arrays))) if settings.get("use_bias", True) else None)
        yield from _activation(settings["activation"])
    elif kind == "ReLU":
        yield leaky_relu(float(settings.get("negative_slope", 0)))
    elif kind in ("ELU", "Softmax"):
        yield activation(kind.lower())
    elif kind not in _IDLE_IN_PLAY:
        raise Unsupported(f"it has a {kind} layer, so it is not a plain stack")


def _activation(saved: str | dict[str, Any]) -> Iterator[Layer]:
    """A name, one of the library's functions, or a layer such as LeakyReLU(0.1)."""
    if isinstance(saved, dict) and saved["class_name"] != "function":
        yield from _layer(saved, {})
        return
    if isinstance(saved, dict) and not str(saved.get("module")).startswith(("keras", "tensorflow")):
        raise Unsupported("it has an activation of its own")
    name = saved if isinstance(saved, str) else saved["config"]
    yield leaky_relu(0.2) if name == "leaky_relu" else activation("silu" if name == "swish" else name)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)
