import io
import json
import os
import pickle
import sys
import zipfile

import h5py
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qgrader.errors import SubmissionError
from qgrader.models import find_models
from qgrader.models.refusals import Damaged, Unsupported
from qgrader.models.worker import Worker
from tests.models.samples import (
    ARRAYS,
    LIBRARY,
    OBSERVATIONS,
    PLAYABLE,
    REFUSED,
    course_layers,
    files_beside,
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
    write_tree(tmp_path, files_beside(name))
    network, activation = load(tmp_path, library_file(name)), LIBRARY[name]["activation"]
    assert (network.inputs, network.outputs, network.needs_activation) == (4, 2, bool(activation))
    played = network.with_activation(activation or "softsign")(OBSERVATIONS)
    np.testing.assert_allclose(played, LIBRARY[name]["values"], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", REFUSED)
def test_other_layouts_are_never_played(tmp_path, name):
    finding = refusal(tmp_path, library_file(name))
    assert (finding.code, finding.severity) == ("unsupported-model", "review")
    assert "pickled ," not in finding.message
    assert [model.name for model in find_models(tmp_path, ["saved"])] == ["saved"]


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
        (written(np.savez, W=np.ones((4, 5000))), "unsupported-model", "limit"),
        (zipped({"m/data.pkl": bytes(51_000_000)}), "unsupported-model", "unpacking"),
        (library_file("class-legacy.pt"), "unsupported-model", "pickled ModuleList"),
        (library_file("worded.weights.h5"), "unsupported-model", "order of its layers"),
        (library_file("default.onnx"), "unsupported-model", "default.onnx.data, which is missing"),
        (library_file("checkpoint.index"), "unsupported-model", "TensorFlow checkpoint"),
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
        dict(zip(NAMES, ARRAYS, strict=True), rewards=np.ones(500), replay_states=np.ones((5000, 4))),
    ],
)
def test_npz_in_any_naming_and_orientation(tmp_path, arrays):
    network = load(tmp_path, written(np.savez_compressed, **arrays))
    np.testing.assert_allclose(network.with_activation("tanh")(OBSERVATIONS), q_values(ARRAYS), atol=1e-4)
    assert network.fingerprint() == load(tmp_path, COURSE).fingerprint()


def test_a_checkpoint_that_holds_input_scaling_is_not_played_on_raw_inputs(tmp_path):
    checkpoint = library_file("legacy.pt").replace(b"optimizer", b"state_std")
    arrays = written(np.savez, **dict(zip(NAMES, ARRAYS, strict=True), states_mean=np.ones(4)))
    assert "state_std" in refusal(tmp_path, checkpoint).message
    assert refusal(tmp_path, arrays).code == "unsupported-model"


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
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["W1"], file["b1"] = np.ones((4, 2)), np.ones(2)
    (tmp_path / "other.bin").write_bytes(np.ones(8, "f4").tobytes())
    found = find_models(tmp_path, ["linked.h5", "stored.h5", "other.h5"])
    assert [model.network is None for model in found] == [True, True, False]


@pytest.mark.parametrize("location", ["../weights", "{}/weights", "link"])
def test_onnx_weights_are_read_only_from_beside_the_model(tmp_path, location):
    write_tree(tmp_path, {"weights": files_beside("default.onnx")["default.onnx.data"], "model/x": ""})
    (tmp_path / "model/link").symlink_to(tmp_path / "weights")
    model = onnx.load_from_string(library_file("default.onnx"))
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        entry.value = location.format(tmp_path) if entry.key == "location" else entry.value
    assert "another folder" in refusal(tmp_path / "model", model.SerializeToString()).message


@pytest.mark.parametrize("threads", [1, 2], ids=["forked", "spawned"])
def test_a_worker_is_bounded_and_its_crash_is_a_refusal(monkeypatch, threads):
    monkeypatch.setattr("threading.active_count", lambda: threads)
    reading, writing = os.pipe()
    worker = Worker("json")
    os.close(writing)
    os.set_blocking(reading, False)
    assert os.read(reading, 1) == b"", "the worker holds none of our pipes open"
    os.close(reading)
    if sys.platform == "linux":
        with pytest.raises(Unsupported, match="memory"):
            worker.call(np.empty, 200_000_000)
    with pytest.raises(Damaged):
        worker.call(os._exit, 1)


@pytest.mark.parametrize("save", [np.savez, pickle.dump])
def test_logs_are_not_models(tmp_path, save):
    log = {"timesteps": np.arange(9), "DQN": np.ones((9, 5)), "ep_lengths": np.ones((9, 5), int)}
    with h5py.File(tmp_path / "log.h5", "w") as file:
        file.update(log)
    files = {"log": written(lambda f: save(f, **log) if save is np.savez else save(log, f))}
    files["rewards.pt"] = zipped({"m/data.pkl": pickle.dumps([1.5] * 9)})
    assert find_models(write_tree(tmp_path, files), [*files, "log.h5"]) == []


def test_a_checkpoint_over_50_megabytes_is_read(tmp_path):
    checkpoint = io.BytesIO(library_file("state.pth"))
    with zipfile.ZipFile(checkpoint, "a") as archive:
        archive.writestr("state/data/99", bytes(51_000_000))
    played = load(tmp_path, checkpoint.getvalue()).with_activation("relu")(OBSERVATIONS)
    np.testing.assert_allclose(played, LIBRARY["state.pth"]["values"], rtol=1e-4)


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


@settings(max_examples=150)
@given(
    st.sampled_from(["", "state.pth", "legacy.pt", "dqn.zip", "deep.safetensors", "torch.onnx", "agent.pkl"]),
    EDITS,
)
def test_damage_never_gives_a_traceback(tmp_path, name, edits):
    assert_damage_is_a_finding(tmp_path, library_file(name) if name else COURSE, edits)


@settings(max_examples=8)
@given(EDITS)
def test_damaged_hdf5_never_gives_a_traceback(tmp_path, edits):
    assert_damage_is_a_finding(tmp_path, library_file("functional.h5"), edits)
