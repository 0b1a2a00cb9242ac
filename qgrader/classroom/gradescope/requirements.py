"""What pip installs on the platform: qgrade's needs and the course's promises, at this machine's versions."""

import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from qgrader.errors import UsageError
from qgrader.sandbox.packages import KERAS_BACKENDS, Installed, import_names
from qgrader.sandbox.python import Interpreter

# PyPI's torch brings gigabytes of CUDA. These builds end in +cpu, which pip ranks above the same version.
_CPU_TORCH = "--extra-index-url https://download.pytorch.org/whl/cpu"
# A course may name these as they are imported, which pip does not understand.
_RENAMED = (
    "scikit-learn",
    "scikit-image",
    "pillow",
    "pyyaml",
    "opencv-python-headless",
    "beautifulsoup4",
    "torch",
)
_UNUSED_EXTRAS = ("dask", "dev", "test")


class Needs(NamedTuple):
    """Of one virtual environment."""

    requirements: list[Requirement]
    pins: list[str]  # of those and of all that they depend on, so that the grades are this machine's
    copied: list[Path]  # what did not come from an index, and so travels in the package
    unpinned: list[str]  # what is not installed here

    def requirements_file(self) -> bytes:
        may_have_torch = self.unpinned or any(pin.startswith("torch==") for pin in self.pins)
        return _lines([*([_CPU_TORCH] if may_have_torch else []), *self.requirements])

    def constraints_file(self) -> bytes:
        return _lines(self.pins)


def grader_needs(game: str | None) -> Needs:
    """`game` is Gymnasium's id, if it is one of its games. A course's own begins with `package:`."""
    # A student's 7z archive or ONNX model must not be the grader's error.
    extras = set(metadata.metadata("qgrade").get_all("Provides-Extra") or []) - {*_UNUSED_EXTRAS}
    extras -= set() if game else {"gymnasium"}
    search_path = list(map(Path, sys.path))
    package, is_own, _ = (game or "").partition(":")
    own = _promised([package.partition(".")[0]] if is_own else [], search_path)
    needs = _required_by(metadata.distribution("qgrade"), extras) + own.requirements
    return Needs(needs, _pins(needs, Installed(search_path)), own.copied, [])


def course_needs(packages: Iterable[str], interpreter: Interpreter) -> Needs:
    return _promised(packages, list(map(Path, interpreter.search_path)))


def _promised(packages: Iterable[str], search_path: list[Path]) -> Needs:
    installed = Installed(search_path)
    needs, copied, unpinned = [], [], []
    promises = list(packages)
    names = {name for promise in promises for name in import_names(promise)}
    if "keras" in names and names.isdisjoint(KERAS_BACKENDS):
        promises.append(next(filter(installed.modules, KERAS_BACKENDS), KERAS_BACKENDS[0]))
    for promise in promises:
        need = _requirement(promise)
        if need.name in sys.stdlib_module_names:
            continue
        modules = installed.modules(promise)
        record = next(iter(_records([promise], installed)), None)
        if modules is None:
            need.name = next(
                (name for name in _RENAMED if import_names(name) & import_names(promise)), need.name
            )
            needs.append(need)
            unpinned.append(need.name)
        elif record is None:
            copied += modules
        elif _is_local(owner := metadata.PathDistribution(record)):
            copied += [*modules, record]
            needs += _required_by(owner, need.extras)
        else:
            need.name = canonicalize_name(owner.name)
            needs.append(need)
    return Needs(needs, _pins(needs, installed), copied, unpinned)


def _requirement(promise: str) -> Requirement:
    try:
        return Requirement(promise)
    except InvalidRequirement as error:
        raise UsageError(
            f"pip cannot install one of environment.packages:\n{error}", "Write each name as pip spells it."
        ) from None


def _is_local(distribution: metadata.Distribution) -> bool:
    """Installed from a folder, a file or a repository: its name on PyPI may be a stranger's. Not by conda."""
    is_condas = (distribution.read_text("INSTALLER") or "").strip() == "conda"
    return distribution.read_text("direct_url.json") is not None and not is_condas


def _required_by(distribution: metadata.Distribution, extras: set[str]) -> list[Requirement]:
    needs = []
    for need in map(Requirement, distribution.requires or []):
        if need.marker and "extra" in str(need.marker):
            if not any(need.marker.evaluate({"extra": extra}) for extra in extras):
                continue
            need.marker = None
        needs.append(need)
    return needs


def _records(promises: list[str], installed: Installed) -> list[Path]:
    """The installers' records of these packages, each before those of what it depends on."""
    return [path for path in installed.files(promises) if path.suffix in (".dist-info", ".egg-info")]


def _pins(needs: list[Requirement], installed: Installed) -> list[str]:
    pins = set()
    for found in map(metadata.PathDistribution, _records(list(map(str, needs)), installed)):
        # PyPI has no local builds, such as torch's +cu128.
        name, version = canonicalize_name(found.name), Version(found.version).public
        if all(version in need.specifier for need in needs if canonicalize_name(need.name) == name):
            pins.add(f"{name}=={version}")
    return sorted(pins)


def _lines(items: Iterable[object]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
