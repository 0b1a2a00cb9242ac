"""Copied into the submission's Python as `_qgrade`, which installs it as it starts. Keep to Python 3.8.

It leaves notes for the grader as empty folders. A program can forge them, so they decide little.
"""

from __future__ import annotations

import gc
import os
import sys
from _frozen_importlib_external import PathFinder  # by its public name, it would load three modules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

_HERE = os.path.dirname(__file__)
_NOTES = os.environ.get("QGRADE_NOTES")
_MANY_OBJECTS = 10_000


def _note(action: Any, name: str) -> None:
    try:  # noqa: SIM105
        _NOTES and action(_NOTES + name)
    except OSError:
        pass


class _Finder:
    """Finds what Python's own finder would, and sees to promised packages on the way."""

    def __init__(self, elsewhere: dict[str, str], missing: list[str]) -> None:
        self._elsewhere, self._missing = elsewhere, missing
        self._sites = (os.path.dirname(_HERE), *elsewhere.values())
        self._importing = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in ("multiprocessing.synchronize", "multiprocessing.resource_tracker") and os.name == "posix":
            from . import semaphores

            builtin = vars(__import__("_multiprocessing"))
            builtin.update(SemLock=semaphores.SemLock, sem_unlink=semaphores.unlink)
        spec = PathFinder.find_spec(name, path, target)
        if spec is None and name in self._elsewhere:
            spec = PathFinder.find_spec(name, [self._elsewhere[name]], target)
        if self._importing:
            return spec
        if spec is None and name.lower() in self._missing:
            _note(os.mkdir, f"wanted-{name.lower()}")
        elif spec and spec.origin and spec.origin.startswith(self._sites):
            self._excuse(spec.loader)
        return spec

    def _excuse(self, loader: Any) -> None:
        """The time that a promised package takes to load is the course's choice, not the student's."""

        def exec_module(module: Any) -> None:
            del loader.exec_module
            collecting, self._importing = gc.isenabled(), True
            _note(os.mkdir, "importing")
            gc.disable()  # a framework makes a million lasting objects, and searching them is wasted
            try:
                loader.exec_module(module)
            finally:
                self._importing = False
                if gc.get_count()[0] > _MANY_OBJECTS:
                    gc.freeze()
                if collecting:
                    gc.enable()
                _note(os.rmdir, "importing")

        loader.exec_module = exec_module


def install(elsewhere: dict[str, str], missing: list[str]) -> None:
    """`elsewhere` has the folder of each promised package that is not linked. `missing` are not installed."""
    if type(sys.meta_path[sys.meta_path.index(PathFinder) - 1]) is _Finder:
        return  # Python reads a virtual environment's .pth files twice
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(elsewhere, missing))
    if sys.argv[:1] == ["-m"]:
        # `python -m pip` and its like get stand-ins that need no network.
        sys.path.insert(0, os.path.join(_HERE, "commands"))
    elif os.path.basename(sys.executable).lower() in ("pip.exe", "pip3.exe"):
        pip = [os.path.join(os.path.dirname(sys.executable), "python.exe"), "-m", "pip"]
        os._exit(__import__("subprocess").call(pip + sys.argv))
