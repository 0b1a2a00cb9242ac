"""Making and running the starter kits, as a student would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from qgrader.starters import LANGUAGES, kit_files
from tests.support import EXAMPLES, needs, write_tree

_COMPILERS = {"java": "javac", "cpp": "g++"}


def needing(language, *values):
    """A test's parameters, skipped where the language's compiler is missing."""
    return pytest.param(*values, marks=needs(_COMPILERS.get(language, "python3")))


each_language = pytest.mark.parametrize("language", [needing(name, name) for name in LANGUAGES])


def completed_kit(folder, language, game):
    learner = LANGUAGES[language].learner
    solution = (EXAMPLES / f"passes-{language}" / learner).read_bytes()
    return write_tree(folder, {**kit_files(language, game), learner: solution})


def shell(command, folder, stdin=""):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=environment,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=150,
    )
