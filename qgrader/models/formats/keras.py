"""Keras 2 and 3: .keras, .h5 and weights-only files."""

import json
import re
from collections.abc import Iterator
from typing import Any

from qgrader.models import hdf5
from qgrader.models.activations import Array, activation, leaky_relu
from qgrader.models.network import Dense, Layer, Network, Stack
from qgrader.models.refusals import MAX_SETTINGS_BYTES, Unsupported, require_at_most
from qgrader.models.stacking import natural_key, stack_arrays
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


def read(data: bytes) -> Network:
    config = ""
    if data.startswith(b"PK"):
        archive = ZipMembers(data)
        config, data = archive.read("config.json").decode(), archive.read(_WEIGHTS)
    contents = hdf5.read_contents(data, ("model_config", "layer_names", "weight_names"))
    config = config or "".join(contents.texts.get("@model_config", []))
    require_at_most(len(config), MAX_SETTINGS_BYTES, "bytes of settings")
    root = "model_weights" if "model_weights@layer_names" in contents.texts else ""
    is_listed = f"{root}@layer_names" in contents.texts
    arrays = _listed_arrays(contents, root) if is_listed else _numbered_arrays(contents)
    if not config:
        _refuse_unknown_layers(contents, root)
        return stack_arrays(
            arrays,
            transposed=False if is_listed or "/vars/" in "".join(contents.arrays) else None,
            ordered=is_listed,
        )
    layers = list(_layers(json.loads(config), arrays))
    if any(array.dtype.kind == "f" for array in arrays.values()):
        raise Unsupported("it holds weights that belong to no dense layer")
    return Stack(layers)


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
        kind, settings = entry["class_name"], entry["config"]
        if kind == "LeakyReLU":
            yield leaky_relu(float(settings.get("negative_slope", settings.get("alpha"))))
        elif any(settings.get(key, usual) != usual for key, usual in _USUAL_SETTINGS.items()):
            raise Unsupported(f"its {kind} layer has unusual settings")
        elif kind in ("Dense", "Activation"):
            if kind == "Dense":
                kernel = arrays.pop(next(iter(arrays)))
                yield Dense(
                    kernel, arrays.pop(next(iter(arrays))) if settings.get("use_bias", True) else None
                )
            yield _activation(settings["activation"])
        elif kind == "ReLU":
            yield leaky_relu(float(settings.get("negative_slope", 0)))
        elif kind in ("ELU", "Softmax"):
            yield activation(kind.lower())
        elif kind not in _IDLE_IN_PLAY:
            raise Unsupported(f"it has a {kind} layer, so it is not a plain stack")


def _activation(name: object) -> Layer:
    if not isinstance(name, str):
        raise Unsupported("it has an activation of its own")
    return leaky_relu(0.2) if name == "leaky_relu" else activation("silu" if name == "swish" else name)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)
