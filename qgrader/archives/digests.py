"""A submission's identity, for reports and for knowing when to grade again."""

import hashlib
from pathlib import Path

from qgrader.archives.budget import Budget
from qgrader.archives.folders import read_folder
from qgrader.assignment import ArchiveRules
from qgrader.errors import SubmissionError

# Hashing must not hold up a refusal, so it ends too, though well past the usual limits.
_LIMITS = ArchiveRules(max_megabytes=4_000, max_files=200_000)


def digest(source: Path) -> str:
    """The sha256 of a file, or of a folder's names, run bits and contents. Empty if unreadable or huge."""
    try:
        if source.is_dir():
            return _folder_digest(source)
        if source.is_file():
            Budget(_LIMITS).spend_file(source.stat().st_size)
            with source.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, SubmissionError):
        pass
    return ""


def _folder_digest(folder: Path) -> str:
    Budget(_LIMITS).foresee(read_folder(folder))
    total = hashlib.sha256()
    for member in read_folder(folder):
        total.update(
            ascii((member.name, member.kind, member.size, member.executable, member.target)).encode()
        )
        for chunk in member.chunks:
            total.update(chunk)
    return total.hexdigest()
