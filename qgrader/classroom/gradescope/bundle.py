"""The autograder package: two scripts, the assignment, and a copy of the qgrade that is running."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader.archives import write_archive
from qgrader.assignment import Assignment
from qgrader.classroom.gradescope.requirements import (
    grader_requirements,
    installed_versions,
    promised_requirements,
)
from qgrader.classroom.gradescope.settings import Settings, needed_settings
from qgrader.errors import GraderError
from qgrader.reports.gradescope import render_no_score
from qgrader.starters import given_files
from qgrader.starters.course_files import render

_PACKAGES = ("qgrader", "qlearner")


class Bundle(msgspec.Struct, frozen=True):
    file: str
    points: float
    python: str
    packages: list[str]
    settings: Settings
    warnings: list[str]


def write_bundle(target: Path, assignment: Assignment) -> Bundle:
    settings = needed_settings(assignment)
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    promised = promised_requirements(assignment.environment.packages)
    requirements = grader_requirements() + promised
    portable = replace(assignment, environment=replace(assignment.environment, python=None))
    shared = (
        _script("shared.sh").replace("@PYTHON@", python).replace("@SECONDS@", str(settings.grading_seconds))
    )
    files: dict[str, bytes | Path] = {
        "setup.sh": _script("setup.sh").encode(),
        "run_autograder": _script("run_autograder").encode(),
        "shared.sh": shared.encode(),
        "assignment.toml": render("assignment.toml", assignment=portable, staff=True),
        "provisional.json": render_no_score("Grading stopped before it finished."),
        "requirements.txt": _lines(requirements),
        "constraints.txt": _lines(installed_versions(requirements)),
    }
    for package in _PACKAGES:
        files |= _package_files(package)
    files |= {f"lib/{name}": path for name, path in given_files().items()}
    write_archive(target, files)
    target.chmod(0o600)
    packages = [str(requirement) for requirement in promised]
    return Bundle(
        str(target), assignment.points.total, python, packages, settings, _warnings(assignment, settings)
    )


def _script(name: str) -> str:
    # Text mode undoes the line endings of a checkout on Windows.
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _lines(items: Iterable[object]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def _package_files(package: str) -> dict[str, Path]:
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise GraderError(f"qgrade's package {package} is not installed.", "Install qgrade again.")
    folder = Path(spec.origin).parent
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        f"lib/{package}/{name.as_posix()}": folder / name
        for name in names
        if not any(part.endswith(("__pycache__", "_cache")) for part in name.parent.parts)
    }


def _warnings(assignment: Assignment, settings: Settings) -> list[str]:
    warnings = []
    if not assignment.seed:
        warnings.append(
            "There is no secret seed, so students can try the very chains that you grade on. "
            "Give -a the file that `qgrade init` writes."
        )
    if assignment.environment.python:
        warnings.append(
            "environment.python is left out: on Gradescope, students get the package's own Python."
        )
    if settings.slowest_seconds > settings.grading_seconds:
        warnings.append(
            f"The time limits add up to {settings.slowest_seconds / 60:.0f} minutes, more than "
            "Gradescope allows. A very slow submission will get no score. Lower [limits] or chain.hidden."
        )
    return warnings
