import json
import re

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from qgrader.assignment import Assignment, assignment_keys, load_assignment
from qgrader.errors import UsageError
from qgrader.rubric import CHECKS
from qgrader.starters.course_files import render
from tests.starters.kits import completed_kit, run, shell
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
network = 3
replay = 4
explore = 6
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
system_packages = ["libsdl2-dev"]
[manual]
"Lab | report" = 12.5
demo = 8
[late]
percent_per_day = 15
grace_minutes = 45
max_percent = 60
"""
PLAY = """[play]
game = "FrozenLake-v1"
target = 0.6
floor = 0.125
episodes = 88
max_steps = 66
options = { is_slippery = false, desc = ["SFF", "FHG"], success_rate = 1.0 }
"""
EDITED_PLAY = re.sub(r"\[balance].*?(?=\[chain)", PLAY, EDITED, flags=re.S).replace("balance =", "play =")


def students_text(folder):
    return "".join(path.read_text("utf-8") for path in (folder / "students").iterdir())


def test_it_writes_every_default_with_a_fresh_private_seed_that_students_do_not_get(tmp_path):
    printed = run("init", tmp_path / "a", "--json")
    run("init", tmp_path / "b", "--game", "course")

    staff_file = tmp_path / "a" / "assignment.toml"
    staff, other = load_assignment(staff_file), load_assignment(tmp_path / "b" / "assignment.toml")
    assert 2**32 < staff.seed < 2**63
    assert staff.seed != other.seed
    assert other.balance.game == "course"
    assert replace(staff, seed=0) == load_assignment(tmp_path / "a/students/assignment.toml") == Assignment()
    assert staff_file.stat().st_mode & 0o077 == 0
    assert str(staff.seed) not in students_text(tmp_path / "a") + printed
    assert json.loads(printed)["files"] == [
        "assignment.toml",
        "students/assignment.toml",
        "students/handout.md",
    ]
    commented_keys = re.findall(r"^(?:# )?(\w+) = .* # \w", staff_file.read_text(), re.MULTILINE)
    keys = [key.rpartition(".")[2] for key in assignment_keys() if key != "points.play"]
    assert sorted(commented_keys) == sorted(key.replace("manual", "report") for key in keys)


def test_the_students_files_follow_an_edited_assignment(tmp_path):
    result = qgrade("init", ".", "-a", "edited.toml", cwd=write_tree(tmp_path, {"edited.toml": EDITED}))

    assert (result.returncode, result.stderr) == (0, "")
    staff = load_assignment(tmp_path / "edited.toml")
    shared = replace(staff, seed=0, environment=replace(staff.environment, python=None))
    assert load_assignment(tmp_path / "students/assignment.toml") == shared
    assert not (tmp_path / "assignment.toml").exists()
    assert not re.search("8765432109876|/opt/staff", students_text(tmp_path))
    handout = (tmp_path / "students/handout.md").read_text("utf-8")
    facts = (
        "04 March 2031 at 17:30; `build` | 2.5; `model` | 11; `balance` | 47; `chain` | 19; "
        "`network` | 3; `replay` | 4; `explore` | 6; "
        "Lab \\| report | 12.5; Total | 113; "
        "15% of; 45 minutes; at most 60%; libsdl2-dev; **relu**; (1 - gamma) / 2; "
        "--framework torch; `.jar`; "
        "23 MB; 321 files; hello 1 course; for 7 seconds; 6.65 s; average of 1.5 s; 13 s; 77 episodes; "
        "all at 0.05; 6 of them; 4321 transitions; 91 s; 17 s; 43 s; 777 MB; 555 MB; | 99 |; numpy, torch; "
        "| 1 | -0.5 | 1 | 0.4 | 2.5 |"
    )
    assert [fact for fact in facts.split("; ") if fact not in handout] == []
    assert not re.search("`start`|Gymnasium", handout)


def test_only_force_replaces_the_students_files_and_nothing_replaces_the_seed(tmp_path):
    run("init", tmp_path)
    staff_file, handout = tmp_path / "assignment.toml", tmp_path / "students/handout.md"
    edited = re.sub(r"chain = \d+", "chain = 0", staff_file.read_text())
    staff_file.write_text(edited)

    with pytest.raises(UsageError, match=r"already has assignment\.toml"):
        run("init", tmp_path, "--force")
    refused = qgrade("init", tmp_path, "-a", staff_file)
    assert refused.returncode == 2
    assert "--force" in refused.stderr
    assert "`chain`" in handout.read_text("utf-8")
    run("init", tmp_path, "-a", staff_file, "--force")
    assert "`chain`" not in handout.read_text("utf-8")
    assert staff_file.read_text() == edited


def test_it_warns_of_an_assignment_with_no_secret_seed(tmp_path):
    result = qgrade("init", ".", "-a", "plain.toml", cwd=write_tree(tmp_path, {"plain.toml": ""}))

    assert result.returncode == 0
    assert "no secret seed" in result.stderr


def test_every_key_survives_being_written_and_read(tmp_path):
    odd = PLAY.replace(
        "success_rate", '"é \\u007f\\"" = { at = 2031-01-01, far = [inf, 1e-30] }, success_rate'
    )
    odd += "[points]\nplay = 1"
    changed = set()
    for text in (EDITED, EDITED_PLAY, odd):
        path = write_tree(tmp_path, {"a.toml": text}) / "a.toml"
        assignment = load_assignment(path)
        path.write_bytes(render("assignment.toml", assignment=assignment, staff=True))

        assert load_assignment(path) == assignment
        assert repr(load_assignment(path).play) == repr(assignment.play)  # 1.0 is not 1 to every game
        changed |= {key for key in assignment_keys() if value(assignment, key) != value(Assignment(), key)}

    assert changed == set(assignment_keys())


def value(assignment, key):
    section, _, name = key.partition(".")
    found = to_builtins(getattr(assignment, section))
    return found[name] if name and found else found


def test_the_handout_follows_the_rubric_and_the_game_under_play(tmp_path):
    run("init", write_tree(tmp_path, {"a.toml": EDITED_PLAY}), "-a", tmp_path / "a.toml")

    handout = (tmp_path / "students/handout.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| [\d.]+ \| (.*) \|$", handout, re.MULTILINE)
    assert [(name, sentence.lower()) for name, sentence in rows] == [
        (check.id, check.sentence.lower()) for check in CHECKS if check.id not in ("start", "balance")
    ]
    facts = (
        "hello 1 FrozenLake-v1; of 0.125 to all at 0.6; 88 episodes; 66 steps; from 0 to 5; "
        "actions are 0 to 3; "
        "is_slippery=False, desc=['SFF', 'FHG']; qgrade[gymnasium] @"
    )
    assert [fact for fact in facts.split("; ") if fact not in handout] == []
    assert not re.search(r"pole|\bcart|--language", handout)


def test_the_handouts_worked_exchange_is_what_a_kit_answers(tmp_path):
    run("init", write_tree(tmp_path, {"a.toml": "[points]\nnetwork = 1"}), "-a", tmp_path / "a.toml")
    exchange = (tmp_path / "students/handout.md").read_text("utf-8").partition("### A worked")[2]
    requests, replies = zip(*re.findall(r"^\| `(.*?)` \| `(.*?)`", exchange, re.MULTILINE), strict=True)

    kit = completed_kit(tmp_path, "python", "cartpole")
    answered = shell("QGRADE=1 python3 main.py", kit, "\n".join(requests) + "\n").stdout

    assert len(requests) == 7
    assert re.sub(r"\d\.\d+", lambda number: f"{float(number[0]):.1f}", answered).splitlines() == list(
        replies
    )


def test_a_gymnasium_course_gets_its_package_and_more_time(tmp_path):
    run("init", tmp_path, "--game", "mountaincar-V0")

    assignment = load_assignment(tmp_path / "assignment.toml")
    assert (assignment.game, assignment.environment.packages) == ("MountainCar-v0", ("numpy", "gymnasium"))
    assert assignment.rubric["play"] == Assignment().rubric["balance"]
    assert assignment.limits.start_seconds > Assignment().limits.start_seconds
    assert "# target = -110 " in (tmp_path / "students/assignment.toml").read_text()


def test_a_gymnasium_game_can_be_given_another_target(tmp_path):
    run("init", tmp_path, "--game", "FrozenLake-v1", "--target", "0.5")

    assert load_assignment(tmp_path / "assignment.toml").play.target == 0.5


@pytest.mark.parametrize(("game", "check"), [("cartpole", "balance"), ("FrozenLake-v1", "play")])
def test_a_model_only_course_asks_for_no_code(game, check, tmp_path):
    run("init", tmp_path, "--model-only", "--game", game)

    assignment = load_assignment(tmp_path / "students/assignment.toml")
    assert (assignment.rubric, assignment.runs_code) == ({"model": 10, check: 90}, False)
    handout = (tmp_path / "students/handout.md").read_text("utf-8")
    assert "**relu**" in handout
    assert ("Q-table" in handout) == (game == "FrozenLake-v1")
    assert not re.search("build script|protocol|hello", handout)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--game", "Pendulum-v1"], "discrete"),
        (["--game", "Blackjack-v1"], "names no return"),
        (["--target", "7"], "Gymnasium game"),
        (["--game", "course", "--model-only"], "forces"),
        (["--model-only", "-a", "a.toml"], "runs code"),
    ],
)
def test_nothing_is_written_for_a_course_that_cannot_be_graded(arguments, said, tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"a.toml": ""}))

    with pytest.raises(UsageError, match=said):
        run("init", "course", *arguments)

    assert not (tmp_path / "course").exists()
