import json
import zipfile
from importlib.metadata import version

import pytest
from msgspec.structs import replace

from qgrader.assignment import Assignment, ChainRules, Environment, Limits, load_assignment
from qgrader.classroom.gradescope.bundle import write_bundle
from qgrader.errors import UsageError
from tests.support import qgrade


def test_the_command_prints_the_settings_and_overwrites_only_when_told(tmp_path):
    target = tmp_path / "autograder.zip"
    target.write_text("mine")
    assert qgrade("bundle", "gradescope", "-o", target).returncode == 2
    assert target.read_text() == "mine"
    done = qgrade("bundle", "gradescope", "-o", target, "--force")
    assert "2,304 MB or more (the default is 768 MB)" in done.stdout
    assert "20 minutes or more (the default is 10)" in done.stdout
    assert "no secret seed" in done.stderr
    assert target.stat().st_mode & 0o077 == 0
    assert zipfile.ZipFile(target).getinfo("run_autograder").external_attr >> 16 & 0o100


def test_json_is_one_document_and_only_a_zip_will_do(tmp_path):
    done = qgrade("bundle", "gradescope", "-o", tmp_path / "a.zip", "--json")
    assert json.loads(done.stdout)["settings"]["timeout_minutes"] == 20
    assert qgrade("bundle", "gradescope", "-o", tmp_path / "a.tar.gz").returncode == 2


def test_the_assignment_travels_whole_but_for_this_machines_python(tmp_path):
    environment = Environment(("numpy", "msgspec>=0.1", "some-course-package"), "/opt/course/bin/python")
    assignment = Assignment(seed=2**62, chain=ChainRules(hidden=5), environment=environment)
    bundle = write_bundle(tmp_path / "a.zip", assignment)
    zipfile.ZipFile(bundle.file).extractall(tmp_path)
    assert load_assignment(tmp_path / "assignment.toml") == replace(
        assignment, environment=replace(environment, python=None)
    )
    assert len(bundle.warnings) == 1 and "environment.python" in bundle.warnings[0]
    requirements = (tmp_path / "requirements.txt").read_text()
    assert "some-course-package" in requirements and "py7zr" in requirements and "pytest" not in requirements
    assert f"numpy=={version('numpy')}" in (tmp_path / "constraints.txt").read_text().split()


def test_an_import_name_becomes_the_name_that_pip_knows(tmp_path):
    bundle = write_bundle(tmp_path / "a.zip", Assignment(environment=Environment(("_pytest",))))
    assert bundle.packages == ["pytest"]


def test_a_package_name_cannot_be_an_option_for_pip(tmp_path):
    with pytest.raises(UsageError, match=r"environment\.packages"):
        write_bundle(tmp_path / "a.zip", Assignment(environment=Environment(("--no-deps",))))


def test_limits_are_set_against_the_platforms(tmp_path):
    small = Limits(build_seconds=30, run_seconds=20, memory_megabytes=256)
    settings = write_bundle(tmp_path / "a.zip", Assignment(seed=1, limits=small)).settings
    assert (settings.memory_megabytes, settings.timeout_minutes) == (768, 10)
    bundle = write_bundle(tmp_path / "a.zip", Assignment(seed=1, limits=Limits(run_seconds=600)))
    assert bundle.settings.timeout_minutes == 40
    assert "more than Gradescope allows" in bundle.warnings[0]
