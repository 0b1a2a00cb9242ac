"""What can be checked of macOS from Linux. Windows has tests/windows."""

import os
import sys

import pytest

from qgrader.errors import GraderError
from qgrader.sandbox import usage


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_the_refusal_names_the_ways_forward(sandbox, monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(GraderError, match=r"--no-sandbox.*WSL.*lint"):
        sandbox()


def test_no_sandbox_works_without_proc_or_pidfd(run, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(usage, "listing", lambda _: [])
    monkeypatch.delattr(os, "pidfd_open")
    assert run("sleep 9 & echo done", isolate=False) == ("exit", 0, "done\n", "")
    assert run("sleep 9", isolate=False, seconds=0.2, idle=0.1).reason == "time"
