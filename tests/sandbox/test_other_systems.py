"""What can be checked of macOS and Windows from Linux."""

import os
import subprocess
import sys

import pytest

from qgrader.errors import GraderError
from qgrader.sandbox import usage


def test_a_scratch_folder_needs_nothing_that_windows_lacks():
    code = """import os, shutil, subprocess, sys, tempfile, qgrader.assignment
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "resource", "landlockpy", "pwd", "termios"]))
del os.posix_spawn, os.register_at_fork
from qgrader.sandbox import scratch_folder
with scratch_folder() as folder:
    (folder / "file").touch()
print(folder.parent)"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not os.path.exists(printed.strip())


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_the_refusal_names_the_ways_forward(sandbox, monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(GraderError, match=r"lint.*WSL"):
        sandbox()


def test_no_sandbox_works_without_proc_or_pidfd(run, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(usage, "listing", lambda _: [])
    monkeypatch.delattr(os, "pidfd_open")
    assert run("sleep 9 & echo done", isolate=False) == ("exit", 0, "done\n", "")
    assert run("sleep 9", isolate=False, seconds=0.2, idle=0.1).reason == "time"
