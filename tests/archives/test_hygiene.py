import pytest

from qgrader.assignment import ArchiveRules, Assignment, Environment
from qgrader.checks.hygiene import check_hygiene
from tests.archives.making import unpacked, zip_bytes
from tests.support import codes

SCRIPT = {"build.bash": "echo python3 main.py\n"}


def hygiene(tmp_path, files, **settings):
    return check_hygiene(unpacked(tmp_path, zip_bytes(files)), Assignment(**settings))


def test_forbidden_files_are_all_listed_at_once(tmp_path):
    names = ["A.DLL", "lib/libx.so.1", "libx.so.1.2.3", ".vs/v16/.suo", "main.o"]
    outcome = hygiene(tmp_path, SCRIPT | dict.fromkeys(names, b"\x7fELF"))
    assert (outcome.status, codes(outcome)) == ("failed", ["forbidden-extension"])
    assert all(name in outcome.findings[0].message for name in names)


def test_many_forbidden_files_are_grouped_by_folder(tmp_path):
    names = [f"venv/lib/package{n}/x.so" for n in range(200)] + ["Debug/a.obj", "Debug/b.obj", "a.exe"]
    message = hygiene(tmp_path, SCRIPT | dict.fromkeys(names, b"")).findings[0].message
    assert "200 in venv/lib/, 2 in Debug/, 1 in the top folder" in message


def test_lookalikes_are_not_forbidden(tmp_path):
    names = ["x.o/notes", "notes.object", "hello", "a.sol", "a.so.txt", ".git/x.o", "MZ.txt"]
    outcome = hygiene(tmp_path, SCRIPT | dict.fromkeys(names, b"MZ is not a program"))
    assert (outcome.status, codes(outcome)) == ("passed", [])


def test_the_assignment_chooses_what_is_forbidden(tmp_path):
    outcome = hygiene(tmp_path, SCRIPT | {"a.o": b"", "b.Jar": b""}, archive=ArchiveRules(("*.JAR",)))
    assert [finding.path for finding in outcome.findings] == ["b.Jar"]


@pytest.mark.parametrize("name", ["build.sh", "src/build.bash.txt", "Build (1).bash", "buld.bash", "build"])
def test_a_misnamed_script_gets_a_pointed_hint(tmp_path, name):
    outcome = hygiene(tmp_path, {name: b"", "main.py": b"", "builder.py": b""})
    assert (outcome.status, codes(outcome)) == ("failed", ["no-build-script"])
    assert name in outcome.findings[0].hint


def test_an_archive_with_no_files_says_so(tmp_path):
    assert "no files" in hygiene(tmp_path, {}).findings[0].message


def test_scripts_side_by_side_get_a_warning(tmp_path):
    assert codes(hygiene(tmp_path, {"new/build.bash": b"", "old/build.bash": b""})) == [
        "several-build-scripts"
    ]
    assert codes(hygiene(tmp_path, {"build.bash": b"", "build.bat": b"", "old/build.bash": b""})) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("main", b"\x7fELF\x02"),
        ("main.txt", b"MZ".ljust(60, b"\0") + b"\x40\0\0\0PE\0\0"),
        ("a.out", b"\xcf\xfa\xed\xfe"),
        ("Main.class", b""),
        ("__pycache__/main.cpython-311.pyc", b""),
    ],
)
def test_compiled_files_only_warn(tmp_path, name, content):
    outcome = hygiene(tmp_path, SCRIPT | {name: content})
    assert (outcome.status, codes(outcome), outcome.findings[0].path) == ("passed", ["compiled-file"], name)


def test_windows_line_endings_matter_only_in_shell_scripts(tmp_path):
    assert codes(hygiene(tmp_path, {"build.bash": b"cd src\r\n"})) == ["windows-line-endings"]
    assert codes(hygiene(tmp_path, {"build.bat": b"cd src\r\n", "main.py": b"pass\r\n"})) == []


@pytest.mark.parametrize(
    "line",
    [
        'open("/home/student/model.json")',
        "path = '/Users/student/model.json'",
        r'load("C:\\Users\\student\\model.json")',
        r'load(r"C:\Users\student\model.json")',
        r'load(r"d:\temp\model.json")',
        'load("D:/work/model.json")',
        "g++ -I/home/student/include main.cpp",
        "cd /mnt/c/work",
    ],
)
def test_absolute_paths_are_placed(tmp_path, line):
    (finding,) = hygiene(
        tmp_path, SCRIPT | {"src/Main.java": f"// é\r\n\r\n{line}\r\n".encode("cp1252")}
    ).findings
    assert (finding.code, finding.severity, finding.place) == ("absolute-path", "warning", "src/Main.java:3")


@pytest.mark.parametrize(
    "line",
    [
        "#!/home/student/venv/bin/python",
        "make > /dev/null; /usr/bin/env python3",
        "# https://example.org/home/page and http://example.org/?from=/Users/list",
        'open("data/home/x"), open("../Users/x"), open(f"{base}/home/x")',
        r'print("Q:\n", "a:\tvalue", "Q:\nnext\nline", "%d:\\done")',
        "x = y ? a:/* no */b; case A://note",
    ],
)
def test_other_slashes_are_left_alone(tmp_path, line):
    assert codes(hygiene(tmp_path, SCRIPT | {"main.py": line, "README.md": "/home/student/x"})) == []


def test_a_flood_of_paths_gives_few_findings(tmp_path):
    assert len(hygiene(tmp_path, SCRIPT | {"a.py": "'/home/a'\n" * 999, "b.py": "'/home/b'"}).findings) == 10


@pytest.mark.parametrize(
    "source",
    [
        "import os\nimport torch.nn as nn\nimport torch",
        "import os\nfrom torch import nn",
        "import os\nimport sys, torch",
        "def train():\n    import torch",
        "try:\n    import torch\nexcept KeyError:\n    pass",
        "\ufeff# é\r\nimport os; import torch\r\n",
    ],
)
def test_an_import_that_is_not_promised_warns_once(tmp_path, source):
    (finding,) = hygiene(tmp_path, SCRIPT | {"main.py": source}).findings
    assert (finding.code, finding.severity, finding.place) == ("missing-package", "warning", "main.py:2")
    assert "torch" in finding.message


@pytest.mark.parametrize(
    "source",
    [
        "from __future__ import annotations\nimport json, numpy.linalg, helper\nfrom agents import dqn",
        "from . import sibling\nfrom .other import thing",
        "import sklearn, stable_baselines3\nfrom PIL import Image",
        "try:\n    import torch\nexcept (OSError, ImportError):\n    torch = None",
        "import contextlib\nwith contextlib.suppress(ImportError):\n    import torch",
        "import typing\nif typing.TYPE_CHECKING:\n    import torch",
        '"""\nimport torch\n"""\n# import gym',
        "import torch\nthis is not Python (",
    ],
)
def test_imports_that_will_work_do_not_warn(tmp_path, source):
    files = SCRIPT | {"main.py": source, "lib/helper.py": "", "agents/dqn.py": ""}
    promised = Environment(("numpy", "scikit-learn", "Stable-Baselines3>=2", "pillow"))
    assert codes(hygiene(tmp_path, files, environment=promised)) == []


def test_what_a_promised_package_depends_on_is_provided_too(tmp_path):
    files = SCRIPT | {"main.py": "import hypothesis, sortedcontainers, typer"}
    (finding,) = hygiene(tmp_path, files, environment=Environment(("hypothesis",))).findings
    assert "typer" in finding.message
