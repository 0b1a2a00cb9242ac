"""A submission: its files once unpacked, and the digest that tells it from any other."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from qgrader.archives.budget import Budget
from qgrader.archives.folders import read_folder
from qgrader.assignment import ArchiveRules
from qgrader.errors import SubmissionError
from qgrader.results import Finding

# Hashing must not hold up a refusal, so it ends too, though well past the usual limits.
_DIGEST_LIMITS = ArchiveRules(max_megabytes=4_000, max_files=200_000)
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


def digest(source: Path) -> str:
    """The sha256 of a file, or of a folder's names, run bits and contents. Empty if unreadable or huge."""
    try:
        if source.is_dir():
            return _folder_digest(source)
        if source.is_file():
            Budget(_DIGEST_LIMITS).spend_file(source.stat().st_size)
            with source.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, SubmissionError):
        pass
    return ""


def _folder_digest(folder: Path) -> str:
    Budget(_DIGEST_LIMITS).foresee(read_folder(folder))
    total = hashlib.sha256()
    for member in read_folder(folder):
        total.update(
            ascii((member.name, member.kind, member.size, member.executable, member.target)).encode()
        )
        for chunk in member.chunks:
            total.update(chunk)
    return total.hexdigest()
