"""Telling an archive that only wraps the real submission from one that is part of it."""

import re

from qgrader.archives.budget import Budget
from qgrader.archives.formats import kind_of, read_archive
from qgrader.archives.names import tidy_name
from qgrader.archives.submission import Submission, build_scripts

_PAPERWORK = re.compile(r"(?i)\.(?:pdf|txt|md|docx?|odt|rtf|html?|png|jpe?g)\Z|(?:^|/)readme\Z")
# Entries that mark a zip as one PyTorch, Keras, Stable-Baselines3, numpy or Java file.
_FILE_FORMAT = re.compile(
    r"[^/]+/data\.pkl|model\.weights\.(?:h5|npz)|policy\.pth|[^/]+\.npy|META-INF/MANIFEST\.MF"
)


def wrapped_archive(submission: Submission, budget: Budget) -> str | None:
    """The one archive in a submission that holds nothing else, a report or a note aside."""
    names = submission.files
    if len(names) > 1:
        names = [name for name in names if not _PAPERWORK.search(name)]
    if len(names) != 1:
        return None
    path = submission.root / names[0]
    kind = kind_of(path)
    if kind == "zip":
        inside = [tidy_name(member.name) for member in read_archive(path, budget)]
        if any(map(_FILE_FORMAT.fullmatch, inside)) and not build_scripts(inside):
            return None
    return names[0] if kind else None
