"""An unpacked submission."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from qgrader.assignment import ArchiveRules
from qgrader.results import Finding

_LIBRARY_VERSION = re.compile(r"\.so(?:\.\d+)+\Z")


class Submission(msgspec.Struct, frozen=True):
    """A pristine copy, of regular files and folders only. `files` are sorted POSIX names under `root`."""

    root: Path
    files: list[str]
    warnings: list[Finding] = []

    def build_script(self) -> str | None:
        return next(iter(build_scripts(self.files)), None)


def is_build_script(name: str) -> bool:
    return name.rpartition("/")[2].lower() in ("build.bash", "build.bat")


def build_scripts(names: Iterable[str]) -> list[str]:
    """Every build script in any letter case, the one to run first: the shallowest, then bash before bat."""
    return sorted(
        filter(is_build_script, names),
        key=lambda name: (name.count("/"), name.lower().endswith(".bat"), not name[-10:].islower(), name),
    )


def forbidden_files(names: Iterable[str], rules: ArchiveRules) -> list[str]:
    """The names that end in a forbidden extension, in any letter case and before any library version."""
    return [
        name
        for name in names
        if _LIBRARY_VERSION.sub(".so", name.lower()).endswith(rules.forbidden_extensions)
    ]
