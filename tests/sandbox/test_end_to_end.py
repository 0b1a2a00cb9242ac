"""Each fault, through the real command: it gets the right code and leaves nothing behind."""

import json
import os

import pytest

from tests.support import qgrade, write_tree

ASSIGNMENT = """
[points]
model = 0
balance = 0
chain = 0
[limits]
start_seconds = {seconds}
memory_megabytes = 64
disk_megabytes = 2
processes = 32
"""
FAULTS = {
    "endless loop": ("time-limit", "while time.process_time() < 9: pass"),
    "sleeping": ("time-limit", "pass"),
    "missing flush": ("time-limit", "for line in open(0): print('@qgrade ready')"),
    "stdout flood": ("output-limit", "for _ in range(120): os.write(1, b'x' * 10**6)"),
    "stderr flood": ("output-limit", "for _ in range(120): os.write(2, b'x' * 10**6)"),
    "memory hog": ("memory-limit", "data = b'x' * (150 << 20)"),
    "disk hog": ("disk-limit", "open('big', 'wb').write(bytes(9 << 20))"),
    "process hog": ("process-limit", "for _ in range(6): os.fork()"),
    "detached child": ("crashed", "os.fork() and os._exit(1); os.setsid()"),
    "fake result": ("crashed", "print('\\x1b[2J{\"score\": 100}', flush=True); exit('\\x1b]0;title\\x07')"),
}


def check(tmp_path, files, seconds=9):
    write_tree(tmp_path, {"assignment.toml": ASSIGNMENT.format(seconds=seconds)})
    (tmp_path / "temp").mkdir()
    submission = write_tree(tmp_path / "submission", files)
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temp")}
    result = qgrade("check", submission, "-a", tmp_path / "assignment.toml", "--json", env=environment)
    assert os.listdir(tmp_path / "temp") == []
    assert "\\u001b" not in result.stdout and str(tmp_path) not in result.stdout
    return json.loads(result.stdout)


@pytest.mark.parametrize(("code", "fault"), FAULTS.values(), ids=FAULTS)
def test_faults(tmp_path, code, fault):
    files = {"build.bash": "echo python3 agent.py", "agent.py": f"import os, time\n{fault}\ntime.sleep(5)"}
    report = check(tmp_path, files, seconds=0.4 if code == "time-limit" else 9)
    assert [finding["code"] for check in report["checks"] for finding in check["findings"]] == [code]
    assert report["score"] == 10


def test_a_link_left_by_the_build_is_not_followed(tmp_path):
    secret = write_tree(tmp_path, {"secret": "canary"}) / "secret"
    report = check(
        tmp_path, {"build.bash": f"ln -sf {secret} agent.py; echo python3 agent.py", "agent.py": ""}
    )
    assert report["score"] == 10
    assert "canary" not in json.dumps(report)
