"""What is wrong with the machine is never a grade."""

import os
import select
import shutil
import signal

import pytest

from qgrader.errors import GraderError
from qgrader.sandbox.jail import syscalls

MOVES = """import os
os.makedirs("a/b"); open("file", "w").write("text")
os.rename("file", "a/b/file"); os.rename("a/b/", "../b"); os.link("../b/file", "hard")
os.symlink("hard", "soft"); os.replace("soft", "a/soft"); os.truncate("hard", 2)
print(open("../b/file").read(), os.readlink("a/soft"))"""


def shrink(monkeypatch, *, free=1 << 40, inodes=1 << 30):
    usage, names = shutil.disk_usage("."), list(os.statvfs("."))
    names[5:8] = 1 << 31, inodes, inodes
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=free))
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result(names))


@pytest.mark.parametrize(
    ("room", "command"),
    [
        ({"free": 0}, "false"),
        ({"inodes": 0}, "false"),
        ({"free": 9 << 20}, "echo > /dev/full"),
        ({"free": 9 << 20}, "exec 2>&1; echo > /dev/full; true"),
        ({"inodes": 500}, "exec 2>&1; echo > /dev/full"),
    ],
)
def test_a_full_disk(run, monkeypatch, room, command):
    shrink(monkeypatch, **room)
    with pytest.raises(GraderError, match="inodes" if "inodes" in room else r"is full\."):
        run(command)


def test_a_disk_that_was_full_only_while_the_command_ran(sandbox, monkeypatch):
    with sandbox().start("sleep 9", "", stdin=False) as process:
        leader = os.pidfd_open(process._group.leader.pid)
        with monkeypatch.context() as for_a_while:
            shrink(for_a_while, free=0)
            select.select([leader], [], [], 10)
        os.close(leader)
        with pytest.raises(GraderError, match="is full"):
            process.wait()


def test_a_small_disk_and_a_false_complaint_are_not_a_full_disk(run, monkeypatch):
    assert run("echo > /dev/full", disk_megabytes=1).exit_code == 1
    shrink(monkeypatch, free=9 << 20, inodes=500)
    assert run("false").exit_code == 1


@pytest.mark.parametrize("form", ["exec VICTIM", "VICTIM; exit $?", "exec 2>&1; VICTIM; echo carried on"])
def test_a_sigkill_from_outside(sandbox, form):
    command = form.replace("VICTIM", "sh -c 'echo @$$; exec sleep 9'")
    with sandbox().start(command, "", stdin=False) as process:
        os.kill(int(process.read_line(b"@")), signal.SIGKILL)
        with pytest.raises(GraderError, match="SIGKILL"):
            process.wait()


def test_a_submissions_own_sigkill_is_its_own(run):
    assert run("kill -9 $$").exit_code == -9
    assert run("timeout -s KILL 0.05 sleep 9; exit $?").exit_code == 137


def test_files_change_folders_under_the_first_landlock(run, kernel):
    kernel(1)
    assert run(code=MOVES)[1:] == (0, "te hard\n", "")
    assert "File too large" in run(code="import os; os.truncate('a', 1 << 40)", files={"a": ""}).stderr


def test_what_cannot_be_allowed_without_a_supervisor_is_named(run, kernel):
    kernel(1, supervised=False)
    with pytest.raises(GraderError, match="move a file to another folder"):
        run(code=MOVES)


def test_condas_python_lacks_some_calls(run, monkeypatch):
    for name in ("memfd_create", "pidfd_open"):
        monkeypatch.delattr(os, name, raising=False)
    assert syscalls.Filter(syscalls.Policy(1, own_user=True, supervised=False))
    assert run("echo ran").stdout == "ran\n"
