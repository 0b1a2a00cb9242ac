import os
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from qgrader.assignment import Environment, Limits
from qgrader.errors import GraderError
from qgrader.sandbox import Stopped, open_sandbox
from qgrader.sandbox.packages import package_files
from tests.support import ROOT

MESS = """
import os, time
os.makedirs("closed/inner"); os.chmod("closed", 0)
if os.fork() == 0:
    os.setsid()
    os.fork() and os._exit(0)
    print("@", os.getpid(), flush=True)
time.sleep(20)
"""
GRADER = """
import pathlib, signal, sys, time
from qgrader.assignment import Environment, Limits
from qgrader.sandbox import open_sandbox
signal.signal(signal.SIGINT, signal.default_int_handler)
with open_sandbox(pathlib.Path(sys.argv[1]), Limits(), Environment()) as box:
    process = box.start("python mess.py", "", stdin=True)
    print(int(process.read_line(b"@")), flush=True)
    process.wait()
"""


@pytest.mark.parametrize(
    "death", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda death: death.name
)
def test_a_killed_grader_leaves_nothing(tmp_path, death):
    (tmp_path / "temp").mkdir()
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/mess.py").write_text(MESS)
    command = [sys.executable, "-c", GRADER, tmp_path / "tree"]
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temp")}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as grader:
        detached = os.pidfd_open(int(grader.stdout.readline()))
        grader.send_signal(death)
    assert select.select([detached], [], [], 10)[0]
    os.close(detached)
    deadline = time.monotonic() + 10
    while os.listdir(tmp_path / "temp") and time.monotonic() < deadline:
        time.sleep(0.01)
    assert os.listdir(tmp_path / "temp") == []


@pytest.mark.parametrize("isolate", [True, False])
def test_closing_ends_background_children(sandbox, isolate):
    command = "setsid sleep 9 & echo @$!; wait" if isolate else "sleep 9 & echo @$!; wait"
    with sandbox(isolate=isolate).start(command, "", stdin=False) as process:
        child = os.pidfd_open(int(process.read_line(b"@")))
    assert select.select([child], [], [], 5)[0]
    os.close(child)


def test_deep_folders_are_removed_and_links_are_not_followed(tmp_path):
    (tmp_path / "keep").write_text("canary")
    deep = "import os\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')"
    with open_sandbox(tmp_path, Limits(), Environment()) as box:
        assert (
            box.start(f'ln -s {tmp_path} link; python -c "{deep}"', "", stdin=False).wait().reason == "disk"
        )
    assert not box.root.parent.exists()
    assert (tmp_path / "keep").read_text() == "canary"


def test_threads_can_run_jobs_at_once(run):
    with ThreadPoolExecutor(4) as pool:
        endings = pool.map(lambda number: run(f"echo {number} > a; chmod 500 a; cat a"), range(12))
        assert [int(ending.stdout) for ending in endings] == list(range(12))


def test_two_threads_talk_to_two_programs_of_one_sandbox(sandbox):
    box = sandbox()

    def talk(name):
        with box.start("cat", "", stdin=True) as process:
            process.allow(20)
            for number in range(200):
                process.send(b"@%s %d\n" % (name, number))
                assert process.read_line(b"@") == b"%s %d" % (name, number)
            return process.wait().exit_code

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(talk, [b"play", b"learn"])) == [0, 0]


def test_closing_a_sandbox_releases_a_thread_that_waits_in_it(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        with open_sandbox(tmp_path, Limits(), Environment()) as box:
            process = box.start("echo @up; sleep 20", "", stdin=True)
            process.read_line(b"@")
            waiting = pool.submit(process.read_line, b"@")
            time.sleep(0.05)
        assert isinstance(waiting.exception(10), Stopped)
        with pytest.raises(GraderError, match="stopped"):
            box.start("true", "", stdin=False)


@pytest.mark.skipif(os.geteuid() != 0, reason="these tests are running as an ordinary user already")
def test_all_of_this_holds_for_an_ordinary_user():
    # The interpreter, the checkout and the packages may all lie where only root can go.
    private = any(not folder.stat().st_mode & 0o001 for folder in Path(sys.executable).resolve().parents)
    python = "/usr/bin/python{}.{}".format(*sys.version_info) if private else Path(sys.executable).resolve()
    if not os.path.exists(python):
        pytest.skip("needs this version of Python where every user can read it")
    packages = ["pytest", "hypothesis", "numpy", "msgspec", "landlockpy", "jinja2", "charset_normalizer"]
    alike = "end_to_end or busy_machine or floods or idle or promise or stream_is_cut"
    with TemporaryDirectory() as folder:
        site = Path(folder, "site-packages")
        site.mkdir()
        subprocess.run(["cp", "-r", *package_files(packages, list(map(Path, sys.path))), site], check=True)
        subprocess.run(
            ["cp", "-r", ROOT / "qgrader", ROOT / "tests", ROOT / "pyproject.toml", folder], check=True
        )
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        result = subprocess.run(
            [python, "-m", "pytest", "-p", "no:cacheprovider", "-k", f"not ({alike})", "tests/sandbox"],
            env={"PATH": "/usr/bin:/bin", "PYTHONPATH": f"{folder}:{site}"}, cwd=folder,
            user=54321, group=54321, extra_groups=[], capture_output=True, text=True,
        )  # fmt: skip
    assert result.returncode == 0, result.stdout + result.stderr
