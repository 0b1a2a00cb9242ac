"""Finds the files of the promised packages and of all that they depend on.

It reads the installers' records itself, because importing importlib.metadata costs a tenth of a check.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from qgrader.sandbox.folders import listing

_REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(?:\[(.*?)\])?")
_EXTRA = r"""extra\s*==\s*['"]([^'"]*)"""
_OURS = {"qgrade", "qgrader", "qlearner"}
# Keras runs on any one of these, and so requires none.
KERAS_BACKENDS = ("tensorflow", "jax", "torch")
_IMPORT_NAMES = {
    "beautifulsoup4": "bs4",
    "box2d_py": "Box2D",
    "opencv_contrib_python": "cv2",
    "opencv_python": "cv2",
    "opencv_python_headless": "cv2",
    "pillow": "PIL",
    "protobuf": "google",
    "pygame_ce": "pygame",
    "pytorch": "torch",
    "pyyaml": "yaml",
    "scikit_image": "skimage",
    "scikit_learn": "sklearn",
    "tensorflow_cpu": "tensorflow",
}


def _canonical(name: str) -> str:
    return "_".join(name.replace("-", " ").replace(".", " ").replace("_", " ").lower().split())


class _Distribution:
    def __init__(self, site: Path, name: str) -> None:
        self._site, self._name = site, name

    @cached_property
    def record(self) -> Path:
        """Its .dist-info or .egg-info."""
        return self._site / self._name

    def _read(self, name: str) -> str:
        with suppress(OSError):
            return (self.record / name).read_text("utf-8", "replace")
        return ""

    @cached_property
    def entries(self) -> list[Path]:
        """What it put directly into its site-packages folder."""
        site = self.record.parent
        names = {line.partition("/")[0] for line in self._read("RECORD").splitlines()}
        names = {name.partition(",")[0].strip('"') for name in names}
        found = [site / name for name in sorted(names - {"", "..", "__pycache__", self.record.name})]
        modules = self._read("top_level.txt").split() or [self.record.stem.partition("-")[0]]
        return found or [path for module in modules for path in _module_files(module, [site])]

    def requirements(self, extras: set[str]) -> Iterator[str]:
        """Markers other than extras are left to the installer: what it did not install is skipped."""
        headers = self._read("METADATA").partition("\n\n")[0]
        for line in re.findall(r"\nRequires-Dist:(.*)", f"\n{headers}"):
            needed_by = set(map(_canonical, re.findall(_EXTRA, line)))
            if not needed_by or needed_by & extras:
                yield line
        yield from self._read("requires.txt").partition("\n[")[0].split()


def _module_files(name: str, folders: Sequence[Path]) -> list[Path]:
    for folder in folders:
        found = [
            entry
            for entry in listing(folder)
            if re.fullmatch(rf"{re.escape(name)}(\.py|(\..*)?\.(so|pyd))?", entry)
        ]
        if found:
            return [folder / entry for entry in found]
    return []


def _is_code(entry: Path) -> bool:
    return entry.suffix != ".pth" and not entry.name.startswith("__editable__")


def import_names(promise: str) -> set[str]:
    """In lower case, and without asking the package, which may not be installed."""
    name = _canonical(_parse(promise)[0])
    return {name, _IMPORT_NAMES.get(name, name).lower()}


class Installed:
    """What Python has. A promise is a distribution's name (scikit-learn) or a module's (sklearn)."""

    def __init__(self, search_path: Sequence[Path]) -> None:
        self._search_path = search_path
        self._distributions = {
            _canonical(name.rpartition(".")[0].partition("-")[0]): _Distribution(folder, name)
            for folder in reversed(search_path)
            for name in listing(folder)
            if name.endswith((".dist-info", ".egg-info"))
        }

    def modules(self, promise: str) -> list[Path] | None:
        """The files and folders that a promise itself means. None if it is not installed."""
        name = _parse(promise)[0]
        if name in sys.stdlib_module_names:
            return []
        known = self._distributions.get(_canonical(name))
        if known and (not known.entries or any(map(_is_code, known.entries))):
            return known.entries
        module = _IMPORT_NAMES.get(_canonical(name), name.replace("-", "_").partition(".")[0])
        return (_module_files(module, self._search_path) if name else []) or None

    def files(self, promised: Sequence[str]) -> list[Path]:
        """Of those that are installed, with all that they depend on."""
        pending = list(promised)
        names = {name for promise in promised for name in import_names(promise)}
        if "keras" in names and names.isdisjoint(KERAS_BACKENDS):
            pending += list(filter(self.modules, KERAS_BACKENDS))[:1]
        files: list[Path] = []
        for promise in list(pending):
            modules = self.modules(promise) or []
            files += modules
            known = self._distributions.get(_canonical(_parse(promise)[0]))
            if modules and not (known and known.entries == modules):
                owners = self._distributions.items()
                pending += [owner for owner, found in owners if set(modules) & set(found.entries)]
        seen = set()
        while pending:
            name, extras = _parse(pending.pop())
            key = _canonical(name), frozenset(extras)
            if key not in seen and key[0] not in _OURS and (distribution := self._distributions.get(key[0])):
                seen.add(key)
                files += [distribution.record, *distribution.entries]
                pending += distribution.requirements(extras)
        return [path for path in dict.fromkeys(files) if path.name not in _OURS and path.exists()]


def package_files(promised: Sequence[str], search_path: Sequence[Path]) -> list[Path]:
    return Installed(search_path).files(promised)


def _parse(requirement: str) -> tuple[str, set[str]]:
    match = _REQUIREMENT.match(requirement)
    assert match  # every part of the pattern is optional
    return match[1], set(map(_canonical, (match[2] or "").split(",")))
