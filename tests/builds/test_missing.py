"""What is missing on the grading machine, told apart from what is wrong in the submission."""

import pytest

from qgrader.assignment import Assignment, Environment
from qgrader.errors import GraderError
from qgrader.players.missing import missing_library, missing_module
from tests.grading.agents import BUILD, grade
from tests.support import codes, needs, only

FILES = ["main.cpp", "include/net.hpp", "lib/libown.a", "org/me/Net.java"]
CATCH = "import sys, traceback\ntry:\n    import plotter\nexcept ImportError as error:\n    "


def started(tmp_path, files, **environment):
    assignment = Assignment(points=only(build=10, start=10), environment=Environment(**environment))
    return grade(tmp_path, files, assignment)


def no_header(name, quote="<"):
    return f"a.cpp:1:10: fatal error: {name}: No such file or directory\n    1 | #include {quote}{name}"


@pytest.mark.parametrize(
    ("output", "package"),
    [
        (no_header("SDL2/SDL.h"), "libsdl2-dev"),
        (no_header("SDL.h", '"'), "libsdl2-dev"),
        (no_header("Eigen/Dense"), "libeigen3-dev"),
        ("a.cpp:1:10: fatal error: 'GL/glut.h' file not found", "freeglut3-dev"),
        ("/usr/bin/ld: cannot find -lsfml-window: No such file or directory", "libsfml-dev"),
        ("build.bash: line 2: sdl2-config: command not found", "libsdl2-dev"),
        ("Package sdl2 was not found in the pkg-config search path.", "libsdl2-dev"),
        ("  Could NOT find Boost (missing: Boost_INCLUDE_DIR)", "libboost-dev"),
        ("ImportError: libGL.so.1: cannot open shared object file: No such file", "libgl1"),
        ("Main.java:1: error: package javafx.stage does not exist", "openjfx"),
        ("bash: line 1: node: command not found", "nodejs"),
        ("'node' is not recognized as an internal or external command,", "nodejs"),
    ],
)
def test_a_system_package_is_for_review_until_it_is_promised(monkeypatch, output, package):
    monkeypatch.setattr("qgrader.players.missing.find_tool", lambda name: False)
    monkeypatch.setattr("qgrader.players.missing._is_installed", lambda name: False)
    finding = missing_library(output, FILES, Environment(system_packages=("libpng-dev",)))
    assert (finding.code, finding.severity) == ("missing-package", "review")
    with pytest.raises(GraderError, match=package):
        missing_library(output, FILES, Environment(system_packages=("libpng-dev", package)))


@needs("dpkg-query")
def test_a_promise_that_was_kept_is_no_error():
    assert (
        missing_library(no_header("bash/x.h"), FILES, Environment(system_packages=("bash",))).severity
        == "review"
    )


@pytest.mark.parametrize(
    "output",
    [
        no_header("learner.hpp", '"'),
        no_header("Net.hpp"),
        no_header("iostraem"),
        "-- Could NOT find OpenMP\nmain.cpp:3:1: error: expected ';'",
        "/usr/bin/ld: cannot find -lown",
        "Main.java:1: error: package org.me does not exist",
    ],
)
def test_the_students_own_files_are_no_system_package(output):
    assert missing_library(output, FILES, Environment()) is None


@needs("g++")
@pytest.mark.parametrize("options", ["-e", "+e"])
def test_a_real_missing_header(tmp_path, options):
    files = {"build.bash": f"set {options}; g++ a.cpp; echo ./a.out", "a.cpp": "#include <Paint9/Paint.h>\n"}
    report = started(tmp_path, files)
    assert (codes(report)[-1], report.findings[-1].place, report.needs_review) == (
        "missing-package",
        "a.cpp:1",
        True,
    )
    report = started(tmp_path, files, system_packages=("libpaint9-dev",))
    assert (report.status, report.score) == ("error", None)


@pytest.mark.parametrize(
    ("rest", "code", "line"),
    [
        ("print(error, file=sys.stderr)\n1 / 0", "crashed", 6),
        ("traceback.print_exc()\n1 / 0", "crashed", 6),
        ("print(error)", "crashed", None),
        ("sys.exit(error)", "missing-package", None),
        ("raise RuntimeError('no plots') from error", "missing-package", 5),
    ],
)
def test_a_caught_import_error_is_the_cause_only_if_it_ends_the_program(tmp_path, rest, code, line):
    (finding,) = started(tmp_path, {"build.bash": BUILD, "main.py": CATCH + rest}).findings
    assert (finding.code, finding.line) == (code, line)


@pytest.mark.parametrize("last", ["1 / 0", "pass"])
def test_nor_is_it_when_the_script_runs_the_program(tmp_path, last):
    files = {"build.bash": "python3 main.py", "main.py": f"{CATCH}print(error, file=sys.stderr)\n{last}"}
    assert codes(started(tmp_path, files))[1:] == ["build-runs-program", "crashed"]


@pytest.mark.parametrize(("module", "may_be_theirs"), [("torch", False), ("my_buffer", True)])
def test_nobody_is_told_to_hand_in_torch(module, may_be_theirs):
    hint = missing_module(f"No module named '{module}'", FILES, Environment()).hint
    assert ("your own code" in hint, ".py" in hint) == (may_be_theirs, False)


@pytest.mark.parametrize(("name", "review"), [("模型.txt", True), ("model.txt", False)])
def test_a_file_whose_name_may_have_been_misread_asks_for_review(tmp_path, name, review):
    assert started(tmp_path, {"main.py": f"open('{name}')", "─ú.txt": ""}).needs_review == review
