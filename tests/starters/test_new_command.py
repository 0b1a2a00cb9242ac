import json
import os

import pytest

from qgrader.assignment import Assignment, load_assignment
from qgrader.starters import kit_files
from tests.support import qgrade, write_tree


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_writes_the_kit_and_the_assignment_to_check_it_with(tmp_path):
    folder = tmp_path / "my work" / "pole"

    run = qgrade("new", folder, "--language", "C++", "--game", "course", "--json")

    written = contents(folder)
    assert json.loads(run.stdout)["files"] == sorted(written)
    assert load_assignment(folder / "assignment.toml").balance.game == "course"
    del written["assignment.toml"]
    assert written == kit_files("cpp", "course")
    assert os.access(folder / "build.bash", os.X_OK)


def test_it_takes_the_game_from_the_assignment_and_leaves_out_the_seed(tmp_path):
    write_tree(tmp_path, {"staff.toml": 'seed = 987654321\n[balance]\ngame = "course"\ntarget_seconds = 7'})

    run = qgrade("new", "kit", "-a", "staff.toml", cwd=tmp_path)

    assert "Python kit for course" in run.stdout
    assert load_assignment(tmp_path / "kit" / "assignment.toml").balance.target_seconds == 7
    assert not any(b"987654321" in data for data in contents(tmp_path / "kit").values())


def test_it_writes_nothing_when_a_file_of_the_user_is_in_the_way(tmp_path):
    write_tree(tmp_path, {"learner.py": "my work"})

    run = qgrade("new", tmp_path)

    assert run.returncode == 2
    assert "learner.py" in run.stderr
    assert contents(tmp_path) == {"learner.py": b"my work"}


def test_it_puts_back_a_deleted_file_and_leaves_the_others(tmp_path):
    qgrade("new", write_tree(tmp_path, {"notes.txt": "mine"}))
    before = contents(tmp_path)
    (tmp_path / "game.py").unlink()

    assert qgrade("new", tmp_path).returncode == 0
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
        (["kit", "--game", "course", "-a", "a.toml"], "a.toml is for cartpole"),
        (["a.toml"], "Cannot write a.toml"),
        (["a.toml/kit"], "Cannot write a.toml/kit"),
    ],
)
def test_wrong_usage_is_explained(arguments, said, tmp_path):
    run = qgrade("new", *arguments, cwd=write_tree(tmp_path, {"a.toml": ""}))

    assert run.returncode == 2
    assert said in run.stderr
    assert contents(tmp_path) == {"a.toml": b""}
