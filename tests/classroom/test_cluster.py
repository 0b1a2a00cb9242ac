"""Grading on Dask."""

import json
import queue
import signal
import subprocess
import sys
import tarfile
from contextlib import ExitStack
from pathlib import Path

import msgspec
import pytest

from qgrader.assignment import Assignment, PlayRules
from qgrader.classroom import cluster, grade_class
from qgrader.classroom.jobs import Job, Result, Task
from qgrader.errors import GraderError, UsageError
from tests.classroom.helpers import CRASHES, FULL, QUICK, SLOW, scores, until, zipped
from tests.support import only, write_tree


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


def test_a_job_is_started_three_times_whatever_the_scheduler_allows(monkeypatch):
    def dies(job, parcel):
        raise SystemExit

    monkeypatch.setattr(cluster, "run_parcel", dies)
    job, starts = msgspec.json.encode(Job(student="one", assignment=QUICK)), queue.Queue()
    for _ in range(3):
        with pytest.raises(SystemExit):
            cluster.try_parcel(job, b"", starts)
    verdict = msgspec.msgpack.decode(cluster.try_parcel(job, b"", starts), type=Result).verdict
    assert verdict.status == "error" and "worker died" in verdict.reasons[0]


def test_dask_plays_a_gymnasium_game_with_bare_models(dask, grade):
    # Down, down, right, right, down, right crosses the lake.
    table = [[0, int(state in (0, 4, 10)), int(state in (8, 9, 14)), 0] for state in range(16)]
    lake = PlayRules("FrozenLake-v1", 1, 0, episodes=5, options={"is_slippery": False})
    files = {"good.json": json.dumps(table), "poor.json": json.dumps([row[::-1] for row in table])}
    result = grade(files, Assignment(seed=1, points=only(play=100), play=lake), scheduler=dask[0])
    assert scores(result) == {"good": 100, "poor": 0}


def test_dask_workers_that_lack_the_game_are_refused(dask, grade, monkeypatch, tmp_path):
    code = "import gymnasium\ngymnasium.register('Here-v0', 'gymnasium.envs.toy_text:FrozenLakeEnv')"
    monkeypatch.syspath_prepend(write_tree(tmp_path / "site", {"only_here.py": code}))
    rules = Assignment(seed=1, points=only(play=100), play=PlayRules("only_here:Here-v0", 0.1, 0, 5, 20))
    with pytest.raises(GraderError, match="cannot play only_here:Here-v0"):
        grade({"a.json": ""}, rules, scheduler=dask[0])
