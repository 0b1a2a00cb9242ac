import json
import sys
import zipfile
from importlib.metadata import version

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from qgrader.assignment import (
    Assignment,
    ChainRules,
    Environment,
    LateRules,
    Limits,
    PlayRules,
    load_assignment,
)
from qgrader.classroom.gradescope.bundle import write_bundle
from qgrader.classroom.gradescope.requirements import course_needs
from qgrader.classroom.gradescope.settings import needed_settings
from qgrader.cli.bundle import app
from qgrader.errors import UsageError
from qgrader.sandbox.python import Interpreter
from tests.support import FIVE_CHECKS, only, write_tree


def bundle(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_command_prints_the_settings_and_overwrites_only_when_told(tmp_path):
    target = tmp_path / "autograder.zip"
    write_tree(tmp_path, {target.name: "mine", "a.toml": "[manual]\nreport = 25\n[late]\n"})
    with pytest.raises(UsageError, match="--force"):
        bundle("-o", target)
    assert target.read_text() == "mine"
    done = bundle("-o", target, "--force", "-a", tmp_path / "a.toml")
    for said in ("Autograder points   100", "2.0 CPU, 3.0 GB RAM", "report (25)", "do not take it off again"):
        assert said in done.stdout
    assert "no secret seed" in done.stderr
    assert target.stat().st_mode & 0o077 == 0
    assert zipfile.ZipFile(target).getinfo("run_autograder").external_attr >> 16 & 0o100


def test_json_is_one_document_and_only_a_zip_will_do(tmp_path):
    assert json.loads(bundle("-o", tmp_path / "a.zip", "--json").stdout)["settings"]["cpus"] == 2
    with pytest.raises(UsageError, match="takes a zip"):
        bundle("-o", tmp_path / "a.tar.gz")


def unpacked(folder, assignment):
    made = write_bundle(folder / "a.zip", assignment)
    zipfile.ZipFile(made.file).extractall(folder)
    return made, lambda name: (folder / name).read_text()


def test_the_assignment_travels_whole_but_for_this_machines_python(tmp_path):
    environment = Environment(("numpy", "some-course-package"), sys.executable, ("libsdl2-dev",))
    assignment = Assignment(
        seed=2**62,
        chain=ChainRules(hidden=5),
        environment=environment,
        manual={"my report": 5},
        late=LateRules(7),
    )
    made, read = unpacked(tmp_path, assignment)
    assert load_assignment(tmp_path / "assignment.toml") == replace(
        assignment, environment=replace(environment, python="../course/bin/python")
    )
    assert len(made.warnings) == 1 and "lacks some-course-package" in made.warnings[0]
    assert "g++ make libsdl2-dev)" in read("shared.sh")
    assert "py7zr" in read("requirements.txt")
    assert not any(name in read("requirements.txt") for name in ("pytest", "gymnasium", "distributed"))
    assert f"numpy=={version('numpy')}" in read("constraints.txt").split()


def test_a_courses_own_game_travels_with_gymnasium_and_models_need_no_compiler(tmp_path, monkeypatch):
    code = "import gymnasium\ngymnasium.register('Own-v0', 'gymnasium.envs.toy_text:FrozenLakeEnv')"
    monkeypatch.syspath_prepend(write_tree(tmp_path / "site", {"own_lake/__init__.py": code}))
    play = PlayRules("own_lake:Own-v0", 0.7, 0, 10, 50, {"is_slippery": False})
    made, read = unpacked(tmp_path, Assignment(seed=1, points=only(play=100), play=play))
    assert load_assignment(tmp_path / "assignment.toml").play == play
    assert read("lib/own_lake/__init__.py") == code
    assert "gymnasium[box2d]" in read("requirements.txt")
    assert f"gymnasium=={version('gymnasium')}" in read("constraints.txt").split()
    assert (made.system_packages, read("course-requirements.txt")) == ([], "")
    with pytest.raises(UsageError, match="discrete"):
        write_bundle(tmp_path / "b.zip", Assignment(play=PlayRules("Pendulum-v1")))


@pytest.fixture
def course(tmp_path):
    """The packages of a Python that is not qgrade's."""
    for name, release, module, needs in [
        ("scikit_learn", "1.2.3", "sklearn", ["numpy"]),
        ("numpy", "1.26.4", "numpy", []),
        ("torch", "2.5.1+cu121", "torch", []),
        ("keras", "3.1", "keras", []),
        ("stable_baselines3", "2.3.0", "stable_baselines3", ["torch", "tqdm; extra == 'extra'"]),
        ("lab", "0.1", "lab", ["numpy>=1"]),
    ]:
        record = f"{name}-{release}.dist-info"
        headers = [f"Name: {name}", f"Version: {release}", *(f"Requires-Dist: {need}" for need in needs)]
        files = {f"{record}/METADATA": "\n".join(headers), f"{record}/RECORD": f"{module}/__init__.py,,"}
        write_tree(tmp_path, files | {f"{module}/__init__.py": ""})
    write_tree(tmp_path, {"lab-0.1.dist-info/direct_url.json": "{}"})
    return lambda *promised: course_needs(promised, Interpreter("", "", "3.10", [str(tmp_path)]))


def test_versions_and_pips_names_come_from_the_courses_python(course):
    needs = course("sklearn", "tkinter", "json")
    assert needs.requirements_file() == b"scikit-learn\n"
    assert (needs.pins, needs.unpinned) == (["numpy==1.26.4", "scikit-learn==1.2.3"], [])
    assert course("PIL", "numpy>=2").pins == []
    assert course("PIL").unpinned == ["pillow"]


@pytest.mark.parametrize("promise", ["torch", "stable-baselines3", "keras"])
def test_torch_comes_without_cuda(course, promise):
    needs = course(promise)
    assert b"/whl/cpu\n" in needs.requirements_file() and "torch==2.5.1" in needs.pins


def test_the_courses_own_package_is_copied_and_not_sought_on_pypi(course):
    needs = course("lab")
    assert [path.name for path in needs.copied] == ["lab", "lab-0.1.dist-info"]
    assert needs.requirements_file() == b"numpy>=1\n"


def test_a_package_name_cannot_be_an_option_for_pip(course):
    with pytest.raises(UsageError, match=r"environment\.packages"):
        course("--no-deps")


def test_limits_are_set_against_the_platforms(tmp_path):
    def settings(points, **limits):
        found = needed_settings(Assignment(points=points, limits=Limits(**limits)))
        return found.cpus, found.preset_megabytes, found.timeout_minutes

    assert settings(FIVE_CHECKS) == (2, 3072, 30)
    assert settings(FIVE_CHECKS, build_seconds=30, run_seconds=20, memory_megabytes=1280) == (1, 1536, 10)
    assert settings(only(chain=1)) == (2, 3072, 20)
    assert settings(only(chain=1, network=1, replay=1, explore=1)) == (2, 3072, 30)
    assert settings(only(model=1, balance=1)) == (1, 1536, 10)
    huge = Assignment(seed=1, points=FIVE_CHECKS, limits=Limits(run_seconds=600, memory_megabytes=6000))
    made = write_bundle(tmp_path / "a.zip", huge)
    assert (made.settings.cpus, made.settings.timeout_minutes) == (4, 40)
    assert "largest preset" in made.warnings[0] and "run_seconds = 160 fits" in made.warnings[1]
