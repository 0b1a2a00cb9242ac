"""Killed workers, killed runs and two runs at once, on this machine and on Dask."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec
import psutil
import pytest

from qgrader.classroom import cluster, grade_class, workers
from qgrader.classroom.jobs import Job, Result, Task
from qgrader.errors import GraderError, UsageError
from tests.classroom.helpers import BUILD, CRASHES, FULL, QUICK, QUICK_FILE, row_of, scores, zipped
from tests.support import QGRADE, qgrade, write_tree

SLOW = FULL | {"build.bash": f"sleep 0.4\n{BUILD}"}


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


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


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A real scheduler and two workers on loopback: its address, and the workers' processes."""
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(*arguments):
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [
                Path(sys.executable).with_name("dask"),
                *arguments,
                *local,
                "--scheduler-file",
                "s.json",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        processes = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        until(lambda: (folder / "s.json").exists() and (folder / "s.json").read_text().endswith("}"))
        address = json.loads((folder / "s.json").read_text())["address"]
        with cluster._connect(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes


def test_dask_gives_the_same_grades_when_a_worker_is_killed(dask, grade, tmp_path):
    address, processes = dask
    files = {f"s{number}.zip": zipped(SLOW) for number in range(5)} | {"bad.zip": b"junk"}
    files |= {f"folder/src/{name}": text for name, text in CRASHES.items()}
    local = grade(files)

    def kill_one(done, total):
        if done == 2:
            processes[0].kill()

    remote = grade_class(tmp_path / "in", tmp_path / "remote", QUICK, scheduler=address, progress=kill_one)
    assert processes[0].poll() == -signal.SIGKILL
    assert list(scores(remote).values()) == [0, 40, *[100] * 5]
    assert remote.students == local.students and remote.graded_now == 7
    reports = [
        json.loads((tmp_path / run / "students/folder/report.json").read_text()) for run in ("out", "remote")
    ]
    assert reports[0] | {"timing": {}} == reports[1] | {"timing": {}}


def test_dask_workers_of_another_version_are_refused(dask, grade, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99")
    with pytest.raises(GraderError, match="This is qgrade 99, but"):
        grade({"a.zip": b""}, scheduler=dask[0])
    # One that joins later is caught by its first job.
    with pytest.raises(GraderError, match="A worker has qgrade 99"):
        cluster.run_parcel(b'{"student": "a", "assignment": {}}', b"")


def test_a_bad_address_is_a_usage_error(grade):
    with pytest.raises(UsageError, match="tcp://HOST:PORT"):
        grade({"a.zip": b""}, scheduler="nonsense://")


def test_too_much_to_send_is_an_error_and_not_a_grade(dask, grade, monkeypatch):
    monkeypatch.setattr(cluster, "MAX_MEGABYTES_SENT", 0)
    (row,) = grade({"a.zip": zipped(FULL)}, scheduler=dask[0]).students
    assert row.status == "error" and "too much to send" in row.reasons[0]


def test_a_dask_worker_may_have_a_python_without_tar_filters(monkeypatch, tmp_path):
    extractall = tarfile.TarFile.extractall
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda tar, path: extractall(tar, path))
    write_tree(tmp_path, {"hw.zip": zipped(FULL)})
    job = Job(student="one", assignment=QUICK)
    parcel = cluster._pack(Task(job, {"hw.zip": tmp_path / "hw.zip"}))
    result = msgspec.msgpack.decode(cluster.run_parcel(msgspec.json.encode(job), parcel), type=Result)
    assert result.verdict.score == 100
