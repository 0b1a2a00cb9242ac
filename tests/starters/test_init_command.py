import json
import re

from msgspec.structs import replace

from qgrader.assignment import Assignment, assignment_keys, load_assignment
from tests.support import qgrade, write_tree

EDITED = """
seed = 8765432109876
deadline = 2031-03-04T17:30:00
[points]
build = 2.5
start = 0
model = 11
balance = 47
chain = 19
[archive]
forbidden_extensions = [".jar"]
max_megabytes = 23
max_files = 321
[model]
activation = "relu"
[balance]
game = "course"
target_seconds = 7
episode_seconds = 13
episodes = 77
[chain]
tolerance = 0.05
hidden = 6
transitions = 4321
[limits]
build_seconds = 91
start_seconds = 17
run_seconds = 43
memory_megabytes = 777
disk_megabytes = 555
processes = 99
[environment]
packages = ["numpy", "torch"]
python = '/opt/staff/python'
"""


def students_text(folder):
    return "".join(path.read_text("utf-8") for path in (folder / "students").iterdir())


def test_it_writes_every_default_with_a_fresh_private_seed_that_students_do_not_get(tmp_path):
    run = qgrade("init", tmp_path / "a", "--json")
    qgrade("init", tmp_path / "b", "--game", "course")

    staff_file = tmp_path / "a" / "assignment.toml"
    staff, other = load_assignment(staff_file), load_assignment(tmp_path / "b" / "assignment.toml")
    assert 2**32 < staff.seed < 2**63
    assert staff.seed != other.seed
    assert other.balance.game == "course"
    assert replace(staff, seed=0) == load_assignment(tmp_path / "a/students/assignment.toml") == Assignment()
    assert staff_file.stat().st_mode & 0o077 == 0
    assert str(staff.seed) not in students_text(tmp_path / "a") + run.stdout
    assert json.loads(run.stdout)["files"] == [
        "assignment.toml",
        "students/assignment.toml",
        "students/handout.md",
    ]
    commented_keys = re.findall(r"^(?:# )?(\w+) = .* # \w", staff_file.read_text(), re.MULTILINE)
    assert commented_keys == [key.rpartition(".")[2] for key in assignment_keys()]


def test_the_students_files_follow_an_edited_assignment(tmp_path):
    run = qgrade("init", ".", "-a", "edited.toml", cwd=write_tree(tmp_path, {"edited.toml": EDITED}))

    assert (run.returncode, run.stderr) == (0, "")
    staff = load_assignment(tmp_path / "edited.toml")
    shared = replace(staff, seed=0, environment=replace(staff.environment, python=None))
    assert load_assignment(tmp_path / "students/assignment.toml") == shared
    assert not (tmp_path / "assignment.toml").exists()
    assert not re.search("8765432109876|/opt/staff", students_text(tmp_path))
    handout = (tmp_path / "students/handout.md").read_text("utf-8")
    facts = (
        "04 March 2031 at 17:30; `build` | 2.5; `model` | 11; `balance` | 47; `chain` | 19; "
        "Total | 79.5; `.jar`; "
        "23 MB; 321 files; hello 1 course; for 7 seconds; 6.65 s; average of 1.5 s; 13 s; 77 episodes; "
        "within 0.05; 6 of them; 4321 transitions; 91 s; 17 s; 43 s; 777 MB; 555 MB; | 99 |; numpy, torch; "
        "| 1 | -0.5 | 1 | 0.4 | 2.5 |"
    )
    assert [fact for fact in facts.split("; ") if fact not in handout] == []
    assert not re.search("`start`|Gymnasium", handout)


def test_only_force_replaces_the_students_files_and_nothing_replaces_the_seed(tmp_path):
    qgrade("init", tmp_path)
    staff_file, handout = tmp_path / "assignment.toml", tmp_path / "students/handout.md"
    edited = staff_file.read_text().replace("chain = 30", "chain = 0")
    staff_file.write_text(edited)

    assert qgrade("init", tmp_path, "--force").returncode == 2
    refused = qgrade("init", tmp_path, "-a", staff_file)
    assert refused.returncode == 2
    assert "--force" in refused.stderr
    assert "`chain`" in handout.read_text("utf-8")
    assert qgrade("init", tmp_path, "-a", staff_file, "--force").returncode == 0
    assert "`chain`" not in handout.read_text("utf-8")
    assert staff_file.read_text() == edited


def test_it_warns_of_an_assignment_with_no_secret_seed(tmp_path):
    run = qgrade("init", ".", "-a", "plain.toml", cwd=write_tree(tmp_path, {"plain.toml": ""}))

    assert run.returncode == 0
    assert "no secret seed" in run.stderr
