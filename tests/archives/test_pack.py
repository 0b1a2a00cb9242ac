import json
import os
import struct
import sys
import zipfile

import pytest
from typer.testing import CliRunner

from qgrader.cli.app import make_app
from tests.archives.making import contents, pack, unpacked, zip_bytes
from tests.support import qgrade, write_tree

MODEL = json.dumps(
    [{"type": "linear", "units": 2, "weights": [[0.5, 1, 2, 3], [1, 2, 3, 4]], "bias": [0, 0]}]
)
WEIGHTS = struct.pack("<64f", *(number / 7 - 4 for number in range(64)))
PROJECT = {"build.bash": 'echo "To run: python3 main.py"\n', "main.py": "print('hello')\n"}


def test_generated_files_are_left_out_and_models_are_not(tmp_path):
    kept = PROJECT | {
        ".gitignore": "runs/\n*.bin\n*.tmp\n!keep.tmp\nbuild*\n*.cfg\n[z-a]\n!\n",
        "keep.tmp": "wanted",
        "runs/7/best.json": MODEL,
        "weights.bin": WEIGHTS,
        "agent.py": "SETTINGS = 'agent.cfg'\n",
        "agent.cfg": "greedy",
        "sub/.gitignore": "/local\n",
        "sub/deeper/local": "text",
        "data.zip": zip_bytes({"notes": b"text"}),
    }
    left_out = {
        ".git/HEAD": "text",
        "__pycache__/main.cpython-311.pyc": "",
        "env/pyvenv.cfg": "",
        "env/lib/site-packages/model.json": MODEL,
        "bin/main": b"\x7fELF" + WEIGHTS,
        "main.obj": WEIGHTS,
        "runs/7/notes": "text",
        "scratch.tmp": "text",
        "sub/local": "text",
        "train.log": "1.5 2.5 3.5\n" * 50,
        "old.zip": zip_bytes({"src/build.bash": b""}),
    }
    folder = write_tree(tmp_path / "work", kept | left_out)
    os.mkfifo(folder / "pipe")
    code, result = pack(folder, tmp_path / "out.tar.gz")
    assert (code, result["checks"][2]["id"], result["checks"][2]["status"]) == (0, "build", "passed")
    submission = unpacked(tmp_path, tmp_path / "out.tar.gz")
    assert submission.files == result["files"] == sorted(kept)
    assert (submission.root / "bin").is_dir()
    assert result["left_out"] == {
        ".git/": "generated",
        "__pycache__/": "generated",
        "env/": "Python environment",
        "bin/main": "compiled",
        "main.obj": "forbidden extension",
        "runs/7/notes": "ignored by git",
        "scratch.tmp": "ignored by git",
        "sub/local": "ignored by git",
        "train.log": "log or backup",
        "old.zip": "earlier archive",
        "pipe": "not a readable file",
    }
    assert sorted(result["rescued"]) == ["agent.cfg", "build.bash", "runs/7/best.json", "weights.bin"]


def test_a_model_with_a_forbidden_extension_is_reported_not_dropped(tmp_path):
    folder = write_tree(tmp_path / "work", PROJECT | {"main.py": "open('net.obj')", "net.obj": WEIGHTS})
    code, result = pack(folder, tmp_path / "out.zip")
    assert (code, result["status"]) == (1, "rejected")
    assert "net.obj" in result["files"]


def test_links_are_packed_as_what_they_lead_to(tmp_path):
    folder = write_tree(tmp_path / "work", PROJECT)
    (folder / "models").symlink_to(write_tree(tmp_path / "runs", {"best.json": MODEL}))
    (folder / "loop").symlink_to(tmp_path)
    assert pack(folder, tmp_path / "out.zip")[0] == 0
    assert contents(unpacked(tmp_path, tmp_path / "out.zip")).keys() == {*PROJECT, "models/best.json"}


def test_packing_again_into_the_folder_gives_the_same_archive(tmp_path):
    write_tree(tmp_path, PROJECT)
    first = qgrade("pack", ".", "-o", "out.zip", cwd=tmp_path)
    before = (tmp_path / "out.zip").read_bytes()
    second = qgrade("pack", ".", "-o", "out.zip", cwd=tmp_path)
    assert (tmp_path / "out.zip").read_bytes() == before
    assert "Wrote out.zip" in first.stdout
    assert "Replaced out.zip" in second.stdout
    assert "earlier archive: out.zip" in second.stdout


def test_the_archive_is_built_not_the_folder(tmp_path):
    files = PROJECT | {"build.bash": "set -e\ncat helper.o\necho python3 main.py\n", "helper.o": b"\x7fELF"}
    code, result = pack(write_tree(tmp_path / "work", files), tmp_path / "out.zip")
    assert (code, result["checks"][2]["findings"][0]["code"]) == (1, "build-failed")


@pytest.mark.parametrize(("folder", "output"), [("missing", "a.zip"), (".", "a.rar"), (".", "model.zip")])
def test_wrong_usage_changes_nothing(tmp_path, folder, output):
    model = zip_bytes({"policy.pth": WEIGHTS})
    write_tree(tmp_path, PROJECT | {"model.zip": model})
    assert pack(tmp_path / folder, tmp_path / output)[0] == 2
    assert sorted(os.listdir(tmp_path)) == ["build.bash", "main.py", "model.zip"]
    assert (tmp_path / "model.zip").read_bytes() == model


def test_a_folder_past_the_limits_names_its_largest_part(tmp_path):
    write_tree(tmp_path, {"a.toml": "[archive]\nmax_megabytes = 0.01\n"})
    folder = write_tree(tmp_path / "work", PROJECT | {"videos/1": bytes(20_000)})
    done = qgrade("pack", folder, "-o", tmp_path / "out.zip", "-a", tmp_path / "a.toml")
    assert (done.returncode, (tmp_path / "out.zip").exists()) == (1, False)
    assert "videos" in done.stderr


def test_with_no_sandbox_it_still_packs_and_says_what_it_did_not_test(tmp_path, monkeypatch):
    folder = write_tree(tmp_path / "work", PROJECT | {"build.bash": "exit 1"})
    monkeypatch.setattr("qgrader.sandbox.box.sys", type("sys", (), vars(sys) | {"platform": "darwin"}))
    done = CliRunner().invoke(make_app(["pack"]), ["pack", str(folder), "-o", str(tmp_path / "out.zip")])
    assert done.exit_code == 0
    assert "The build was not tested" in done.output
    assert zipfile.ZipFile(tmp_path / "out.zip").namelist() == ["build.bash", "main.py"]
