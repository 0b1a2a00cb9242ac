import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.builds.run_command import find_run_commands
from tests.support import write_tree

PRINTED = [
    ("python3 main.py", "python3 main.py"),
    ("To run: python3 main.py", "python3 main.py"),
    ("To execute, do:\n\n\tjava Main\n", "java Main"),
    ("run java -cp . Main", "java -cp . Main"),
    ("To execute, do:\ncd ../bin; ./cart", "cd ../bin; ./cart"),
    ("To run:\n  cd ../bin\n  java Game\n", "cd ../bin && java Game"),
    ("Now cd bin and then run ./cart", "cd bin && ./cart"),
    ('Run "java Main" to start.', "java Main"),
    ("Run 'python3 main.py --play' and enjoy", "python3 main.py --play"),
    ("Run “java Main”.", "java Main"),
    ("Use `./cart --fast` to see it", "./cart --fast"),
    ("Done! You can now run python main.py.", "python main.py"),
    ("Type python3 -m agent to start the program", "python3 -m agent"),
    ("$ ./cart", "./cart"),
    ("  > java -jar cart.jar", "java -jar cart.jar"),
    ("student@lab:~/src$ ./cart", "./cart"),
    ("=== To run: ./cart ===", "./cart"),
    ("**Run:** `python3 main.py`", "python3 main.py"),
    ("\x1b[32mTo run:\x1b[0m \x1b[1m./cart\x1b[0m\r\n", "./cart"),
    ("To run: ./cart\nGood luck!\nSaved to ./model.json", "./cart"),
    ("To run: python3 main.py\nTo train: python3 train.py", "python3 main.py"),
    ("To train:\npython3 learn.py\nTo run:\npython3 main.py", "python3 main.py"),
    ("To run:\npython3 main.py\nTo retrain the network:\npython3 main.py --fresh", "python3 main.py"),
    ("To run: ./cart\nTo run with graphics: ./cart --window", "./cart"),
    ("To run the trained agent: python3 main.py", "python3 main.py"),
    ("To run: python3 test.py\nTo train: python3 train.py", "python3 test.py"),
    ("To run: python3 train.py", "python3 train.py"),
    ("╔═════╗\n║ ✅ Built ║\n║  ./cart  ║\n╚═════╝", "./cart"),
    ("🚀 python3 main.py 🎉", "python3 main.py"),
    ("Built → java Main", "java Main"),
    (r"To run:\n\t\033[32m./cart\033[0m\n", "./cart"),
    ("Usage: ./cart [--train]", "./cart"),
    ("./cart  # runs the demo", "./cart"),
    ("Run with: java Main (from this folder)", "java Main"),
    ("g++ -O2 main.cpp -o ./cart\n./cart", "./cart"),
    ('To run: python3 "my agent.py"', 'python3 "my agent.py"'),
    ('To run: "./cart --fast"', "./cart --fast"),
    ('To run: java -cp "lib/*:." Main', 'java -cp "lib/*:." Main'),
    ("To run: PYTHONPATH=src python3 -u -m agent", "PYTHONPATH=src python3 -u -m agent"),
    ("source .venv/bin/activate && python main.py", "source .venv/bin/activate && python main.py"),
    ("To run: .venv/bin/python main.py", ".venv/bin/python main.py"),
    ("To run: /srv/src/cart", "/srv/src/cart"),
    ("To run: bash run.sh", "bash run.sh"),
    ("To run: make run", "make run"),
    ("To run: py -3 main.py", "python3 main.py"),
    ("Run command: bin/cart", "bin/cart"),
    ("Command: java edu.cart.Main", "java edu.cart.Main"),
    ("Build complete. Run the program with the following command: java Main", "java Main"),
    ("Build finished -> python3 main.py", "python3 main.py"),
    ("Program: ./cart", "./cart"),
    ("Done. java -jar cart.jar", "java -jar cart.jar"),
    ("Zum Starten: python3 -W ignore main.py", "python3 -W ignore main.py"),
    ("运行：python3 main.py", "python3 main.py"),
    ("To run...python3 main.py", "python3 main.py"),
    ("Run <java Main> now", "java Main"),
    ("Run java Main now!", "java Main"),
    ("To run: cd ../bin, then java Main", "cd ../bin && java Main"),
    ("To run:\ncd ../bin\nthen\njava Main", "cd ../bin && java Main"),
    ("To run on Windows: ./cart.exe\nTo run on Linux: ./cart", "./cart"),
    ("Nothing to install. To run: python3 main.py\nGraphs: python3 graphs.py", "python3 main.py"),
    ("Usage:\n  ./cart      show it\n  ./cart --gui", "./cart"),
    ("Run: python3 main.py --start from saved", "python3 main.py --start from saved"),
    ("Run python3 main.py --render on --fast to see it", "python3 main.py --render on --fast"),
    ("Run python3 main.py --render on", "python3 main.py --render on"),
    ("python3 main.py --load from best", "python3 main.py --load from best"),
    ("To run: ./cart --layers [64,64] -- x", "./cart --layers [64,64] -- x"),
    ("To run: ./cart, or ./cart --fresh", "./cart"),
    ("To run: ./cart (add --train to train)", "./cart"),
    ("To run: ./cart -> shows the pole", "./cart"),
    ("To run: cd src && make && ./main", "cd src && make && ./main"),
    ("To run:\n  cd src\n  make -j2\n  ./main", "cd src && make -j2 && ./main"),
    ("To run: javac *.java; java Main", "javac *.java; java Main"),
    ("To run: python3 src", "python3 src"),
    ("To run: node main.js", "node main.js"),
    (
        "To run:\njupyter nbconvert --execute --to notebook a.ipynb",
        "jupyter nbconvert --execute --to notebook a.ipynb",
    ),
    ("To run: cargo run --release", "cargo run --release"),
    ("To run: poetry run python main.py", "poetry run python main.py"),
    ("To run: go to the folder and type ./cart", "./cart"),
    ("To run: make", "make"),
    (r"To run: java -cp bin;lib Main", 'java -cp "bin:lib" Main'),
    ("To run: python3 main.py < /dev/stdin", "python3 main.py < /dev/stdin"),
]
SILENT = [
    "",
    "Building...\nDone.",
    "Compiling java files",
    "java version 17",
    "Using python 3.11",
    "Compiled ./cart successfully",
    "g++ -O2 main.cpp -o ./cart",
    "make: Entering directory '/srv/src'",
    "Wrote ./model.json",
    "Checking node versions",
    "Ready to run with python installed",
    "To run: make sure that all is there",
    "/usr/bin/python3",
    "First run: python3 -m pip install numpy",
    "Requirement already satisfied: numpy in /opt/lib/site-packages (2.0.0)",
]


def find_run_command(stdout, stderr="", folder=Path("/nonexistent")):
    return next((reading.command for reading in find_run_commands(stdout, stderr, folder)), None)


@pytest.mark.parametrize(
    ("output", "command"),
    [
        ("To run: a.out", "./a.out"),
        ("To run:\nmain.py", "python3 main.py"),
        ("Now run debug/cart.", "./debug/cart"),
        ("To run: enjoy", None),
        ("Done: a.out", None),
        ("python3 debug", "python3 debug"),
        ("To run: guile main.py", "guile main.py"),
        ("To run: see notes.md", None),
        (r"To run: python3 debug\net.py", "python3 debug/net.py"),
        ("Go to ./debug and run ./cart", "./cart"),
        ("./a.out\n{folder}", "./a.out"),
        ("-- Build files have been written to: {folder}/debug", None),
    ],
)
def test_the_built_files_tell_programs_from_folders_and_words(tmp_path, output, command):
    write_tree(tmp_path, dict.fromkeys(["a.out", "main.py", "debug/cart", "debug/net.py", "notes.md"], ""))
    assert find_run_command(output.format(folder=tmp_path), folder=tmp_path) == command


@pytest.mark.parametrize(("output", "command"), PRINTED)
def test_finds_the_command(output, command):
    assert find_run_command(output) == command


@pytest.mark.parametrize("output", SILENT)
def test_prose_is_not_a_command(output):
    assert find_run_command(output) is None


@pytest.mark.parametrize("name", ["my project", "Ann's work (2)", "q in R & C", "$5 “best”"])
@pytest.mark.parametrize("form", ["python3 {}/a b.py", 'python3 "{}/a b.py"', "cd {} && python3 a b.py"])
def test_a_real_name_is_one_word_whatever_is_in_it(tmp_path, name, form):
    folder = tmp_path / name
    (reading,) = find_run_commands(f"To run: {form.format(folder)}", "", folder, [f"{name}/a b.py"])
    words = shlex.split(reading.command.replace("\\$", "$"))
    assert words in (["python3", f"{folder}/a b.py"], ["cd", str(folder), "&&", "python3", "a b.py"])


@pytest.mark.parametrize(
    ("output", "readings"),
    [
        ("To run: ./cart", {"./cart": False}),
        ("To run: ./cart to see it", {"./cart to see it": True, "./cart": False}),
        ("Run ./cart to see it", {"./cart": False, "./cart to see it": True}),
        ("Run: ./cart --start from saved", {"./cart --start from saved": False, "./cart --start": True}),
        ("To run: ./a\nTo run the demo: ./b", {"./a": True, "./b": False}),
        ("To run: ./a\nTo run it slowly: ./a --slow", {"./a": False, "./a --slow": False}),
        ("To run: cd a && make && ./b", {"cd a && make && ./b": False, "cd a && ./b": False}),
    ],
)
def test_the_order_of_readings_and_which_are_guesses(output, readings):
    assert find_run_commands(output, "", Path("/nonexistent")) == list(readings.items())


def test_stderr_counts_only_when_it_announces_the_command():
    assert find_run_command("", "+ javac Main.java\n+ java Main\njava Main") is None
    assert find_run_command("", 'echo "To run: java Wrong"\nTo run: java Main') == "java Main"


@given(
    st.sampled_from(PRINTED), st.integers(0, 60), st.integers(0, 5), st.text(max_size=20), st.integers(1, 500)
)
def test_damaged_output_gives_a_command_or_none(printed, at, cut, junk, repeats):
    output = printed[0][:at] + junk * repeats + printed[0][at + cut :]
    command = find_run_command(output, output)
    assert command is None or (command.strip() and "\n" not in command and "\0" not in command)


@pytest.mark.parametrize(
    "command",
    ["python3 main.py", "python3 train.py", "python3 to.py"],
)
def test_the_kits_own_line_reads_as_any_other_would(tmp_path, command):
    line = f"To run: {command}\n"
    assert find_run_commands(line, "", tmp_path) == find_run_commands(f"\n{line}", "", tmp_path)
