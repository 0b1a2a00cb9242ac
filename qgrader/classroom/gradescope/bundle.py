"""The autograder package: two scripts, the assignment, and a copy of the qgrade that is running."""

import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader.archives.writing import write_archive
from qgrader.assignment import FLOOR_SECONDS, Assignment
from qgrader.classroom.gradescope.requirements import Needs, course_needs, grader_needs
from qgrader.classroom.gradescope.settings import Settings, longest_run_seconds, needed_settings
from qgrader.errors import GraderError
from qgrader.games.lookup import game_for
from qgrader.reports.gradescope import render_no_score
from qgrader.sandbox.python import inspect_python
from qgrader.starters import given_files
from qgrader.starters.course_files import render
from qgrader.text import listed

_PACKAGES = ("qgrader", "qlearner")
# The default JDK of Ubuntu 22.04 is 11, too old for the starter kit.
_COMPILERS = ("openjdk-17-jdk-headless", "g++", "make")
_COURSE_PYTHON = "../course/bin/python"  # from the source folder, where both scripts run


class Bundle(msgspec.Struct, frozen=True):
    file: str
    points: float
    python: str  # the students'
    packages: list[str]
    system_packages: list[str]
    settings: Settings
    warnings: list[str]


def write_bundle(target: Path, assignment: Assignment) -> Bundle:
    game_for(assignment)  # a game that cannot be played is refused here, not when the image is built
    environment, settings = assignment.environment, needed_settings(assignment)
    interpreter = inspect_python(environment.python)
    python = f"python{interpreter.version}"
    promised = environment.packages if assignment.runs_code else ()
    course = course_needs(promised, interpreter)
    grader = grader_needs(None if assignment.game in FLOOR_SECONDS else assignment.game)
    system = [*(_COMPILERS if assignment.runs_code else ()), *environment.system_packages]
    system += [f"{python}-tk"] if {"tkinter", "turtle"} & {*promised} else []
    shared = _script("shared.sh")
    for name, value in {
        "PYTHON": f"python{sys.version_info.major}.{sys.version_info.minor}",
        "COURSE_PYTHON": python,
        "SYSTEM_PACKAGES": " ".join(system),
        "SECONDS": str(settings.grading_seconds),
    }.items():
        shared = shared.replace(f"@{name}@", value)
    portable = replace(assignment, environment=replace(environment, python=_COURSE_PYTHON))
    files: dict[str, bytes | Path] = {
        "setup.sh": _script("setup.sh").encode(),
        "run_autograder": _script("run_autograder").encode(),
        "shared.sh": shared.encode(),
        "assignment.toml": render("assignment.toml", assignment=portable, staff=True),
        "provisional.json": render_no_score("Grading stopped before it finished."),
        "requirements.txt": grader.requirements_file(),
        "constraints.txt": grader.constraints_file(),
        "course-requirements.txt": course.requirements_file(),
        "course-constraints.txt": course.constraints_file(),
    }
    files |= _copies("lib", [*map(_package_folder, _PACKAGES), *grader.copied])
    files |= {f"lib/{name}": path for name, path in given_files().items()}
    files |= _copies("course-lib", course.copied)
    write_archive(target, files)
    target.chmod(0o600)
    packages, warnings = list(map(str, course.requirements)), _warnings(assignment, settings, course)
    return Bundle(str(target), assignment.points.total, python, packages, system, settings, warnings)


def _script(name: str) -> str:
    # Text mode undoes the line endings of a checkout on Windows.
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _package_folder(package: str) -> Path:
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise GraderError(f"qgrade's package {package} is not installed.", "Install qgrade again.")
    return Path(spec.origin).parent


def _copies(folder: str, sources: Iterable[Path]) -> dict[str, Path]:
    names = {
        path.relative_to(source.parent): path
        for source in sources
        for path in (source, *source.rglob("*"))
        if path.is_file()
    }
    return {
        f"{folder}/{name.as_posix()}": path
        for name, path in names.items()
        if not any(part.endswith(("__pycache__", "_cache")) for part in name.parent.parts)
    }


def _warnings(assignment: Assignment, settings: Settings, course: Needs) -> list[str]:
    warnings = []
    if not assignment.seed:
        warnings.append(
            "There is no secret seed, so students can try the very games that you grade on. "
            "Give -a the file that `qgrade init` writes."
        )
    if course.unpinned:
        warnings.append(
            f"The course's Python lacks {listed(course.unpinned)}, so Gradescope takes the newest version."
        )
    if settings.memory_megabytes > settings.preset_megabytes:
        warnings.append(
            f"Grading can need {settings.memory_megabytes:,} MB, more than Gradescope's largest preset. "
            "A submission that uses so much will get no score. Lower limits.memory_megabytes."
        )
    if settings.slowest_seconds > settings.grading_seconds:
        fitting = longest_run_seconds(assignment)
        step = f"limits.run_seconds = {fitting} fits." if fitting else "Lower [limits] or chain.hidden."
        warnings.append(
            f"The time limits add up to {settings.slowest_seconds / 60:.0f} minutes, more than "
            f"Gradescope allows, so a very slow submission will get no score. {step}"
        )
    return warnings
