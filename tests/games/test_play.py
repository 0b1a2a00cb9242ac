import json
import os
import pty
import select
import subprocess
import termios

import pytest

from tests.support import QGRADE, ROOT, qgrade, write_tree

PATIENCE_SECONDS = 60


def in_terminal(arguments, keys):
    """Type the keys once the first picture is up. Returns all that was shown."""
    ours, theirs = pty.openpty()
    settings = termios.tcgetattr(theirs)
    with subprocess.Popen([QGRADE, *arguments], stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            assert select.select([ours], [], [], PATIENCE_SECONDS)[0]
            os.write(ours, keys.encode())
            shown = b""
            for _ in range(PATIENCE_SECONDS * 20):
                exited = process.poll() is not None
                while select.select([ours], [], [], 0.05)[0] and len(shown) < 100_000:
                    shown += os.read(ours, 65536)
                if exited:
                    break
        finally:
            process.kill()
    assert process.returncode == 0, shown
    assert termios.tcgetattr(theirs) == settings
    os.close(ours)
    os.close(theirs)
    return shown.decode()


@pytest.mark.parametrize(
    ("game", "keys", "ending"),
    [
        ("princess", "wWx\x1b[Cdaaa", "Won in 4 moves."),
        ("princess", "wd", "Lost in 2 moves."),
        ("cheese-1d", "wsaaaqaaa", "Score -1 of 5 after 3 moves."),
        ("chain", "ddq", "Reward 1 after 2 moves."),
        ("cartpole", "dq", "Up for 0.02 s."),
        ("course", "q", "Up for 0.00 s."),
    ],
)
def test_playing_with_the_keyboard(game, keys, ending):
    assert in_terminal(["play", game], keys).splitlines()[-2].startswith(ending)


def test_q_stops_the_reference_playing():
    assert "Up for" in in_terminal(["reference", "run", "--seconds", "3600"], "q").splitlines()[-2]


def test_training_shows_a_progress_bar_on_a_terminal(tmp_path):
    assert "100%" in in_terminal(["reference", "train", "chain", "-o", str(tmp_path / "model.json")], "")


@pytest.mark.parametrize("game", ["cartpole", "cheese"])
def test_with_no_terminal_it_prints_a_summary_and_exits(game):
    result = qgrade("play", game, stdin=subprocess.DEVNULL)
    assert result.returncode == 0
    assert "q quits" in result.stdout
    assert "need a terminal" in result.stdout
    assert max(map(len, result.stdout.splitlines())) < 80


@pytest.mark.parametrize(
    ("game", "expected"),
    [("course", {"outcome": "lasted", "seconds": 10}), ("cheese", {"outcome": "won", "moves": 45})],
)
def test_watching_a_submission(game, expected):
    result = qgrade("play", game, "--player", ROOT / "reference", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout).items() >= expected.items()


@pytest.mark.parametrize("game", ["cartpole", "princess"])
def test_a_watched_submission_is_sandboxed_and_its_failure_is_explained(tmp_path, game):
    escape = tmp_path / "outside.txt"
    folder = write_tree(
        tmp_path / "work", {"build.bash": f"echo written > {escape}\necho out of luck >&2\nexit 1\n"}
    )
    result = qgrade("play", game, "--player", folder)
    assert result.returncode == 1
    assert "out of luck" in result.stderr
    assert not escape.exists()
