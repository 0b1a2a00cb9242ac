"""Each hog stops by itself at a small size, should the sandbox fail to stop it."""

import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.sandbox import Stopped
from qgrader.sandbox.output import Replies
from qgrader.sandbox.watchdog import Budget, Interval

HOGS = {
    "shared memory": ("memory", "m = mmap.mmap(-1, 150 << 20)\nfor _ in range(150): m.write(bytes(1 << 20))"),
    "one huge request": ("memory", "bytes(8 << 30)"),
    "threads": ("processes", "for _ in range(60): threading.Thread(target=time.sleep, args=(3,)).start()"),
    "open deleted files": (
        "disk",
        "fs = [tempfile.TemporaryFile() for _ in range(9)]\nfor f in fs: f.write(bytes(1 << 20))",
    ),
    "empty files": ("disk", "for i in range(1000): open(f'../{i}', 'w').close()"),
    "unreadable folder": (
        "disk",
        "os.mkdir('a', 0o300)\nfor i in range(9): open(f'a/{i}', 'wb').write(bytes(1 << 20))",
    ),
}


@pytest.mark.parametrize(("reason", "code"), HOGS.values(), ids=HOGS)
def test_hogs(run, reason, code):
    code = f"import mmap, os, tempfile, threading, time\n{code}\ntime.sleep(3)"
    assert run(code=code, memory_megabytes=64, disk_megabytes=2, processes=32).reason == reason


def test_shared_pages_and_own_files_are_not_charged(run):
    code = "import os, time; data = b'x' * (40 << 20); os.fork(); os.fork(); time.sleep(0.3)"
    files = {"big": bytes(5 << 20)}
    assert run(code=code, files=files, memory_megabytes=100, disk_megabytes=1)[:2] == ("exit", 0)


@pytest.mark.parametrize("command", ["head -c 120M /dev/zero", "printf @; head -c 120M /dev/zero >&2"])
def test_floods_are_stopped_and_only_their_ends_kept(run, command):
    ending = run(command)
    assert ending.reason == "output"
    assert len(ending.stdout + ending.stderr) < 70_000


def test_idle_is_told_from_busy(run):
    assert run("sleep 9", seconds=5, idle=0.2).reason == "idle"
    assert run("sleep 9", seconds=0.3, idle=0.3).reason == "idle"
    assert run("while ((SECONDS < 9)); do :; done", seconds=0.5, idle=0.3).reason == "time"


@pytest.mark.parametrize(
    "step",
    ["pass", "os.wait() if os.fork() else os._exit(sum(range(100000)) * 0)"],
    ids=["long", "short-lived"],
)
def test_waiting_for_a_busy_machine_is_not_charged(sandbox, step):
    cores = os.sched_getaffinity(0)
    box = sandbox()
    os.sched_setaffinity(0, {min(cores)})
    rivals = [
        subprocess.Popen(["bash", "-c", "while ((SECONDS < 9)); do :; done"], start_new_session=True)
        for _ in range(4)
    ]
    try:
        # It stops by its own CPU time, which is under the limit and a fifth of the time that passes.
        code = "import os\nwhile sum(os.times()[:4]) < 0.2:\n"
        with box.start(f"python -c '{code}  {step}'", "", stdin=False) as process:
            process.allow(0.5)
            assert process.wait()[:2] == ("exit", 0)
    finally:
        os.sched_setaffinity(0, cores)
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_a_starved_program_still_runs_out_of_time():
    budget = Budget(1, None, cores=2)
    verdicts = [budget.charge(Interval(1, queued=9, runnable=1), answered=False) for _ in range(20)]
    assert verdicts == [None] * 19 + ["time"]


def test_a_conversation(sandbox):
    with sandbox().start("echo noise; cat; printf 'last @end'; exit 3", "", stdin=True) as process:
        process.allow(20)
        process.send(b"debug @" + b"x" * 500_000 + b"\n")  # more than both pipes hold
        assert process.read_line(b"@") == b"x" * 500_000
        assert process.wait() == ("exit", 3, "noise\ndebug last @end", "")


def test_replies_outlive_the_program_and_a_child_does_not_hold_it_up(sandbox):
    with sandbox().start("sleep 9 & echo @1; echo @2; kill -SEGV $$", "", stdin=True) as process:
        process.allow(5)
        assert [process.read_line(b"@"), process.read_line(b"@")] == [b"1", b"2"]
        with pytest.raises(Stopped) as stop:
            process.read_line(b"@")
    assert stop.value.ending[:2] == ("exit", -11)


@given(st.lists(st.sampled_from([b"@q ", b"@", b"q", b"\n", b"1"])).map(b"".join), st.integers(1, 9))
def test_replies_do_not_depend_on_how_the_stream_is_cut(stream, size):
    replies, found = Replies(), []
    for start in range(0, len(stream), size):
        replies.add(stream[start : start + size])
        found += iter(lambda: replies.take(b"@q "), None)
    assert found == [line.partition(b"@q ")[2] for line in stream.split(b"\n")[:-1] if b"@q " in line]
