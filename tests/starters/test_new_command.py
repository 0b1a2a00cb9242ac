import json
import os

import pytest

from qgrader.activations import Activation
from qgrader.assignment import Assignment, load_assignment
from qgrader.errors import UsageError
from qgrader.starters import kit_files, writing
from tests.starters.kits import run
from tests.support import qgrade, write_tree


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_writes_the_kit_and_the_assignment_to_check_it_with(tmp_path):
    folder = tmp_path / "my work" / "pole"

    printed = run("new", folder, "--language", "C++", "--game", "course", "--json")

    written = contents(folder)
    assert json.loads(printed)["files"] == sorted(written)
    assert load_assignment(folder / "assignment.toml").balance.game == "course"
    del written["assignment.toml"]
    assert written == kit_files("cpp", "course")
    assert os.access(folder / "build.bash", os.X_OK)


def test_it_takes_the_game_from_the_assignment_and_leaves_out_the_seed(tmp_path):
    write_tree(tmp_path, {"staff.toml": 'seed = 987654321\n[balance]\ngame = "course"\ntarget_seconds = 7'})

    result = qgrade("new", "kit", "-a", "staff.toml", cwd=tmp_path)

    assert "Python kit for course" in result.stdout
    assert load_assignment(tmp_path / "kit" / "assignment.toml").balance.target_seconds == 7
    assert not any(b"987654321" in data for data in contents(tmp_path / "kit").values())


def test_it_writes_nothing_when_a_file_of_the_user_is_in_the_way(tmp_path):
    write_tree(tmp_path, {"learner.py": "my work"})

    result = qgrade("new", tmp_path)

    assert result.returncode == 2
    assert "learner.py" in result.stderr
    assert contents(tmp_path) == {"learner.py": b"my work"}


def test_it_puts_back_a_deleted_file_and_leaves_the_others(tmp_path):
    run("new", write_tree(tmp_path, {"notes.txt": "mine"}))
    before = contents(tmp_path)
    (tmp_path / "game.py").unlink()

    run("new", tmp_path)
    assert contents(tmp_path) == before
    assert before["notes.txt"] == b"mine"
    assert load_assignment(tmp_path / "assignment.toml") == Assignment()


@pytest.mark.parametrize(("settings", "code"), [("[points]\nchain = 5", 0), ("seed = 4", 2)])
def test_a_kit_may_be_made_around_an_assignment_file_unless_it_holds_a_seed(settings, code, tmp_path):
    write_tree(tmp_path, {"assignment.toml": settings})

    assert qgrade("new", ".", "-a", "assignment.toml", cwd=tmp_path).returncode == code
    assert (tmp_path / "assignment.toml").read_text() == settings
    assert (tmp_path / "main.py").exists() == (code == 0)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["kit", "--language", "rust"], "python, java, cpp"),
        (["kit", "--game", "cheese"], "cartpole, course"),
        (["kit", "--game", "Acrobot-v1", "-l", "java"], "Gymnasium is a Python library"),
        (["kit", "--framework", "jax"], "--adapter"),
        (["kit", "--framework", "torch", "-l", "cpp"], "is for Python"),
        (["kit", "--framework", "torch", "-a", "a.toml"], "does not promise PyTorch"),
        (["kit", "--adapter"], "nothing to adapt"),
        (["kit", "--game", "course", "-a", "a.toml"], "a.toml is for cartpole"),
        (["a.toml"], "Cannot write a.toml"),
        (["a.toml/kit"], "Cannot write a.toml/kit"),
    ],
)
def test_wrong_usage_is_explained(arguments, said, tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"a.toml": ""}))

    with pytest.raises(UsageError) as raised:
        run("new", *arguments)

    assert said in f"{raised.value.message} {raised.value.hint}"
    assert contents(tmp_path) == {"a.toml": b""}


@pytest.mark.parametrize("folder", [".", "new/kit"])
@pytest.mark.parametrize("files_written", [0, 4])
def test_ctrl_c_leaves_no_half_kit(folder, files_written, tmp_path, monkeypatch):
    write_tree(tmp_path, {"notes.txt": "mine"})
    opened = []

    def interrupted(*arguments, **options):
        opened.append(open(*arguments, **options))  # noqa: SIM115
        if len(opened) > files_written:
            opened[-1].close()
            raise KeyboardInterrupt
        return opened[-1]

    monkeypatch.setattr(writing, "open", interrupted, raising=False)
    run("new", tmp_path / folder)

    assert len(opened) == files_written + 1
    assert contents(tmp_path) == {"notes.txt": b"mine"}


def test_the_pytorch_kit_comes_with_an_assignment_that_promises_pytorch(tmp_path):
    write_tree(tmp_path, {"a.toml": '[environment]\npackages = ["numpy", "Torch>=2"]'})

    run("new", tmp_path / "alone", "--framework", "PyTorch")
    run("new", tmp_path / "course", "--framework", "torch", "-a", tmp_path / "a.toml")

    assert load_assignment(tmp_path / "alone/assignment.toml").environment.packages == ("numpy", "torch")
    for name in ("learner.py", "network.py"):
        assert b"import torch" in contents(tmp_path / "course")[name]
    assert b"model.json" not in contents(tmp_path / "course")["README.md"]


@pytest.mark.parametrize("activation", Activation)
def test_the_pytorch_kit_uses_the_activation_that_the_course_reads_its_model_with(activation, tmp_path):
    settings = f'[model]\nactivation = "{activation}"\n[environment]\npackages = ["torch"]'

    run("new", write_tree(tmp_path, {"a.toml": settings}), "--framework", "torch", "-a", tmp_path / "a.toml")

    assert f", nn.{activation}()]" in (tmp_path / "network.py").read_text().lower()


def test_the_adapter_is_one_file_and_a_build_script_for_the_game(tmp_path):
    run("new", write_tree(tmp_path, {"dqn.py": "mine"}), "--adapter", "--game", "FrozenLake-v1")

    assert set(contents(tmp_path)) == {"dqn.py", "qgrade_adapter.py", "build.bash"}
    adapter = {}
    exec(contents(tmp_path)["qgrade_adapter.py"], adapter)
    assert [adapter[name] for name in ("GAME", "OBSERVED", "ONE_HOT", "MOVES")] == [
        "FrozenLake-v1",
        1,
        16,
        [0, 1, 2, 3],
    ]


def test_the_adapter_overwrites_nothing(tmp_path):
    printed = run("new", write_tree(tmp_path, {"dqn.py": "mine", "build.bash": "echo mine"}), "--adapter")
    write_tree(tmp_path, {"qgrade_adapter.py": "filled in"})

    with pytest.raises(UsageError, match=r"already has qgrade_adapter\.py"):
        run("new", tmp_path, "--adapter")

    assert 'Make it end with: echo "To run: python3 qgrade_adapter.py"' in printed
    assert contents(tmp_path) == {
        "dqn.py": b"mine",
        "build.bash": b"echo mine",
        "qgrade_adapter.py": b"filled in",
    }
