"""From whatever a student handed in to a pristine folder."""

import os
import re
import tempfile
from contextlib import closing
from pathlib import Path

from qgrader.archives.budget import Budget
from qgrader.archives.code_pages import with_names_from_source
from qgrader.archives.folders import read_folder
from qgrader.archives.formats import head_of, holds_files, read_archive
from qgrader.archives.members import Member, read_chunks
from qgrader.archives.names import tidy_name
from qgrader.archives.problems import not_an_archive, too_large
from qgrader.archives.signatures import describe, may_be_a_model
from qgrader.archives.submission import Submission
from qgrader.archives.tree import write_tree
from qgrader.assignment import ArchiveRules
from qgrader.errors import GraderError
from qgrader.text import shown

_MAX_WRAPPERS = 4
_PAPERWORK = re.compile(r"(?i)\.(?:pdf|txt|md|docx?|odt|rtf|html?|png|jpe?g)\Z|(?:^|/)readme\Z")


def unpack(
    source: Path, destination: Path, rules: ArchiveRules, *, unwrap: bool = True, bare_model: bool = False
) -> Submission:
    """Copy an archive or a folder into a new or empty folder. With `unwrap`, a lone inner archive is opened.

    With `bare_model`, a file that is no archive of files is itself the submission.
    Raises SubmissionError for what is wrong with the submission, and GraderError for what is wrong here.
    """
    budget = Budget(rules)
    try:
        destination.mkdir(parents=True, exist_ok=True)
        if bare_model and source.is_file() and not holds_files(source, budget):
            return _copy_model(source, destination, budget)
        submission = _unpack_once(source, destination, budget)
        for _ in range(_MAX_WRAPPERS + 1):
            inner = _wrapped_archive(submission, budget) if unwrap else None
            if inner is None:
                return with_names_from_source(submission) if unwrap else submission
            submission = _unwrap(submission, inner, budget)
    except OSError as error:
        raise GraderError(
            f"Cannot unpack {tidy_name(source.name)}: {error.strerror}.",
            "Check that all of it can be read and that the temporary folder has room, then run again.",
        ) from error
    raise too_large(f"is wrapped in more than {_MAX_WRAPPERS} archives, one inside the other")


def _unpack_once(source: Path, destination: Path, budget: Budget) -> Submission:
    if source.is_dir():
        # The temporary folder may lie inside the one that is being copied.
        own_copy = os.path.realpath(destination).removeprefix(os.path.join(os.path.realpath(source), ""))

        def is_own_copy(member: Member) -> bool:
            return member.name == own_copy.replace(os.sep, "/")

        budget.foresee(read_folder(source, is_own_copy))
        return write_tree(read_folder(source, is_own_copy), destination, budget)
    if not source.is_file():
        what = "is a device or a pipe" if source.exists() else "does not exist"
        raise not_an_archive(
            f"{shown(tidy_name(source.name))} {what}.",
            "Give the path of your zip, tarball or project folder.",
        )
    with closing(read_archive(source, budget)) as members:
        return write_tree(members, destination, budget)


def _copy_model(source: Path, destination: Path, budget: Budget) -> Submission:
    if not may_be_a_model(head := head_of(source)):
        raise not_an_archive(
            f"This is not a saved model, a zip or a tarball: it is {describe(head)}.",
            "Hand in the file that your training saved, such as model.pth.",
        )
    with source.open("rb") as file:
        member = Member(source.name, "file", source.stat().st_size, chunks=read_chunks(file))
        return write_tree([member], destination, budget)


def _wrapped_archive(submission: Submission, budget: Budget) -> str | None:
    """The one archive in a submission that holds nothing else, a report or a note aside."""
    names = submission.files
    if len(names) > 1:
        names = [name for name in names if not _PAPERWORK.search(name)]
    return names[0] if len(names) == 1 and holds_files(submission.root / names[0], budget) else None


def _unwrap(outer: Submission, inner: str, budget: Budget) -> Submission:
    """Put the content of the inner archive in the place of the outer one's."""
    entries = list(outer.root.iterdir())
    with tempfile.TemporaryDirectory(dir=outer.root) as aside:
        for entry in entries:
            entry.rename(Path(aside, entry.name))
        opened = _unpack_once(Path(aside, inner), outer.root, budget)
    return Submission(opened.root, opened.files, outer.warnings + opened.warnings)
