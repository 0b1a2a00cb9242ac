import os
import py_compile
import re

import pytest

from qgrader.assignment import Environment
from qgrader.errors import GraderError
from qgrader.sandbox import find_tool, watchdog
from qgrader.sandbox.packages import package_files
from tests.support import needs, write_tree


def test_ordinary_shell_work(run):
    script = """set -e
    mkdir ../bin; echo 'echo ran' > a; chmod 755 a; touch -d 2020-01-01 a; cp -p a b
    mv b ../bin/c; ln -s ../bin/c d; ln a e; ./d; date -r ../bin/c +%Y
    tar cf t.tar a; tar xf t.tar; cat <(echo piped); echo warned > /dev/stderr
    timeout 0.05 sleep 5 || echo survived"""
    assert run(script)[1:] == (0, "ran\n2020\npiped\nsurvived\n", "warned\n")


@needs("javac", "g++", "make")
def test_compilers(run):
    files = {
        "A.java": 'class A { public static void main(String[] a) { System.out.println("java"); } }',
        "a.cpp": 'extern "C" int puts(const char*); int main() { puts("c++"); }',
        "Makefile": "all: a a.jar\na.jar:\n\tjavac A.java && jar cfe a.jar A A.class\n",
    }
    assert (
        run("make -sj2 && ./a && java -jar a.jar", files=files, memory_megabytes=512).stdout == "c++\njava\n"
    )


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(run, method):
    code = f"""import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(pool.map(abs, [-1, -2, -3]))"""
    assert run("python a.py", files={"a.py": code})[1:] == (0, "[1, 2, 3]\n", "")


def test_pip_and_venv_work_offline(run):
    files = {"requirements.txt": "# pinned\r\nNumPy==1.0\r\ncolorama; os_name == 'nt'\r\n".encode("utf-16")}
    script = """set -e
    pip3 install -r requirements.txt; python3 -m pip install --user --upgrade pip 'numpy>=1'
    python3 -m venv .venv; source .venv/bin/activate; pip install --timeout 5 numpy
    python -c 'import numpy, sys; print(sys.prefix)'; pip install numpy torch==2.0"""
    ending = run(script, files=files)
    assert "/.venv\n" in ending.stdout
    assert (ending.exit_code, ending.stderr) == (1, "ERROR: No matching distribution found for torch\n")


def test_exactly_the_promised_packages_can_be_imported(run):
    ending = run(
        code="import jinja2, markupsafe; print('ok'); import numpy", environment=Environment(("Jinja2",))
    )
    assert ending.stdout == "ok\n"
    assert "No module named 'numpy'" in ending.stderr


def test_another_interpreter_and_its_compiled_files(run, course, tmp_path):
    environment = course({"lone.py": "print('ours')", "other.py": ""}, "lone")
    py_compile.compile(str(next(tmp_path.glob("course/lib/*/site-packages/lone.py"))))
    ending = run("python -v -c 'import lone, other'", environment=environment)
    assert ending.stdout == "ours\n"
    assert ".pyc matches" in next(line for line in ending.stderr.splitlines() if "lone.cpython" in line)
    assert "No module named 'other'" in ending.stderr


@pytest.mark.parametrize("name", ["scikit-learn", "sklearn", "Scikit_Learn>=1"])
def test_a_package_goes_by_either_name(tmp_path, name):
    files = {
        "scikit_learn-1.dist-info/RECORD": "sklearn/a.py,,\n../../bin/x,,",
        "scikit_learn-1.dist-info/METADATA": "Requires-Dist: scipy\nRequires-Dist: pandas; extra == 'docs'",
        "scipy-1.egg-info/top_level.txt": "scipy",
        "pandas-1.dist-info/RECORD": "pandas/a.py,,",
    }
    write_tree(tmp_path, files | {f"{module}/a.py": "" for module in ("sklearn", "scipy", "pandas")})
    assert {path.name for path in package_files([name], [tmp_path]) if not path.suffix} == {
        "sklearn",
        "scipy",
    }


def test_a_missing_interpreter_is_the_graders_fault(sandbox):
    with pytest.raises(GraderError, match="no-such"):
        sandbox(environment=Environment(python="/no-such/python"))


def test_a_broken_promise_stops_only_work_that_needs_it(run, course):
    environment = course({"tidy.py": "try: import sklearn\nexcept ImportError: pass"}, "tidy", "scikit-learn")
    optional = "try: import sklearn\nexcept ImportError: "
    assert run(code=f"{optional}print('fine')", environment=environment)[1:3] == (0, "fine\n")
    assert run(code="import tidy; import typo", environment=environment).exit_code == 1
    for command in (f'python -c "{optional}exit(1)"', "python -c 'import sklearn.svm' 2>&1; true"):
        with pytest.raises(GraderError, match=r"uses scikit-learn.*pip install scikit-learn"):
            run(command, environment=environment)


def test_a_package_without_bytecode_is_compiled_once_for_all_jobs(run, course):
    environment = course({"bare/__init__.py": "import bare.part", "bare/part.py": ""}, "bare")
    assert re.search(
        r"part.cpython-\d+.pyc matches", run("python -vc 'import bare'", environment=environment).stderr
    )


def test_loading_a_promised_package_is_not_charged_but_not_for_ever(run, course, monkeypatch):
    slow = "import gc, time; time.sleep(0.6)"
    options = {"environment": course({"heavy.py": slow}, "heavy"), "files": {"own.py": slow}}
    options |= {"seconds": 0.3, "idle": 0.3}
    assert run(code="import gc, heavy; print(gc.isenabled())", **options)[:3] == ("exit", 0, "True\n")
    assert run(code="import own", **options).reason == "idle"
    assert run(code="import heavy, own", **options).reason == "idle"
    monkeypatch.setattr(watchdog, "_IMPORT_SECONDS", 0.1)
    assert run('mkdir "$QGRADE_NOTES"importing; sleep 9', **options).reason == "idle"


def test_keras_brings_a_backend(run, course):
    environment = course({"keras.py": "", "jax.py": "", "torch.py": ""}, "keras")
    assert run("echo $KERAS_BACKEND; python -c 'import jax'", environment=environment)[1:3] == (0, "jax\n")


@pytest.mark.skipif(not find_tool("sdl2-config"), reason="needs SDL2")
@pytest.mark.slow
def test_sdl2_draws_without_a_screen(run):
    code = """#include <SDL2/SDL.h>
    int main() {
        if (SDL_Init(SDL_INIT_EVERYTHING)) return 1;
        SDL_Window *window = SDL_CreateWindow("cart", 0, 0, 64, 64, 0);
        return SDL_CreateRenderer(window, -1, SDL_RENDERER_ACCELERATED | SDL_RENDERER_PRESENTVSYNC) ? 0 : 2;
    }"""
    assert run("gcc a.c $(sdl2-config --cflags --libs) && ./a.out", files={"a.c": code})[:2] == ("exit", 0)


def test_the_tree_is_copied_and_paths_are_tidied(sandbox, tmp_path):
    box = sandbox({"src/a": "old"})
    box.write("src/a", b"new")
    box.write("src/more/b", b"er")
    with box.start("cat a more/b; echo; pwd; cd ..; pwd; rm -r src", "src", stdin=False) as process:
        assert box.tidy(process.wait().stdout) == "newer\nsrc\n.\n"
    assert box.start("true", "src", stdin=False).wait().exit_code == 1
    assert os.listdir(tmp_path / "tree/src") == ["a"]
    with pytest.raises(RuntimeError):
        box.write("late", b"")


@needs("g++")
def test_a_failing_build_reads_the_same_each_time(sandbox):
    def output():
        box = sandbox({"a.cpp": "int f(); int main() { return f(); }"})
        return box.tidy(box.start("g++ a.cpp; sh -c 'kill -SEGV $$'; true", "", stdin=False).wait().stderr)

    first = output()
    assert "undefined reference" in first and "Segmentation fault" in first
    assert output() == first
