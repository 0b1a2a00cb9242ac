import pytest

from qgrader.assignment import Assignment, Limits
from qgrader.grading import open_submission
from tests.grading.agents import BUILD, grade, model_json, program, submission
from tests.support import codes, needs, only

START_ONLY = Assignment(points=only(build=10, start=10))
BATCH = """@echo off
rem It's a build (really)
setlocal
set OUT=..\\bin
if not exist %OUT% mkdir %OUT%
copy /Y main.py %OUT%\\agent.py >nul
if errorlevel 1 (
    echo Couldn't copy
    exit /b 1
)
echo.
echo Build's done (no errors).
echo To run: py %OUT%\\agent.py
pause
"""


def build(tmp_path, script, name="build.bash", extra=(), **options):
    return grade(tmp_path, {"build.bash": None, name: script, **dict(extra)}, START_ONLY, **options)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("build.bash", "set -ex\r\ncd .\r\necho 'To run: python3 main.py'\r\n"),
        ("build.bash", BUILD.encode("utf-8-sig")),
        ("build.bash", BUILD.encode("utf-16")),
        ("build.bash", "# Exécution\necho 'To run: python3 main.py'".encode("cp1252")),
        (
            "build.bash",
            "mkdir -p ../bin; cp * ../bin; echo 'To execute, do:'; echo 'cd ../bin; python main.py'",
        ),
        ("build.bash", 'set -e; pip install numpy; echo "To run: python3 $PWD/main.py"'),
        ("build.bash", "cat <<END\nTo run:\npython3 main.py\nEND\n"),
        ("build.bash", "echo python3 main.py\nread -n 1 -p 'Press any key'\n"),
        (
            "build.bash",
            'set -e; clear; tput setaf 2; echo "$(tput bold)To run:$(tput sgr0) python3.9 main.py"',
        ),
        ("build.bash", BUILD + "pause"),
        (
            "build.bash",
            "set -e\npython3 - <<END\nreader = 1\nread = reader\nEND\necho; read -p Key && " + BUILD[12:],
        ),
        ("build.bash", 'set -e; echo main.py | while read name; do test -f "$name"; done\n' + BUILD),
        ("build.bash", "set -e; sudo apt-get install -y python3\n" + BUILD),
        ("build.bash", "echo “To run:\u00a0Python\u00a0main.py”"),
        ("build.bat", BATCH.replace("\n", "\r\n")),
        ("build.bat", 'echo "To run: python3 main.py"'),
    ],
)
def test_script_forms(tmp_path, name, script):
    report = build(tmp_path, script, name)
    assert report.score == 20
    assert set(codes(report)) <= {"windows-line-endings"}


def test_a_helper_script_needs_no_run_bit_or_unix_line_endings(tmp_path):
    source = ("#!/usr/bin/env python3\n" + program()).replace("\n", "\r\n")
    report = build(
        tmp_path, "echo ./run.sh", extra={"run.sh": "#!/bin/bash\r\n./main.py\r\n", "main.py": source}
    )
    assert report.score == 20


@pytest.mark.parametrize(
    ("printed", "command"),
    [
        ("To run the demo: python3 demo.py\nTo run the agent: python3 main.py", "python3 main.py"),
        ("Go to the agent folder and run python3 play.py", "cd agent && python3 play.py"),
        ("To run: python3 agent\\play.py", "python3 agent/play.py"),
        ("To run:\nsource venv/bin/activate\npython main.py", "python main.py"),
        ("To run: venv/Scripts/python.exe main.py", "python3 main.py"),
        ("Run: python3 strict.py --start from saved", "python3 strict.py --start from saved"),
        ("Run: python3 strict.py --start from saved to see", "python3 strict.py --start from saved"),
        ("To run: python3 agent", "python3 agent"),
        ("To run: cd agent && make && python3 play.py", "cd agent && python3 play.py"),
        ("To run: ./main.py", "python3 ./main.py"),
    ],
)
def test_of_several_readings_the_one_that_answers_counts(tmp_path, printed, command):
    extra = {
        "demo.py": "print('Episode 1')",
        "agent/play.py": program(""),
        "agent/__main__.py": "import play",
    }
    extra["strict.py"] = program("assert sys.argv[1:] == ['--start', 'from', 'saved']")
    report = build(tmp_path, f"echo '{printed}'", extra=extra)
    assert (report.score, codes(report), report.check("build").metrics["command"]) == (20, [], command)


@needs("javac")
def test_java_source_as_windows_saves_it_compiles(tmp_path):
    source = {
        "A.java": "class A { int café, œuf = B.été; } // 5 €\r\n".encode("cp1252"),
        "B.java": "class B { static int été; }".encode("utf-8-sig"),
    }
    assert (
        build(tmp_path, "set -e; javac -J-XX:TieredStopAtLevel=1 *.java\n" + BUILD, extra=source).score == 20
    )


def test_java_in_an_encoding_that_the_script_names_is_left_alone(tmp_path):
    source = dict.fromkeys(["A.java", "A.original"], "int 速度;".encode("gbk"))
    script = "set -e; : javac -encoding GBK A.java; cmp A.java A.original\n" + BUILD
    assert build(tmp_path, script, extra=source).score == 20


@pytest.mark.parametrize(("encoding", "review"), [("gbk", True), ("utf-8", False)])
def test_an_error_that_a_guessed_encoding_may_explain_asks_for_review(tmp_path, encoding, review):
    script = "echo 'A.java:1: error: illegal character' >&2; exit 1"
    assert build(tmp_path, script, extra={"A.java": "int 速度;".encode(encoding)}).needs_review == review


def test_nothing_starts_after_a_compiler_error(tmp_path):
    assert build(tmp_path, BUILD + "echo 'a.cpp:1: error: x' >&2; false").check("start").status == "skipped"


def test_a_command_from_the_script_that_finds_nothing_asks_for_review(tmp_path):
    report = build(tmp_path, "for name in main; do python3 $name.py; done")
    assert (codes(report)[-1], report.needs_review) == ("crashed", True)


def test_only_a_guess_is_doubted(tmp_path):
    folder = submission(tmp_path, {"build.bash": "echo To run: python3 main.py to see it"})
    with open_submission(folder, START_ONLY) as launcher:
        doubts = [[finding.code for finding in launcher.build.doubt(one)] for one in launcher.build.commands]
    assert doubts == [["guessed-command"], []]


def test_a_batch_line_that_was_not_translated_asks_for_review(tmp_path):
    report = build(tmp_path, "for %%f in (*.py) do echo %%f\necho python main.py", "build.bat")
    assert (codes(report), report.needs_review) == (["build-failed"], True)


@pytest.mark.parametrize(
    ("printed", "code", "review"),
    [
        ("To run: python3 mian.py", "crashed", False),
        ("To run: python3 mian.py --load from x", "crashed", True),
        ("To run: double-click the icon", "no-run-command", True),
        ("Ready to run.", "no-run-command", False),
    ],
)
def test_only_a_command_that_may_have_been_misread_asks_for_review(tmp_path, printed, code, review):
    report = build(tmp_path, f"echo '{printed}'")
    assert (codes(report), report.needs_review) == ([code], review)


def test_of_several_readings_the_failure_in_the_students_code_is_shown(tmp_path):
    report = build(tmp_path, "echo 'python3 agent\\play.py'", extra={"agent/play.py": "1 / 0"})
    assert report.findings[0].place == "agent/play.py:1"


@needs("make", "g++")
def test_make_rebuilds_a_program_that_was_handed_in(tmp_path):
    files = {
        "Makefile": "zz: run.sh\n\tcp run.sh zz\n",
        "run.sh": "python3 main.py",
        "zz": b"\x7fELF" + bytes(99),
    }
    report = build(tmp_path, "make; echo ./zz", extra=files)
    assert (report.score, codes(report)) == (20, ["compiled-file"])


def test_a_script_that_fails_in_silence_is_told_why(tmp_path):
    report = build(tmp_path, BUILD + "[ -d logs ] && rm -r logs")
    assert (report.score, codes(report)) == (10, ["build-failed"])
    assert "last command" in report.findings[0].hint


def test_nothing_starts_after_a_script_says_that_it_failed(tmp_path):
    assert build(tmp_path, BUILD + "exit 1\n").check("start").status == "skipped"


def test_installing_the_submission_itself_names_no_package(tmp_path):
    assert codes(build(tmp_path, "set -e; pip install -e .\n" + BUILD)) == ["build-failed"]


def test_the_example_command_fits_the_language(tmp_path):
    (finding,) = build(tmp_path, "true", extra={"Main.java": ""}).findings
    assert "To run: java Main" in finding.hint


@pytest.mark.parametrize(("check", "score"), [("true", 20), ("false", 0)])
def test_a_batch_file_may_jump(tmp_path, check, score):
    script = (
        f"@echo off\ncd ..\n{check}\nif errorlevel 1 goto Fail\necho To run: python3 main.py\ngoto :end\n"
        ":fail\necho Build failed\nexit /b 1\n:END\npause\n"
    )
    assert build(tmp_path, script, "build.bat").score == score


def test_the_script_runs_in_its_own_folder(tmp_path):
    files = {"build.bash": BUILD, "main.py": program(), "model.json": model_json()}
    nested = {f"my wörk/src/{name}": text for name, text in files.items()}
    assert grade(tmp_path, dict.fromkeys(files) | nested, START_ONLY).score == 20


def test_running_the_program_is_only_a_warning_even_if_that_run_fails(tmp_path):
    needs_stdin = program() + "print(count)"
    report = build(tmp_path, BUILD + "python main.py\n", extra={"main.py": needs_stdin})
    assert (report.score, codes(report), report.findings[0].line) == (20, ["build-runs-program"], 3)


def test_with_no_command_the_option_grades_the_rest(tmp_path):
    assert build(tmp_path, "true", command="python3 main.py").score == 10


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("python3 main.py", "build.bash"),
        (
            'cd "$(dirname "$0")"\nPY=$(command -v python3)\nif true; then "$PY" main.py "$@" | tee log; fi',
            "build.bash",
        ),
        (
            "export N=1; mkdir -p out && cp main.py model.json out && cd out && python3 main.py </dev/null",
            "build.bash",
        ),
        ("python3 main.py # show it\npython3 train.py\necho done", "build.bash"),
        ("@echo off\npy main.py\npause", "build.bat"),
    ],
)
def test_a_script_that_only_runs_the_program_loses_only_the_builds_points(tmp_path, script, name):
    report = build(tmp_path, script, name, {"train.py": ""})
    assert (report.score, codes(report), report.needs_review) == (
        10,
        ["no-run-command", "build-runs-program"],
        False,
    )


@pytest.mark.parametrize(("first", "score"), [("true", 10), ("false", 0)])
def test_a_failed_script_gives_its_command_only_if_it_got_that_far(tmp_path, first, score):
    needs_stdin = {"main.py": program() + "print(count)"}
    assert build(tmp_path, f"set -e\n{first}\npython3 main.py", extra=needs_stdin).score == score


def test_the_scripts_own_path_may_hold_a_space(tmp_path):
    files = {"build.bash": 'echo "To run: python3 $(pwd)/main.py"', "main.py": program(""), "model.json": ""}
    nested = {f"Ann's $5 project/{name}": text for name, text in files.items()}
    assert grade(tmp_path, dict.fromkeys(files) | nested, START_ONLY).score == 20


@needs("g++")
def test_a_compiler_error_is_quoted_with_its_place(tmp_path):
    source = {"main.cpp": b"int main() {\n  return caf\xe9 + missing;\n}\n"}
    (stopped,) = build(tmp_path, "#!/bin/bash -e\ng++ main.cpp\necho ./a.out", extra=source).findings
    assert (stopped.code, stopped.place, "error" in stopped.output) == ("build-failed", "main.cpp:2", True)
    carried_on = build(tmp_path, "g++ main.cpp\necho ./a.out", extra=source)
    assert (codes(carried_on), carried_on.findings[0].place) == (
        ["build-ignores-error", "crashed"],
        "main.cpp:2",
    )


@pytest.mark.parametrize("options", ["-e", "+e"])
def test_a_missing_compiler_is_our_error(tmp_path, monkeypatch, options):
    monkeypatch.setattr("qgrader.players.missing.find_tool", lambda name: False)
    report = build(tmp_path, f"set {options}; PATH=/nowhere javac Main.java; echo ./missing")
    assert (report.status, report.score) == ("error", None)


@needs("g++")
def test_a_misspelled_command_or_a_faked_missing_compiler_is_the_students(tmp_path):
    (finding,) = build(tmp_path, "set -e\njavacc Main.java").findings
    assert (finding.code, finding.place) == ("build-failed", "build.bash:2")
    assert codes(build(tmp_path, "echo 'g++: command not found' >&2; exit 127")) == ["build-failed"]


def test_installing_an_unpromised_package_asks_for_review(tmp_path):
    report = build(tmp_path, "set -e; pip install torch\n" + BUILD)
    assert (codes(report), report.needs_review) == (["missing-package"], True)


def test_after_a_hanging_build_the_saved_model_plays(tmp_path):
    report = grade(tmp_path, {"build.bash": "sleep 20"}, Assignment(limits=Limits(build_seconds=0.3)))
    assert (report.score, codes(report)) == (10 + 30, ["time-limit"])
