"""What `python` means to a submission: a virtual environment of links to the promised packages."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from qgrader.assignment import Environment
from qgrader.errors import GraderError
from qgrader.sandbox.endings import Ending
from qgrader.sandbox.folders import home_folder, lasting_folder, scratch_folder
from qgrader.sandbox.packages import KERAS_BACKENDS, Installed, import_names
from qgrader.sandbox.venvs import COMMANDS, add_packages, write_file, write_venv

_FACTS = "[sys._base_executable, sys.base_prefix, '%d.%d' % sys.version_info[:2], sys.path]"
# What programs load of a package beyond what its import does.
_LOADED_LATER = {
    "numpy": "numpy.random",
    "torch": "torch._dynamo",  # by any optimizer
    "matplotlib": "matplotlib.pyplot",
    "sklearn": "sklearn.neural_network",
    "tensorflow": "keras",
}
_COMPILE_SECONDS = 300


class Interpreter(NamedTuple):
    executable: str
    prefix: str
    version: str
    search_path: list[str]


class Python(NamedTuple):
    folder: Path
    site: Path
    prefix: Path  # of the interpreter and its standard library
    needs: tuple[Path, ...]  # what the links in the folder lead to
    other_sites: tuple[Path, ...]  # where packages that were not promised lie
    modules: frozenset[str]  # the names in `site`
    missing: tuple[str, ...]  # promises that this machine does not keep
    name: str  # as the course knows it

    @property
    def commands(self) -> Path:
        return self.folder / COMMANDS

    def variables(self) -> dict[str, str]:
        return {
            "PYTHONUSERBASE": str(self.folder),  # for a script that begins with #!/usr/bin/python3
            "KERAS_BACKEND": next(filter(self.modules.__contains__, KERAS_BACKENDS), "numpy"),
        }

    def require_packages(self, notes: str, ending: Ending, *, failed: bool) -> None:
        """A broken promise stops only the work that relied on it."""
        for promise in self.missing:
            for module in import_names(promise):
                # A script without `set -e` carries on after its Python has failed.
                hurt = failed or ending.says("Traceback (most recent call last)")
                if hurt and os.path.lexists(f"{notes}wanted-{module}"):
                    raise GraderError(
                        f"The submission uses {promise}, which the assignment promises, "
                        f"but {self.name} does not have it.",
                        f"Install it with `{self.name} -m pip install {promise}` (not as an editable "
                        "install), or name another interpreter in environment.python.",
                    )


def prepare_python(environment: Environment) -> Python:
    return _prepare(environment, home_folder())


@cache
def _prepare(environment: Environment, _for_this_process: Path) -> Python:
    interpreter = inspect_python(environment.python)
    search_path = [Path(entry) for entry in interpreter.search_path if os.path.isabs(entry)]
    installed = Installed(search_path)
    promised = {promise: installed.modules(promise) for promise in environment.packages}
    missing = tuple(promise for promise, modules in promised.items() if modules is None)
    program = os.path.expanduser(environment.python or sys.executable)
    for promise, found in promised.items():
        for package in found or []:
            if package.name.lower() in import_names(promise):
                _compile_once(program, interpreter.version, package)
    files = installed.files(environment.packages)
    modules = frozenset(path.name.removesuffix(".py") for path in files)
    folder = lasting_folder("python-")
    executable = Path(interpreter.executable).resolve()
    site = write_venv(folder, executable, interpreter.version)
    files += add_packages(site, files, sorted(name for promise in missing for name in import_names(promise)))
    write_file(site / "_qgrade" / "promised.txt", "\n".join(environment.packages))
    sites = tuple(entry for entry in search_path if entry.name.endswith("-packages"))
    return Python(
        folder, site, Path(interpreter.prefix), (executable, *files), sites, modules, missing, program
    )


def inspect_python(python: str | None) -> Interpreter:
    if python is None:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        return Interpreter(
            getattr(sys, "_base_executable", sys.executable), sys.base_prefix, version, sys.path
        )
    command = [
        os.path.expanduser(python),
        "-E",
        "-c",
        f"import sys; del sys.path[0]; import json; print(json.dumps({_FACTS}))",
    ]
    try:
        printed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60).stdout
        return msgspec.json.decode(printed.strip().rpartition(b"\n")[2], type=Interpreter)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise GraderError(
            f"environment.python is {python}, which is not a working Python 3.8 or later on this machine.",
            "Correct it in the assignment file, or remove it to use the grader's own Python.",
        ) from None


def _compile_once(program: str, version: str, package: Path) -> None:
    """uv installs no bytecode, and a job may write none, so each start would compile the package afresh."""
    compiled = package / "__pycache__" / f"__init__.cpython-{version.replace('.', '')}.pyc"
    if compiled.exists() or not (package / "__init__.py").exists() or not os.access(package, os.W_OK):
        return
    code = f"import {package.name}, {_LOADED_LATER.get(package.name, 'sys')}"
    with scratch_folder() as home, suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [os.path.abspath(shutil.which(program) or program), "-E", "-c", code],
            cwd=home,
            env={**os.environ, "KERAS_HOME": str(home), "MPLCONFIGDIR": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_COMPILE_SECONDS,
        )
