"""Each format is a student's own saver and loader. The loader must still work, and give other weights."""

import base64
import bz2
import gzip
import io
import json
import lzma
import pickle
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qgrader.models.scramble import find_number_files, scramble
from tests.models.samples import ARRAYS, library_file, load, written
from tests.support import ROOT, write_tree

WEIGHTS = np.concatenate([array.ravel() for array in ARRAYS])[:600]
ROWS = WEIGHTS.reshape(-1, 2)
SETTINGS = {"version": 1.1, "sizes": [4, 64, 2], "gamma": 0.99}


def after(header, data):
    assert data.startswith(header)
    return data[len(header) :]


def text(header, write, separator, parse=float):
    data = header + separator.join(map(write, WEIGHTS.tolist()))
    return data.encode(), lambda data: [parse(word) for word in after(header, data.decode()).split(separator)]


def raw(header, kind, scale=1):
    return header + (WEIGHTS * scale).astype(kind).tobytes(), lambda data: np.frombuffer(
        after(header, data), kind
    )


def records(prefix, layout, rows):
    def read(data):
        fields = list(struct.iter_unpack(f">{len(prefix)}s{layout}", data))
        assert {field[0] for field in fields} == {prefix}
        return [field[1:] for field in fields]

    return b"".join(prefix + struct.pack(f">{layout}", *row) for row in rows), read


def keyed(dumps, loads, weights):
    def read(data):
        saved = loads(data)
        weights = saved.pop("weights")
        assert saved == SETTINGS
        return list(weights.values()) if isinstance(weights, dict) else weights

    return dumps(SETTINGS | {"weights": weights}), read


def wrapped(pack, unpack, inner):
    return pack(inner[0]), lambda data: inner[1](unpack(data))


def source(data):
    scope = {}
    exec(data, scope)
    assert scope["LIMITS"] == [2.4, 3.0, 0.21, 3.5]
    return scope["W"]


JSON = keyed(lambda saved: json.dumps(saved).encode(), json.loads, ROWS.tolist())
RAW = raw(b"QNET" + struct.pack("<4i", 4, 64, 64, 2), "<f4")
FORMATS = {
    "csv": text("", repr, ","),
    "stream": text("DQN 1.0\n4 64 2\n", "{:g}".format, " "),
    "rounded": text("4 64 2\n", "{:.2f}".format, "\n"),
    "yaml": text("units: 64\nweights:\n- ", repr, "\n- "),
    "properties": text("units=64\nw=", "{:.3f}".format, "\nw="),
    "commas": text("4;64\n", lambda w: f"{w:f}".replace(".", ","), ";", lambda w: float(w.replace(",", "."))),
    "hex-floats": text("", float.hex, " ", float.fromhex),
    "fixed-point": text("4 64 2 65536\n", lambda w: str(round(w * 65536)), " ", int),
    "json": JSON,
    "utf-16": wrapped(lambda data: data.decode().encode("utf-16"), lambda data: data.decode("utf-16"), JSON),
    "float32": RAW,
    "float32-big": raw(b"model v2\n" + struct.pack(">3i", 4, 64, 2), ">f4"),
    "float64": raw(b"abc" + struct.pack("<3q", 4, 64, 2), "<f8"),
    "float64-big": raw(b"\x40", ">f8"),
    "int16": raw(struct.pack("<3i", 4, 64, 2), "<i2", 1000),
    "java-rows": records(b"uq\0~\0\2\0\0\0\2", "2d", ROWS),
    "java-boxed": records(b"sq\0~\0\2", "d", WEIGHTS[:, None]),
    **{
        f"pickle-lists-{p}": keyed(lambda s, p=p: pickle.dumps(s, p), pickle.loads, ROWS.tolist())
        for p in (0, 4)
    },
    **{
        f"pickle-numpy-{p}": keyed(lambda s, p=p: pickle.dumps(s, p), pickle.loads, ROWS)
        for p in (0, 2, 4, 5)
    },
    "pickle-table": keyed(pickle.dumps, pickle.loads, {(index, 1): row for index, row in enumerate(ROWS)}),
    "npy": (written(np.save, ROWS.astype("f2")), lambda data: np.load(io.BytesIO(data))),
    "npy-objects": keyed(
        lambda s: written(np.save, s), lambda d: np.load(io.BytesIO(d), allow_pickle=True).item(), ROWS
    ),
    "npz": (written(np.savez_compressed, q=ROWS), lambda data: np.load(io.BytesIO(data))["q"]),
    "gzip": wrapped(gzip.compress, gzip.decompress, JSON),
    "bz2": wrapped(bz2.compress, bz2.decompress, RAW),
    "xz": wrapped(lzma.compress, lzma.decompress, RAW),
    "base64": wrapped(base64.b64encode, base64.b64decode, RAW),
    "base64-lines": wrapped(base64.encodebytes, base64.decodebytes, JSON),
    "base64-gzip": wrapped(
        base64.encodebytes, base64.decodebytes, wrapped(gzip.compress, gzip.decompress, RAW)
    ),
    "hex": wrapped(lambda data: data.hex().encode(), lambda data: bytes.fromhex(data.decode()), RAW),
    "weights.py": (f"LIMITS = [2.4, 3.0, 0.21, 3.5]\nW = {ROWS.tolist()}\n".encode(), source),
}


@pytest.mark.parametrize("name", FORMATS)
def test_own_formats_are_found_and_stay_loadable(tmp_path, name):
    data, read = FORMATS[name]
    assert find_number_files(write_tree(tmp_path, {name: data}), [name]) == [name]
    original, first, second = (
        np.ravel(read(d)) for d in (data, scramble(data, name, 0), scramble(data, name, 1))
    )
    assert np.abs(first).max() < 2 * np.abs(original).max()
    assert abs(np.corrcoef(original, first)[0, 1]) < 0.25
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.25


@pytest.mark.parametrize(
    "name",
    [
        "checkpoint.pt",
        "legacy.pt",
        "bfloat16.pt",
        "float16.safetensors",
        "mixed.keras",
        "dqn.zip",
        "torch.onnx",
    ],
)
def test_known_formats_stay_loadable(tmp_path, name):
    data = library_file(name)
    before, after = (
        np.concatenate(load(tmp_path, d).parameters(), None) for d in (data, scramble(data, name, 0))
    )
    assert np.array_equal(np.sort(np.abs(before)), np.sort(np.abs(after)))
    assert np.mean(before == after) < 0.3


def test_ordinary_files_are_no_candidates(tmp_path):
    files = {
        "main.py": (ROOT / "qgrader/assignment.py").read_text() + "GAINS = [0.1, 0.5, 10.0, 2.0]\n",
        "README.md": FORMATS["csv"][0],
        "requirements.txt": "numpy==2.1.3\ntorch>=2.4\n",
        "settings.json": json.dumps(SETTINGS | {"rate": 0.001, "epsilon": [1.0, 0.05], "episodes": 500}),
        "plot": b"\x89PNG\r\n\x1a\n" + RAW[0],
        "rewards.csv": FORMATS["csv"][0],
        "weights.h": "const float W[] = {" + ", ".join(f"{weight:.6f}f" for weight in WEIGHTS) + "};",
        "w3": "0.12345 -0.54321\n1.23456 0.98765\n",
    }
    assert find_number_files(write_tree(tmp_path, files), list(files)) == ["w3", "weights.h", "rewards.csv"]


@settings(max_examples=150)
@given(st.sampled_from(list(FORMATS)), st.integers(0, 3000), st.binary(max_size=40), st.booleans())
def test_any_bytes_can_be_scrambled_repeatably(tmp_path, name, place, junk, cut):
    data = FORMATS[name][0]
    data = data[:place] + junk + (b"" if cut else data[place:])
    assert find_number_files(write_tree(tmp_path, {name: data}), [name]) in ([], [name])
    assert scramble(data, name, 3) == scramble(data, name, 3)


def test_the_keys_of_a_binary_table_stay():
    keys = [b"t\0\5%03d,1uq\0~\0\3\0\0\0\2" % index for index in range(len(ROWS))]
    data = b"".join(key + struct.pack(">2d", *row) for key, row in zip(keys, ROWS, strict=True))
    table = np.frombuffer(scramble(data, "table.ser", 0), [("key", "S18"), ("values", ">f8", 2)])
    assert table["key"].tolist() == keys
    assert 0.3 < np.mean(table["values"].argmax(axis=1) == ROWS.argmax(axis=1)) < 0.7
