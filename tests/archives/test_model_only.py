"""Courses that collect a saved model and no program."""

import pytest

from tests.archives.making import contents, refusal, tar_bytes, unpacked, zip_bytes
from tests.support import write_tree

STABLE_BASELINES = zip_bytes({"data": b"{}", "policy.pth": b"1", "system_info.txt": b""})
MODELS = {
    "dqn.zip": STABLE_BASELINES,
    "my net (1).pth": zip_bytes({"net/data.pkl": b"1", "net/data/0": b"1", "net/version": b"3"}),
    "dqn.keras": zip_bytes({"config.json": b"{}", "model.weights.h5": b"1"}),
    "dqn.npz": zip_bytes({"W1.npy": b"1", "b1.npy": b"1"}),
    "dqn.h5": b"\x89HDF\r\n\x1a\n" + bytes(99),
    "table.csv": b"0.5,0.25\n",
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_one_file_bare_or_wrapped(tmp_path, name):
    files = {name: MODELS[name]}
    folder = write_tree(tmp_path / "work", files)
    for source in (folder / name, folder, zip_bytes(files), zip_bytes({"a.tar": tar_bytes(files)})):
        assert contents(unpacked(tmp_path, source, bare_model=True)) == files


@pytest.mark.parametrize("name", ["policy.pth", "table.npy", "model.weights.h5", "run/data.pkl"])
def test_a_zip_that_a_student_made_is_opened_whatever_the_model_is_called(tmp_path, name):
    files = {name: b"1", "train.py": b""}
    assert contents(unpacked(tmp_path, zip_bytes(files), bare_model=True)) == files


@pytest.mark.parametrize(("content", "words"), [(b"%PDF-1.7", "a PDF"), (b"", "empty")])
def test_what_cannot_be_a_model_is_named(tmp_path, content, words):
    finding = refusal(tmp_path, content, bare_model=True)
    assert (finding.code, words in finding.message, "model" in finding.hint) == ("not-an-archive", True, True)


def test_a_bare_model_is_held_to_the_size_limit(tmp_path):
    assert refusal(tmp_path, b"1," * 9999, bare_model=True, max_megabytes=0.01).code == "archive-too-large"
