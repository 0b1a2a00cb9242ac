"""A student's commands on Windows. `.ci/wine` runs these under Wine."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from qgrader.assignment import Environment, Limits
from qgrader.errors import GraderError
from qgrader.sandbox import open_sandbox, windows
from qgrader.sandbox.tools import gits_bash
from tests.support import EXAMPLES, write_tree

QGRADE = [sys.executable, "-c", "from qgrader.cli.app import main; main()"]
BATCH = "@echo off\r\npip install numpy\r\nif errorlevel 1 exit /b 1\r\necho To run: py main.py\r\npause\r\n"
needs_bash = pytest.mark.skipif(not gits_bash(), reason="needs Git's bash")


def qgrade(tmp_path, *arguments):
    temp = tmp_path / "Zoë's temp"
    temp.mkdir(exist_ok=True)
    environment = {**os.environ, "TEMP": str(temp), "TMP": str(temp), "TMPDIR": str(temp)}
    command = [*QGRADE, *map(str, arguments)]
    result = subprocess.run(
        command, input=b"", capture_output=True, cwd=tmp_path, env=environment, timeout=200
    )
    assert b"Traceback" not in result.stderr
    assert os.listdir(temp) == []
    return result


def check(tmp_path, submission):
    return json.loads(qgrade(tmp_path, "check", submission, "--no-sandbox", "--json").stdout)


def findings(report):
    return [finding for result in report["checks"] for finding in result["findings"]]


@pytest.fixture
def kit(tmp_path):
    """The finished Python kit, with a batch file."""
    folder = shutil.copytree(EXAMPLES / "passes-python", tmp_path / "my work", copy_function=shutil.copyfile)
    (folder / "build.bash").unlink()
    return write_tree(folder, {"build.bat": BATCH})


@pytest.fixture
def run(tmp_path):
    def runner(command, shell="cmd", code="", seconds=60, idle=None, **limits):
        tree = write_tree(tmp_path / "tree", {"a.py": code})
        with open_sandbox(tree, Limits(**limits), Environment(), isolate=False) as box:
            box.shell = shell
            with box.start(command, "", stdin=False) as process:
                process.allow(seconds, idle)
                return process.wait()

    return runner


def test_pack_and_check_with_a_batch_file(tmp_path, kit):
    assert qgrade(tmp_path, "pack", kit, "-o", "work.zip", "--no-sandbox").returncode == 0
    report = check(tmp_path, "work.zip")
    assert (report["score"], report["isolation"], findings(report)) == (100, "none", [])


@needs_bash
def test_check_with_a_bash_script(tmp_path):
    assert check(tmp_path, EXAMPLES / "passes-python")["score"] == 100


def test_a_crash_is_located(tmp_path, kit):
    write_tree(kit, {"main.py": "import parts.bad", "parts/bad.py": "\n1 / 0"})
    crash = findings(check(tmp_path, kit))[0]
    assert (crash["code"], crash["path"], crash["line"]) == ("crashed", "parts/bad.py", 2)
    assert "temp" not in crash["output"]


def test_a_model_in_its_own_format(tmp_path, kit):
    program = (kit / "main.py").read_text("utf-8")
    network = json.loads((kit / "model.json").read_text("utf-8"))
    (kit / "model.json").unlink()
    own_format = "import json\njson.dump(json.load(open('saved.txt'))['mine'], open('model.json', 'w'))\n"
    write_tree(kit, {"saved.txt": json.dumps({"mine": network}), "main.py": own_format + program})
    assert check(tmp_path, kit)["score"] == 100


def test_a_missing_compiler_is_not_a_grade(tmp_path, kit):
    if shutil.which("gradle"):
        pytest.skip("gradle is installed")
    write_tree(kit, {"build.bat": "gradle build\r\n"})
    assert "needs `gradle`" in findings(check(tmp_path, kit))[0]["message"]


@pytest.mark.parametrize("language", ["python", "java", "cpp"])
def test_new(tmp_path, language):
    assert qgrade(tmp_path, "new", "kit", "--language", language).returncode == 0
    assert b"\r" not in (tmp_path / "kit/build.bash").read_bytes()
    assert qgrade(tmp_path, "lint", "kit").returncode == 0


def test_score_and_play(tmp_path, kit):
    assert json.loads(qgrade(tmp_path, "score", kit / "model.json", "--json").stdout)["mean_seconds"] > 5
    for arguments in (["score", kit / "model.json"], ["play", "cartpole", "--player", kit, "--no-sandbox"]):
        result = qgrade(tmp_path, *arguments)
        assert result.returncode == 0 and re.search(rb"\b10(\.0+)? s", result.stdout)


def test_without_no_sandbox_it_says_what_to_add(tmp_path, kit):
    assert b"add --no-sandbox" in qgrade(tmp_path, "check", kit).stdout


def test_only_promised_packages_are_there(run):
    code = "import importlib.metadata, numpy; print(importlib.metadata.version('numpy')[0]); import msgspec"
    ending = run("python3 a.py", code=code)
    assert ending.stdout == "2\n" and "No module named 'msgspec'" in ending.stderr
    assert "No matching distribution found for torch" in run("pip install torch").stderr
    in_a_venv = r"python -m venv v && v\Scripts\pip install numpy && v\Scripts\python a.py"
    assert run(in_a_venv, code="import numpy").exit_code == 0


@pytest.mark.parametrize(
    ("reason", "code", "options"),
    [
        ("time", "while time.process_time() < 20: pass", {"seconds": 2}),
        ("idle", "pass", {"idle": 2}),
        ("memory", "data = b'x' * (300 << 20)", {"memory_megabytes": 200}),
        ("disk", "open('big', 'wb').write(bytes(9 << 20))", {"disk_megabytes": 2}),
        ("output", "for _ in range(120): os.write(1, b'x' * 10**6)", {}),
        ("processes", "for _ in range(99): Timer(20, int).start()", {"processes": 50}),
    ],
)
def test_limits(run, reason, code, options):
    if reason == "idle" and hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("Wine 8 does not tell another process's CPU time")
    code = f"import os, time\nfrom threading import Timer\n{code}\ntime.sleep(20)"
    assert run("python a.py", code=code, **options).reason == reason


ORPHAN = """import subprocess, sys
print("@", subprocess.Popen([sys._base_executable, "-c", "import time; time.sleep(60)"]).pid, flush=True)"""


def test_an_orphan_ends_with_its_command(run):
    assert not psutil.pid_exists(int(run("python a.py", code=ORPHAN).stdout[1:]))


def test_a_killed_grader_leaves_no_process(tmp_path, kit):
    note = tmp_path / "pid"
    write_tree(
        kit,
        {"main.py": f"import os, time\nprint(os.getpid(), file=open({str(note)!r}, 'w'))\ntime.sleep(60)"},
    )
    command, environment = [*QGRADE, "check", kit, "--no-sandbox"], {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as grader:
        while not (note.exists() and note.read_text()) and grader.poll() is None:
            time.sleep(0.1)
        program = psutil.Process(int(note.read_text()))
        grader.kill()
    program.wait(10)


@needs_bash
def test_bash_gets_the_line_as_it_is(run):
    assert run(r"""printf '%s|' 'a\\b' "c \"d\"" '*' e\\""", "bash").stdout == r'a\\b|c "d"|*|e\|'


def test_without_bash_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr(windows, "gits_bash", lambda: None)
    with pytest.raises(GraderError, match="Git for Windows"):
        run("true", "bash")
