import os
import subprocess
import sys

import pytest

from qgrader.assignment import Environment
from qgrader.errors import GraderError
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


def test_another_interpreter_and_its_compiled_files(run, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "course"], check=True)
    site = next((tmp_path / "course").glob("lib/*/site-packages"))
    write_tree(site, {"lone.py": "print('ours')", "other.py": ""})
    subprocess.run([sys.executable, "-m", "py_compile", site / "lone.py"], check=True)
    environment = Environment(("lone",), str(tmp_path / "course/bin/python"))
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


@pytest.mark.parametrize(
    "environment", [Environment(("no-such-package",)), Environment(python="/no-such/python")]
)
def test_a_broken_promise_is_the_graders_fault(sandbox, environment):
    with pytest.raises(GraderError, match="no-such"):
        sandbox(environment=environment)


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
