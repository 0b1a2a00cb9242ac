"""Courses that collect a saved model and no program."""

import pytest

from qgrader.assignment import Assignment
from qgrader.grading import lint_submission
from tests.archives.making import contents, pack, refusal, tar_bytes, unpacked, zip_bytes
from tests.support import codes, only, write_tree

MODEL_ONLY = Assignment(points=only(balance=100))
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


def test_the_gates_ask_for_no_script_and_say_nothing_of_code(tmp_path):
    folder = write_tree(
        tmp_path, {"dqn.zip": STABLE_BASELINES, "train.py": "import torch; open('/home/me/x')"}
    )
    for source in (folder, folder / "dqn.zip"):
        report = lint_submission(source, MODEL_ONLY)
        assert (report.check("hygiene").status, codes(report)) == ("passed", [])
        assert "no-build-script" in codes(
            lint_submission(source, Assignment(points=only(build=1, balance=9)))
        )
    assert codes(lint_submission(write_tree(folder, {"a.exe": ""}), MODEL_ONLY)) == ["forbidden-extension"]


def test_pack_builds_nothing_and_replaces_only_its_own_archive(tmp_path):
    points = "".join(
        f"{name} = {100 * (name == 'balance')}\n" for name in MODEL_ONLY.points.__struct_fields__
    )
    options = "-a", write_tree(tmp_path, {"a.toml": f"[points]\n{points}"}) / "a.toml"
    files = {"dqn.zip": STABLE_BASELINES, "old.zip": zip_bytes({"old.pth": b"1"}), "policy.pth": b"1"}
    folder = write_tree(tmp_path / "work", files)
    for replaced in (False, True):
        code, result = pack(folder, folder / "out.zip", *options)
        assert (code, result["files"], result["replaced"]) == (0, sorted(files), replaced)
        assert [check["id"] for check in result["checks"]] == ["archive", "hygiene", "balance"]
    for name in ("dqn.zip", "old.zip"):
        assert (pack(folder, folder / name, *options)[0], (folder / name).read_bytes()) == (2, files[name])
