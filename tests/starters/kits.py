"""Making and running the starter kits, as a student would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qgrader.cli.app import make_app
from qgrader.starters import LANGUAGES, kit_files
from tests.support import EXAMPLES, needs, only, write_tree

ALL_CHECKS = only(build=5, start=5, model=10, balance=30, chain=20, network=15, replay=10, explore=5)
_COMPILERS = {"java": "javac", "cpp": "g++"}


def needing(language, *values):
    """A test's parameters, skipped where the language's compiler is missing."""
    return pytest.param(*values, marks=needs(_COMPILERS.get(language, "python3")))


each_language = pytest.mark.parametrize("language", [needing(name, name) for name in LANGUAGES])


def completed_kit(folder, language, game):
    learner = LANGUAGES[language].learner
    solution = (EXAMPLES / f"passes-{language}" / learner).read_bytes()
    return write_tree(folder, {**kit_files(language, game), learner: solution})


def run(*arguments):
    """`new` or `init` in this process, which is quicker than the real command. Errors are raised."""
    app = make_app(["init", "new"])
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def points(report):
    return {check.id: check.points for check in report.checks if check.points}


def shell(command, folder, stdin="", python=sys.executable, timeout=150):
    path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=environment,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
