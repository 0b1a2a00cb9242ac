"""Finds the files of the promised packages and of all that they depend on.

It reads the installers' records itself, because importing importlib.metadata costs a tenth of a check.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qgrader.sandbox.folders import listing

_REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(?:\[(.*?)\])?")
_EXTRA = re.compile(r"""extra\s*==\s*['"]([^'"]*)""")
_OURS = {"qgrade", "qgrader", "qlearner"}


class MissingPackageError(Exception):
    pass


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name.strip()).lower()


class _Distribution(NamedTuple):
    record: Path  # its .dist-info or .egg-info

    def _read(self, name: str) -> str:
        with suppress(OSError):
            return (self.record / name).read_text("utf-8", "replace")
        return ""

    def entries(self) -> list[Path]:
        """What it put directly into its site-packages folder."""
        site = self.record.parent
        names = set(re.findall(r'^"?([^/,"\n]+)', self._read("RECORD"), re.MULTILINE))
        found = [site / name for name in sorted(names - {"..", "__pycache__", self.record.name})]
        modules = self._read("top_level.txt").split() or [self.record.stem.partition("-")[0]]
        return found or [path for module in modules for path in _module_files(module, [site])]

    def requirements(self, extras: set[str]) -> Iterator[str]:
        """Markers other than extras are left to the installer: what it did not install is skipped."""
        headers = self._read("METADATA").partition("\n\n")[0]
        for line in re.findall(r"^Requires-Dist:(.*)", headers, re.MULTILINE):
            needed_by = set(map(_canonical, _EXTRA.findall(line)))
            if not needed_by or needed_by & extras:
                yield line
        yield from self._read("requires.txt").partition("\n[")[0].split()


def _module_files(name: str, folders: Sequence[Path]) -> list[Path]:
    for folder in folders:
        found = [
            entry
            for entry in listing(folder)
            if re.fullmatch(rf"{re.escape(name)}(\.py|(\..*)?\.so)?", entry)
        ]
        if found:
            return [folder / entry for entry in found]
    return []


def _is_code(entry: Path) -> bool:
    return entry.suffix != ".pth" and not entry.name.startswith("__editable__")


def package_files(promised: Sequence[str], search_path: Sequence[Path]) -> list[Path]:
    """A promise is a distribution's name (scikit-learn) or what one imports (sklearn)."""
    installed = {
        _canonical(name.rpartition(".")[0].partition("-")[0]): _Distribution(folder / name)
        for folder in reversed(search_path)
        for name in listing(folder)
        if name.endswith((".dist-info", ".egg-info"))
    }
    files: list[Path] = []
    pending = []
    for promise in promised:
        name = _parse(promise)[0]
        if name in sys.stdlib_module_names:
            continue
        known = installed.get(_canonical(name))
        if known is None or not any(map(_is_code, known.entries())):
            module = _module_files(name.replace("-", "_").partition(".")[0], search_path) if name else []
            if not module and (known is None or known.entries()):
                raise MissingPackageError(promise)
            files += module
            pending += [owner for owner, found in installed.items() if set(module) & set(found.entries())]
        pending.append(promise)
    seen = set()
    while pending:
        name, extras = _parse(pending.pop())
        key = _canonical(name), frozenset(extras)
        if key not in seen and key[0] in installed.keys() - _OURS:
            seen.add(key)
            distribution = installed[key[0]]
            files += [distribution.record, *distribution.entries()]
            pending += distribution.requirements(extras)
    return [path for path in dict.fromkeys(files) if path.name not in _OURS and path.exists()]


def _parse(requirement: str) -> tuple[str, set[str]]:
    match = _REQUIREMENT.match(requirement)
    assert match  # every part of the pattern is optional
    return match[1], set(map(_canonical, (match[2] or "").split(",")))
