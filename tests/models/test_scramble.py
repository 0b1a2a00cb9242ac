"""Every format is found, still loads once scrambled, and then holds other weights."""

import ast
import base64
import bz2
import gzip
import io
import json
import lzma
import pickle
import re
import struct
import zipfile
import zlib

import h5py
import numpy as np
import onnx
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from qgrader.models.scramble import find_number_files, scramble, too_large_to_scramble
from tests.models import samples
from tests.models.samples import library_file, written, zipped
from tests.support import write_tree


def weights(rows, seed=0):
    return np.random.default_rng(seed).normal(0, 0.5, (rows, 4))


def text(spell, read=float, gap=" ", encoding="ascii"):
    def dump(w):
        rows = (gap.join(map(spell, row)) for row in w.tolist())
        return "\r\n".join([f"net 1.2 {len(w)} 4", *rows]).encode(encoding)

    def load(data):
        header, *rows = data.decode(encoding).splitlines()
        assert header == f"net 1.2 {len(rows)} 4"
        return [[read(number) for number in row.split(gap)] for row in rows]

    return dump, load


def raw(kind, header):
    def load(data):
        assert data.startswith(header) and data.endswith(b"END")
        return np.frombuffer(data[len(header) : -3], kind)

    return lambda w: header + w.astype(kind).tobytes() + b"END", load


def java_rows(kind):
    """As ObjectOutputStream writes the rows of a matrix, each after a header of its own."""
    row = np.dtype([("header", "V10"), ("values", kind, 4)])
    header = b"uq\0~\0\2\0\0\0\4"

    def load(data):
        rows = np.frombuffer(data[4:], row)
        assert {bytes(found) for found in rows["header"]} == {header}
        return rows["values"]

    return lambda w: b"\xac\xed\0\5" + b"".join(header + r.astype(kind).tobytes() for r in w), load


def among_settings(dumps, loads, convert=np.ndarray.tolist):
    others = {"lr": 0.001, "dropout": 0.25, "sizes": [4, 64, 2], "bins": [-0.2094, -0.0698, 0.0698, 0.2094]}

    def load(data):
        saved = loads(data)
        found = saved.pop("w")
        assert saved == others
        return found

    return lambda w: dumps(others | {"w": convert(w)}), load


def pickled(protocol, convert):
    return among_settings(lambda saved: pickle.dumps(saved, protocol), pickle.loads, convert)


def wrapped(inner, wrap, unwrap):
    return lambda w: wrap(inner[0](w)), lambda data: inner[1](unwrap(data))


def dump_hdf5(w, compression=None):
    def save(stream):
        with h5py.File(stream, "w") as file:
            file.create_dataset("dense/kernel", data=w, compression=compression)

    return written(save)


def dump_onnx(w):
    graph = onnx.helper.make_graph([], "net", [], [], [onnx.numpy_helper.from_array(w.astype("f4"), "W3")])
    return onnx.helper.make_model(graph).SerializeToString()


def member(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name)


JSON = among_settings(lambda saved: json.dumps(saved, indent=1).encode(), json.loads)
FORMATS = {
    "csv": text(repr, gap=","),
    "savetxt": text("{:.18e}".format),
    "two decimals": text("{:.2f}".format),
    "decimal commas": text(lambda x: f"{x:f}".replace(".", ","), lambda x: float(x.replace(",", ".")), ";"),
    "hex floats": text(float.hex, float.fromhex),
    "fixed point": text(lambda x: str(round(x * 65536)), int),
    "utf-16": text(repr, encoding="utf-16"),
    "json": JSON,
    "repr": among_settings(lambda saved: repr(saved).encode(), lambda data: ast.literal_eval(data.decode())),
    **{
        f"raw {kind} after {len(header)}": raw(kind, header)
        for kind in ("<f4", ">f4", "<f8", ">f8")
        for header in (b"", b"DQN1" + struct.pack("<3i", 4, 64, 2), b"NET" + struct.pack(">2i", 4, 64))
    },
    "floats saved as doubles": (lambda w: w.astype("f4").astype("f8").tobytes(), np.frombuffer),
    "java floats": java_rows(">f4"),
    "java doubles": java_rows(">f8"),
    **{f"pickled lists {n}": pickled(n, np.ndarray.tolist) for n in range(6)},
    **{f"pickled array {n}": pickled(n, np.float32) for n in range(6)},
    **{f"pickled rows {n}": pickled(n, list) for n in range(6)},
    "pickled scalars": pickled(4, lambda w: list(w.ravel())),
    "npy": (lambda w: written(lambda f: np.save(f, w)), lambda data: np.load(io.BytesIO(data))),
    "npz": (
        lambda w: written(lambda f: np.savez_compressed(f, w=w.astype("f2"))),
        lambda data: np.load(io.BytesIO(data))["w"],
    ),
    "gzip": wrapped(JSON, gzip.compress, gzip.decompress),
    "bzip2": wrapped(pickled(4, np.float32), bz2.compress, bz2.decompress),
    "xz": wrapped(raw(">f8", b"NET"), lzma.compress, lzma.decompress),
    "zlib": wrapped(JSON, zlib.compress, zlib.decompress),
    "base64": wrapped(raw("<f4", b""), base64.b64encode, base64.b64decode),
    "base64 lines": wrapped(pickled(4, np.float64), base64.encodebytes, base64.decodebytes),
    "hdf5": (dump_hdf5, lambda data: h5py.File(io.BytesIO(data))["dense/kernel"][...]),
    "safetensors": (
        lambda w: safetensors.numpy.save({"w": w}),
        lambda data: safetensors.numpy.load(data)["w"],
    ),
    "onnx": (
        dump_onnx,
        lambda data: onnx.numpy_helper.to_array(onnx.load_from_string(data).graph.initializer[0]),
    ),
    "torch zip": (
        lambda w: zipped({"m/data.pkl": pickle.dumps({}), "m/data/0": w.astype("f4").tobytes()}),
        lambda data: np.frombuffer(member(data, "m/data/0"), "f4"),
    ),
}


@pytest.mark.parametrize("rows", [2, 100])
@pytest.mark.parametrize("name", FORMATS)
def test_found_and_loads_with_other_weights(tmp_path, name, rows):
    dump, load = FORMATS[name]
    data = dump(weights(rows))
    assert find_number_files(write_tree(tmp_path, {"saved": data}), ["saved"]) == ["saved"]
    original = np.ravel(load(data)).astype(float)
    results = np.array([np.ravel(load(scramble(data, "saved", seed))) for seed in range(6)], float)
    assert np.abs(results).max() < 4 * np.abs(original).max()
    assert 0.25 < np.mean(np.sign(results) != np.sign(original)) < 0.75
    if rows > 2:
        assert np.abs(np.corrcoef([original, *results]) - np.eye(7)).max() < 0.3


def test_the_same_seed_gives_the_same_file():
    data = FORMATS["npz"][0](weights(9))
    assert scramble(data, "w.npz", 1) == scramble(data, "w.npz", 1) != scramble(data, "w.npz", 2)


@pytest.mark.parametrize("spell", ["{:.7f}f".format, "{:.2f}".format, lambda x: str(round(x * 1000))])
def test_only_the_table_in_a_source_file_changes(tmp_path, spell):
    table = ",\n".join("{" + ", ".join(map(spell, row)) + "}" for row in weights(12))
    before, after = (
        "const double PI = 3.14159265;\nfloat W[12][4] = {",
        "};\nfloat f(float x) { return x-0.12345; }",
    )
    write_tree(tmp_path, {"w.h": before + table + after})
    assert find_number_files(tmp_path, ["w.h"]) == ["w.h"]
    result = scramble((before + table + after).encode(), "w.h", 0).decode()
    assert result.startswith(before) and result.endswith(after) and table not in result
    assert sorted(re.findall(r"[\d.]+", result)) == sorted(re.findall(r"[\d.]+", before + table + after))


@pytest.mark.parametrize(
    ("dumps", "loads"), [(pickle.dumps, pickle.loads), (lambda table: repr(table).encode(), eval)]
)
def test_a_q_table_keeps_its_states(dumps, loads):
    table = {(n // 9 - 3, n % 9 - 4, -1, -2): row[:2] for n, row in enumerate(weights(60).tolist())}
    result = loads(scramble(dumps(table), "q", 0))
    assert list(result) == list(table)
    assert sum(np.argmax(result[state]) != np.argmax(table[state]) for state in table) > 15


def test_the_settings_in_a_keras_archive_stay():
    config = json.dumps({"scale": weights(2).tolist()}).encode()
    data = zipped({"config.json": config, "model.weights.h5": dump_hdf5(weights(9))})
    result = scramble(data, "m.keras", 0)
    assert member(result, "config.json") == config
    assert member(result, "model.weights.h5") != member(data, "model.weights.h5")


def test_a_file_that_cannot_be_kept_valid_fails_its_loader():
    with pytest.raises((OSError, KeyError)):
        FORMATS["hdf5"][1](scramble(dump_hdf5(weights(99), "gzip"), "m.h5", 0))
    rows = FORMATS["csv"][0](weights(99)).decode()
    with pytest.raises((ValueError, AssertionError)):
        text(repr, gap=",", encoding="utf-16-be")[1](scramble(rows.encode("utf-16-be"), "m", 0))


@pytest.mark.parametrize("name", ["npy", "torch zip", "pickled array 4", "safetensors"])
def test_a_large_array_changes_its_signs_alone(name):
    dump, load = FORMATS[name]
    data = dump(weights(30_000))
    before, after = np.ravel(load(data)), np.ravel(load(scramble(data, "saved", 0)))
    assert (np.abs(before) == np.abs(after)).all() and 0.45 < np.mean(before != after) < 0.55


def test_a_file_past_the_limit_is_named(tmp_path):
    for name, size in {"at.pt": 250_000_000, "past.pt": 250_000_001}.items():
        with open(tmp_path / name, "wb") as file:
            file.truncate(size)
    assert too_large_to_scramble(tmp_path, ["at.pt", "past.pt"]) == ["past.pt"]


def test_boxed_floats_from_java_keep_their_class_and_keys():
    head = b"\xac\xed\0\5sr\0\x0fjava.lang.Float\xda\xed\xc9\xa2\xdb<\xf0\xec\2\0\1F\0\5valuexp"
    entry = np.dtype([("value", ">f4"), ("key", "S12")])
    entries = np.array([(w, b"t\0\3w%02dsq\0~\0\3" % n) for n, w in enumerate(weights(20).flat)], entry)
    for seed in range(6):
        result = scramble(head + entries.tobytes(), "m.ser", seed)
        found = np.frombuffer(result[len(head) :], entry)
        assert result.startswith(head) and (found["key"] == entries["key"]).all()
        assert np.mean(found["value"] != entries["value"]) > 0.25


def test_a_table_of_actions_changes_past_its_header():
    actions = np.random.default_rng(0).integers(2, size=162).tolist()
    header = struct.pack("<i", 162)
    result = scramble(header + bytes(actions), "policy", 0)
    assert result[:4] == header and sorted(result[4:]) == sorted(actions) and list(result[4:]) != actions
    size, *result = map(int, scramble(" ".join(map(str, [162, *actions])).encode(), "policy", 0).split())
    assert size == 162 and sorted(result) == sorted(actions) and result != actions


@pytest.mark.parametrize("kind", ["i1", "<i2", ">i2", "<i4", "<f2"])
def test_narrow_numbers_in_a_binary_file_change_throughout(kind):
    values = (
        (weights(5000) * {"1": 50, "2": 9000, "4": 65536}[kind[-1]] ** ("i" in kind)).astype(kind).ravel()
    )
    result = np.frombuffer(scramble(values.tobytes(), "net", 0), kind)
    assert np.mean((result < 0) != (values < 0)) > (0.1 if "f" in kind else 0.4)


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps({"lr": 0.001, "gamma": 0.99, "dropout": 0.2, "tau": 0.005, "sizes": [4, 64, 64, 2]}),
        written(lambda file: np.save(file, [4, 64, 64, 2])),
        written(lambda file: np.save(file, np.linspace(-0.2094, 0.2094, 12))),
    ],
    ids=["settings", "sizes", "bin edges"],
)
def test_structure_saved_beside_a_model_stays(data):
    assert scramble(data, "beside", 0) == data


def test_data_that_expands_hugely_is_not_expanded(monkeypatch):
    monkeypatch.setattr("qgrader.models.scramble.scrambler.MAX_EXPANDED_BYTES", 10_000)
    for data in (gzip.compress(weights(999).tobytes()), zipped({str(n): bytes(999) for n in range(99)})):
        assert sorted(scramble(data, "big", 0)) == sorted(data)


def test_ordinary_files_are_not_candidates(tmp_path):
    files = {
        "main.py": "GAINS = [0.1173, 0.3519, 3.0471, 0.9832]\nG, DT, LIMIT = 9.8, 0.02, 0.20943951\n",
        "README.md": "Means were 4.1234, 4.5678, 4.9123, 5.0123 and 4.9876 seconds over the five runs.\n",
        "requirements.txt": "numpy==2.1\ntorch>=2.4\ngym==0.26\nh5py==3.10\nrich==13.8\n",
        "build.bash": "g++ -O2 -std=c++17 main.cpp\n",
        "config.json": json.dumps(
            {"lr": 0.0005, "gamma": 0.99, "epsilon_min": 0.01, "hidden": [64, 64], "x": 2.4}
        ),
        "report.pdf": b"%PDF-1.5\n" + weights(9).tobytes(),
        "plot.png": b"\x89PNG\r\n\x1a\n" + weights(9).tobytes(),
        "sizes.txt": "4 64 64 2\n",
        "pyproject.toml": 'dependencies = ["a>=1.25", "b>=3.3", "c>=0.19", "d>=2.17", "e>=13.8", "f>=0.4"]',
        "empty": "",
    }
    assert find_number_files(write_tree(tmp_path, files), list(files)) == []


def test_every_candidate_is_listed_and_the_model_comes_first(tmp_path):
    files = dict.fromkeys(
        [*(f"log{n}.csv" for n in range(300)), "weights.csv"], FORMATS["csv"][0](weights(2))
    )
    found = find_number_files(write_tree(tmp_path, files), list(files))
    assert (found[0], len(found)) == ("weights.csv", 301)


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from(list(FORMATS)),
    st.floats(0, 1),
    st.binary(max_size=8),
    st.booleans(),
    st.sampled_from(["w", "w.py"]),
)
def test_a_damaged_file_never_raises(kind, where, junk, cut, name):
    data = FORMATS[kind][0](weights(5))
    at = int(where * len(data))
    damaged = data[:at] + junk + (b"" if cut else data[at + len(junk) :])
    assert bool(scramble(damaged, name, 0)) == bool(damaged)


@pytest.mark.parametrize("symbols", ["01", "LR"])
def test_a_policy_with_a_character_a_state_changes(tmp_path, symbols):
    policy = (symbols[0] * 7 + symbols[1] * 5) * 20
    assert find_number_files(write_tree(tmp_path, {"p.txt": policy}), ["p.txt"]) == ["p.txt"]
    changed = scramble(policy.encode(), "p.txt", 0).decode()
    assert sorted(changed) == sorted(policy)
    assert sum(a != b for a, b in zip(policy, changed, strict=True)) > len(policy) / 4


@pytest.mark.parametrize(
    "name",
    [
        "checkpoint.pt",
        "legacy.pt",
        "bfloat16.pt",
        "float16.safetensors",
        "mixed.keras",
        "dqn.zip",
        "replay.pt",
        "mixed.h5",
        "torch.onnx",
    ],
)
def test_the_libraries_own_files_stay_loadable_with_other_weights(tmp_path, name):
    data = library_file(name)
    before, after = (
        np.concatenate(samples.load(tmp_path, d).parameters(), None) for d in (data, scramble(data, name, 0))
    )
    assert np.mean(before == after) < 0.3
