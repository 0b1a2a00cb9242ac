"""Model files for the tests: those that the real libraries saved, and one network to save in other ways."""

import base64
import io
import json
import lzma
import zipfile
from pathlib import Path

import numpy as np

from qgrader.errors import SubmissionError
from qgrader.models import load_model

_LIBRARY = json.loads(Path(__file__).with_name("library_files.json").read_text())
OBSERVATIONS = np.array(_LIBRARY["observations"])
LIBRARY = _LIBRARY["files"]
PLAYABLE = [name for name in LIBRARY if LIBRARY[name]["values"] and "lake" not in name]
REFUSED = [name for name in LIBRARY if not LIBRARY[name]["values"]]

_rng = np.random.default_rng(1)
ARRAYS = [
    _rng.normal(size=shape).astype("f4").astype(float) for shape in [(4, 64), 64, (64, 64), 64, (64, 2), 2]
]


def library_file(name):
    return lzma.decompress(base64.b64decode(LIBRARY[name]["xz"]))


def files_beside(name):
    return {other: lzma.decompress(base64.b64decode(xz)) for other, xz in LIBRARY[name]["beside"].items()}


def q_values(arrays, observations=OBSERVATIONS):
    w1, b1, w2, b2, w3, b3 = arrays
    return np.tanh(np.tanh(observations @ w1 + b1) @ w2 + b2) @ w3 + b3


def course_layers():
    layers = []
    for weights, bias in zip(ARRAYS[::2], ARRAYS[1::2], strict=True):
        layers.append(
            {"type": "linear", "units": len(bias), "weights": weights.T.tolist(), "bias": bias.tolist()}
        )
        layers.append({"type": "tanh", "units": len(bias)})
    return layers[:-1]


def written(save, *arguments, **options):
    stream = io.BytesIO()
    save(stream, *arguments, **options)
    return stream.getvalue()


def zipped(members):
    def save(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(save)


def load(folder, data, shape=None):
    (folder / "saved").write_bytes(data)
    return load_model(folder / "saved", shape)


def refusal(folder, data, shape=None):
    try:
        load(folder, data, shape)
    except SubmissionError as error:
        return error.finding
    return None
