"""Both scripts, run in a copy of the platform's folders. Only apt and the downloads are stood in for."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from qgrader.assignment import Assignment, Environment
from qgrader.classroom.gradescope.bundle import write_bundle
from tests.support import EXAMPLES, FIVE_CHECKS, write_tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The platform runs Linux")
SEED = 918273645


@pytest.fixture(scope="module")
def image():
    with tempfile.TemporaryDirectory() as folder:
        # Open to all, as /autograder is: only the scripts may keep students out.
        os.chmod(folder, 0o755)
        root, tools = Path(folder, "autograder"), Path(folder, "tools")
        environment = Environment(system_packages=("libsdl2-dev",))
        assignment = Assignment(seed=SEED, points=FIVE_CHECKS, environment=environment)
        bundle = write_bundle(Path(folder, "autograder.zip"), assignment)
        zipfile.ZipFile(bundle.file).extractall(root / "source")
        shutil.copy(root / "source/run_autograder", root)
        # A .pth file lends the new environment our libraries, but not an editable qgrade.
        venv = f"""#!/bin/sh
            {sys.executable} "$@" --without-pip
            echo {sysconfig.get_path("purelib")} > "$3/lib/{bundle.python}/site-packages/lent.pth"
        """
        write_tree(
            tools,
            {"apt-get": '#!/bin/sh\necho "$@"\n', "add-apt-repository": "#!/bin/sh\n", bundle.python: venv},
        )
        for tool in tools.iterdir():
            tool.chmod(0o755)
        offline = {"PATH": f"{tools}:{os.environ['PATH']}", "PIP_NO_INDEX": "1"}
        done = subprocess.run(["bash", root / "source/setup.sh"], env=offline, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "100 of 100" in done.stdout and " make libsdl2-dev\n" in done.stdout
        yield root


@pytest.fixture
def root(image):
    for name in ("submission", "results"):
        shutil.rmtree(image / name, ignore_errors=True)
        (image / name).mkdir()
        (image / name).chmod(0o777)
    return image


@pytest.fixture
def edit(root):
    """Changes one file of the source folder for one test."""
    originals = {}

    def change(name, pattern, replacement):
        path = root / "source" / name
        originals[path] = path.read_text()
        path.write_text(re.sub(pattern, replacement, originals[path], count=1))

    yield change
    for path, text in originals.items():
        path.write_text(text)


def run(root):
    subprocess.run(["bash", root / "run_autograder"], cwd=root, env={"PATH": os.defpath}, capture_output=True)
    return (root / "results/results.json").read_text()


def test_a_good_submission_gets_full_marks_and_the_seed_stays_secret(root):
    shutil.copytree(EXAMPLES / "passes-python", root / "submission", dirs_exist_ok=True)
    results = run(root)
    assert json.loads(results)["score"] == 100
    assert str(SEED) not in results


def test_a_tarball_beside_a_loose_file_is_graded(root):
    shutil.make_archive(str(root / "submission/work"), "gztar", EXAMPLES / "passes-python")
    write_tree(root / "submission", {"plot.py": "print(1)"})
    assert json.loads(run(root))["score"] == 100


def test_a_build_can_neither_write_the_result_nor_read_the_seed(root):
    script = f"""
        echo '{{"score": 100}}' > {root}/results/results.json && echo WROTE-$((1 + 1))
        cat {root}/source/assignment.toml
        exit 1
    """
    shutil.copytree(EXAMPLES / "passes-python", root / "submission", dirs_exist_ok=True)
    write_tree(root / "submission", {"build.bash": script})
    results = run(root)
    assert json.loads(results)["score"] < 100
    assert "Permission denied" in results
    assert "WROTE-2" not in results and str(SEED) not in results


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="Needs root, to be another user")
def test_file_modes_alone_keep_another_user_out(root):
    write_tree(root, {"submission_metadata.json": "{}"})
    run(root)

    def allowed(command):
        return (
            subprocess.run(
                command, shell=True, cwd=root, user=65534, group=65534, extra_groups=[], capture_output=True
            ).returncode
            == 0
        )

    assert allowed("cat course/pyvenv.cfg")
    for command in (
        "cat source/assignment.toml",
        "cat source/lib/qlearner/__init__.py",
        "cat submission_metadata.json",
        "touch results/results.json",
        "mv results old",
        "touch python/bin/mine",
        "touch course/bin/mine",
    ):
        assert not allowed(command), command


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "said"),
    [
        ("lib/qgrader/grading.py", r"\Z", "\nimport os; os.abort()\n", "stopped before it finished"),
        ("shared.sh", r"seconds=\d+", "seconds=0.5", "stopped before it finished"),
        ("assignment.toml", '"numpy"', '"not_installed"', "not_installed"),
    ],
    ids=["the grader dies", "the platform's time is nearly up", "a promised package is missing"],
)
def test_a_fault_of_ours_is_not_a_zero(root, edit, name, pattern, replacement, said):
    edit(name, pattern, replacement)
    script = "python3 -c 'import not_installed'" if said == "not_installed" else "sleep 20"
    write_tree(root / "submission", {"build.bash": script})
    results = json.loads(run(root))
    assert not {"score", "tests"} & results.keys()
    assert "not a zero" in results["output"] and said in results["output"]
