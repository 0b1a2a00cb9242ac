"""Killed workers, killed runs and two runs at once."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from qgrader.classroom import workers
from tests.classroom.helpers import (
    CRASHES,
    FULL,
    QUICK_FILE,
    row_of,
    scores,
    until,
    zipped,
)
from tests.support import QGRADE, qgrade, write_tree


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_worker_that_dies_costs_nobody_else(grade, monkeypatch, tmp_path):
    run_job = workers.run_job

    def deadly(job, *rest):
        first_time = job.student == "b" and not (tmp_path / "died").exists()
        if first_time:
            (tmp_path / "died").touch()
        if first_time or job.student == "c":
            os.kill(os.getpid(), signal.SIGKILL)
        return run_job(job, *rest)

    monkeypatch.setattr(workers, "run_job", deadly)
    result = grade({f"{name}.zip": zipped(FULL) for name in "abcd"})
    assert scores(result) == {"a": 100, "b": 100, "c": None, "d": 100}
    assert "worker died" in row_of(result, "c").reasons[0]


def test_a_worker_that_hangs_is_given_up(grade, monkeypatch):
    monkeypatch.setattr(workers, "run_job", lambda *_: time.sleep(600))
    monkeypatch.setattr(workers, "_patience", lambda job: 0)
    monkeypatch.setattr(workers, "_POLL_SECONDS", 0.01)
    assert grade({"a.zip": b""}).students[0].status == "error"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_nobody_behind_and_resumes(tmp_path, how):
    endless = FULL | {"build.bash": "sleep 600\n"}
    files = {"in/a.zip": zipped(CRASHES), "in/b.zip": zipped(endless), "a.toml": QUICK_FILE}
    command = ["grade", "in", "-o", "out", "-a", "a.toml", "--json"]
    write_tree(tmp_path, files)
    with psutil.Popen([QGRADE, *command], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        try:
            until(lambda: list(tmp_path.glob("out/.qgrade/*/a.json")))
            until(lambda: any(child.info["name"] == "sleep" for child in _with_names(run)))
            second = qgrade(*command, cwd=tmp_path)
            family = run.children(recursive=True)
        finally:
            run.send_signal(how)
        assert "Traceback" not in run.communicate()[1]
    assert second.returncode == 2 and "Another qgrade" in second.stderr
    until(lambda: all(map(is_gone, family)))

    write_tree(tmp_path, {"in/b.zip": zipped(FULL)})
    resumed = json.loads(qgrade(*command, cwd=tmp_path).stdout)
    assert (resumed["graded_now"], [row["score"] for row in resumed["students"]]) == (1, [40, 100])


def _with_names(process):
    family = {child.pid for child in process.children(recursive=True)}
    return [child for child in psutil.process_iter(["name"]) if child.pid in family]
