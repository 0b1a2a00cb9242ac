"""What a script's text shows, and how it is started on each system."""

import pytest

from qgrader.builds.commands import for_cmd, spellings
from qgrader.builds.script import Script

HERE = 'DIR=$( cd "$( dirname "$0" )" && pwd )'


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("javac *.java && cd ../bin && exec java Main", ["cd ../bin", "java Main"]),
        ("CXX=g++\n$CXX -o a a.cpp\nA=a\nif true; then ./$A; fi", ["CXX=g++", "A=a", "./$A"]),
        (HERE + '\npython3 "$DIR/main.py"', [HERE, 'python3 "$DIR/main.py"']),
        (HERE + '\n"$DIR/cart"', [HERE, '"$DIR/cart"']),
        ("(cd lib && make)\n./cart > log 2>&1 &", ["./cart"]),
        ("(cd bin; ./cart)", ["cd bin", "./cart"]),
        ("case $1 in\n  *) python3 main.py;;\nesac", ["python3 main.py"]),
        ("node main.js # it's slow", ["node main.js"]),
        ("cat <<END\npython3 main.py\nEND\n# ./cart\necho './a; ./b'", None),
        ("./configure && make\n/usr/bin/g++ a.cpp\npython3 -m venv v\npython3 --version", None),
    ],
)
def test_how_a_script_runs_the_program(text, steps):
    launches = Script("build.bash", text).launches()
    assert [[*launch.setup, launch.command] for launch in launches] == ([steps] if steps else [])


@pytest.fixture
def windows(monkeypatch):
    for module in ("script", "commands"):
        monkeypatch.setattr(f"qgrader.builds.{module}.sys", type("sys", (), {"platform": "win32"}))


def test_on_windows_cmd_runs_a_batch_file_and_bash_the_rest(windows):
    batch, bash = Script("src/build.bat", "", is_batch=True), Script("src/build.bash", "")
    assert (batch.shell, batch.invocation) == ("cmd", r".\build.bat")
    assert bash.shell == "bash" and bash.invocation.endswith(" build.bash")


def test_a_command_as_cmd_spells_it(windows):
    assert for_cmd("cd ../bin; ./cart.exe a/b") == r"cd ..\bin && .\cart.exe a/b"
    assert for_cmd(next(spellings("java -cp bin;lib Main"))) == 'java -cp "bin;lib" Main'
