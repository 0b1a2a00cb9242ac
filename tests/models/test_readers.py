import json
import os
import pickle
import sys

import h5py
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qgrader.errors import GraderError, SubmissionError
from qgrader.models import find_models
from qgrader.models.refusals import Damaged
from qgrader.models.worker import Worker
from tests.models.samples import (
    ARRAYS,
    LIBRARY,
    OBSERVATIONS,
    PLAYABLE,
    course_layers,
    library_file,
    load,
    q_values,
    refusal,
    written,
    zipped,
)
from tests.support import write_tree

COURSE = json.dumps(course_layers()).encode()
NAMES = ["W1", "b1", "W2", "b2", "W3", "b3"]


@pytest.mark.parametrize("name", PLAYABLE)
def test_q_values_are_the_librarys_own(tmp_path, name):
    network, activation = load(tmp_path, library_file(name)), LIBRARY[name]["activation"]
    assert (network.inputs, network.outputs, network.needs_activation) == (4, 2, bool(activation))
    played = network.with_activation(activation or "softsign")(OBSERVATIONS)
    np.testing.assert_allclose(played, LIBRARY[name]["values"], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", [name for name in LIBRARY if name not in PLAYABLE])
def test_other_layouts_are_never_played(tmp_path, name):
    finding = refusal(tmp_path, library_file(name))
    assert (finding.code, finding.severity) == ("unsupported-model", "review")


def test_an_activation_is_never_guessed(tmp_path):
    with pytest.raises(ValueError, match="never guessed"):
        load(tmp_path, library_file("state.pth"))(OBSERVATIONS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_model_json_as_editors_save_it(tmp_path, encoding):
    text = json.dumps(course_layers(), indent=2, sort_keys=True).replace("\n", "\r\n")
    np.testing.assert_allclose(
        load(tmp_path, text.encode(encoding))(OBSERVATIONS), q_values(ARRAYS), atol=1e-4
    )


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (b"", "no-model", "empty"),
        (b"%PDF-1.7", "no-model", "no format"),
        (COURSE[:900], "no-model", "line 1"),
        (b'[{"type":"linear","weights":[[-nan]]}]', "no-model", "NaN"),
        (b'[{"type":"linear","weights":[[1,2],[3]]}]', "no-model", "equally long"),
        (b'[{"type":"linear","weights":[[1]],"activation":"relu"}]', "unsupported-model", "activation"),
        (COURSE.replace(b"tanh", b"conv"), "unsupported-model", "conv"),
        (b'[{"type":"linear","weights":[[' + b"0," * 2_500_000, "unsupported-model", "limit"),
        (written(np.savez, np.eye(4), np.eye(4)), "unsupported-model", "which way round"),
        (written(np.savez, *ARRAYS, mean=np.ones(4)), "unsupported-model", "no dense layer"),
        (written(np.savez, np.ones((4, 5000))), "unsupported-model", "limit"),
        (zipped({"m/data.pkl": bytes(51_000_000)}), "unsupported-model", "limit"),
        (zipped({"m/data.pkl": b"\x80\x02Nr\xff\xff\xff\x7f."}), "unsupported-model", "no state dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(tmp_path, data, code, cause):
    finding = refusal(tmp_path, data)
    assert finding.code == code
    assert cause in finding.message


@pytest.mark.parametrize(
    "arrays",
    [
        {f"arr_{index}": array for index, array in enumerate(ARRAYS)},
        {name: array.T for name, array in zip(NAMES, ARRAYS, strict=True)},
        {name: np.atleast_2d(array) for name, array in sorted(zip(NAMES, ARRAYS, strict=True), reverse=True)},
        dict(zip(NAMES, ARRAYS, strict=True), epsilon=0.1, sizes=[4, 64, 64, 2], target_W1=ARRAYS[0]),
    ],
)
def test_npz_in_any_naming_and_orientation(tmp_path, arrays):
    network = load(tmp_path, written(np.savez_compressed, **arrays))
    np.testing.assert_allclose(network.with_activation("tanh")(OBSERVATIONS), q_values(ARRAYS), atol=1e-4)
    assert network.fingerprint() == load(tmp_path, COURSE).fingerprint()


def test_fingerprints_follow_the_weights(tmp_path):
    state, exported, other = (
        load(tmp_path, library_file(name)) for name in ("state.pth", "torch.onnx", "dqn.zip")
    )
    assert state.fingerprint() == exported.fingerprint() != other.fingerprint()


def test_a_pickles_code_is_not_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    assert refusal(tmp_path, zipped({"m/data.pkl": pickle.dumps(Maker())}))
    assert not (tmp_path / "made").exists()


def test_other_files_are_not_followed(tmp_path):
    with h5py.File(tmp_path / "linked.h5", "w") as file:
        file["layers"] = h5py.ExternalLink("other.h5", "/")
    with h5py.File(tmp_path / "stored.h5", "w") as file:
        file.create_dataset("W1", (4, 2), "f4", external=[("other.bin", 0, 32)])
    model = onnx.load_from_string(library_file("torch.onnx"))
    onnx.save(model, tmp_path / "split.onnx", save_as_external_data=True, size_threshold=0)
    found = find_models(tmp_path, ["linked.h5", "stored.h5", "split.onnx"])
    assert [model.problem.code for model in found] == ["unsupported-model"] * 3


def test_onnx_needs_its_extra_only_to_play(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    network = load(tmp_path, library_file("torch.onnx"))
    with pytest.raises(GraderError, match="onnxruntime"):
        network(OBSERVATIONS)


def test_a_crashed_library_is_a_refusal():
    with pytest.raises(Damaged):
        Worker("json").call(os.abort)


def test_find_models_goes_by_content(tmp_path):
    files = {"weights": COURSE, "cut.pth": library_file("state.pth")[:999], "model.h5": "notes"}
    files |= {"log.json": '[{"type": "episode"}]', "rewards.npz": written(np.savez, np.ones(9))}
    good, cut = find_models(write_tree(tmp_path, files), list(files))
    assert (good.name, good.network.inputs, cut.problem.code, cut.problem.path) == (
        "weights",
        4,
        "no-model",
        "cut.pth",
    )


def test_many_checkpoints_do_not_crowd_out_the_model(tmp_path):
    files = dict.fromkeys([*(f"a{step}.pt" for step in range(60)), "best.pt"], library_file("state.pth"))
    read = [model.name for model in find_models(write_tree(tmp_path, files), list(files)) if model.network]
    assert len(read) == 40
    assert {"best.pt", "a59.pt"} <= set(read)


def assert_damage_is_a_finding(folder, data, edits):
    damaged = bytearray(data)
    for place, new in edits:
        start = int(place * len(data))
        damaged[start : start + len(new) if new else None] = new
    try:
        assert load(folder, bytes(damaged)).fingerprint()
    except SubmissionError as error:
        assert error.finding.code in ("no-model", "unsupported-model")


EDITS = st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=8)), min_size=1, max_size=4)


@settings(max_examples=300)
@given(st.sampled_from(["", "state.pth", "legacy.pt", "dqn.zip", "deep.safetensors", "torch.onnx"]), EDITS)
def test_damage_never_gives_a_traceback(tmp_path, name, edits):
    assert_damage_is_a_finding(tmp_path, library_file(name) if name else COURSE, edits)


@settings(max_examples=8)
@given(EDITS)
def test_damaged_hdf5_never_gives_a_traceback(tmp_path, edits):
    assert_damage_is_a_finding(tmp_path, library_file("functional.h5"), edits)
