"""Choosing what of a working folder goes into the archive."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qgrader.archives.budget import Budget
from qgrader.archives.formats import head_of, holds_files, read_archive
from qgrader.archives.names import parents, split_name, tidy_name
from qgrader.archives.signatures import archive_kind
from qgrader.archives.submission import build_scripts, forbidden_files, is_build_script
from qgrader.archives.working_folder import ENVIRONMENT, IGNORED, LOG, walk
from qgrader.archives.writing import archive_extension
from qgrader.assignment import ArchiveRules, Assignment
from qgrader.errors import GraderError, SubmissionError, UsageError
from qgrader.filekinds import HEAD_BYTES, SOURCE_BYTES, is_compiled, is_own_source
from qgrader.results import Report
from qgrader.text import listed

_FORBIDDEN, _COMPILED, _EARLIER = "forbidden extension", "compiled", "earlier archive"
_QUOTED_NAME = re.compile(rb"[\"'/\\]([\w+-][\w .+-]{0,100})(?=[\"'])")

Finder = Callable[[Path, list[str]], Iterable[str]]


class Selection(NamedTuple):
    """`left_out` and `rescued` map a name to the reason. A folder's name ends in a slash."""

    contents: dict[str, Path]
    left_out: dict[str, str]
    rescued: dict[str, str]


class PackReport(Report, frozen=True, kw_only=True):
    """The report on the new archive, and how it was made."""

    files: list[str]
    left_out: dict[str, str]
    rescued: dict[str, str]
    replaced: bool
    not_built: str | None


def check_paths(folder: Path, output: Path, assignment: Assignment) -> None:
    if not folder.is_dir():
        hint = "Give the folder that holds build.bash and your code."
        if not assignment.runs_code:
            hint = "Give the folder that holds your saved model, or hand in the model's file as it is."
        raise UsageError(f"{folder} is not a folder.", hint)
    archive_extension(output)
    if output.exists() and not (output.is_file() and is_earlier_archive(output, folder, assignment)):
        raise UsageError(
            f"{output} exists, and is not an earlier submission.", "Give -o another name, or delete it first."
        )


def select_files(
    folder: Path, assignment: Assignment, find_models: Finder, find_numbers: Finder
) -> Selection:
    """`find_models` picks out models in known formats, and `find_numbers` files that could be one."""
    rules, reasons = assignment.archive, dict(walk(folder))
    files = [name for name, why in reasons.items() if why in ("", IGNORED, LOG) and not name.endswith("/")]
    forbidden = set(forbidden_files(files, rules))
    spare = []
    for name in files:
        head = head_of(folder / name, HEAD_BYTES)
        if is_compiled(name, head):
            reasons[name] = _FORBIDDEN if name in forbidden else _COMPILED
        elif archive_kind(head) and is_earlier_archive(folder / name, folder, assignment):
            reasons[name] = _EARLIER
        elif name in forbidden or reasons[name]:
            reasons[name] = _FORBIDDEN if name in forbidden else reasons[name]
            spare.append(name)
    rescued = _rescue(folder, reasons, spare, find_models, find_numbers) if spare else {}
    if (script := next(iter(build_scripts(files)), None)) and reasons[script]:
        rescued[script] = "the build script"
    # A folder that holds an environment and nothing else goes as a whole.
    environments = {
        posixpath.dirname(name.rstrip("/")) + "/" for name, why in reasons.items() if why == ENVIRONMENT
    }
    reasons |= dict.fromkeys(environments - {"/"}, ENVIRONMENT)
    kept = {name for name, why in reasons.items() if not why or name in rescued}
    _check_limits(folder, kept, rules)
    filled = {parent + "/" for name in kept for parent in parents(name.rstrip("/"))}
    left_out = {name: why for name, why in reasons.items() if name not in kept and name not in filled}
    contents = {tidy_name(name): folder / name for name in sorted(kept - filled)}
    return Selection(contents, _tidied(_by_folder(left_out)), _tidied(rescued))


def is_earlier_archive(path: Path, folder: Path, assignment: Assignment) -> bool:
    """Whether it is a submission, and so neither a saved model nor the program's data.

    A build script shows that. Where none is needed, a file that the folder has too does.
    """
    budget = Budget(assignment.archive)
    with suppress(SubmissionError, GraderError):
        by_any_file = not assignment.runs_code and holds_files(path, budget)
        for member in read_archive(path, budget):
            budget.spend_entries(1)
            name = split_name(member.name)[1]
            if is_build_script(name) or (
                by_any_file and os.path.isfile(folder / name) and folder / name != path
            ):
                return True
    return False


def _rescue(
    folder: Path, reasons: dict[str, str], spare: list[str], find_models: Finder, find_numbers: Finder
) -> dict[str, str]:
    """What the program may need among the files that would be left out."""
    sources = (name for name, why in reasons.items() if not why and is_own_source(name))
    quoted = {
        match.decode()
        for name in sources
        for match in _QUOTED_NAME.findall(head_of(folder / name, SOURCE_BYTES))
    }
    named = {name for name in spare if posixpath.basename(name) in quoted}
    ignored = {name for name in spare if reasons[name] == IGNORED}
    # Logs and object files are full of numbers too, so those must also be named in the code.
    doubtful = sorted(named | ignored)
    return {
        **dict.fromkeys(named & ignored, "named in your code"),
        **dict.fromkeys(find_numbers(folder, doubtful), "could be a saved model"),
        **dict.fromkeys(find_models(folder, spare), "a saved model"),
    }


def _check_limits(folder: Path, names: set[str], rules: ArchiveRules) -> None:
    budget = Budget(rules)
    sizes = {name: (folder / name).stat().st_size for name in names if not name.endswith("/")}
    try:
        for size in sizes.values():
            budget.spend_file(size)
    except SubmissionError as error:
        weight: Counter[str] = Counter()
        for name, size in sorted(sizes.items()):
            weight[name.partition("/")[0]] += size if budget.bytes < 0 else 1
        heaviest = listed([name for name, _ in weight.most_common(3)])
        hint = f"Move what your program does not need out of the folder. The largest parts: {heaviest}."
        raise SubmissionError(replace(error.finding, hint=hint)) from None


def _by_folder(left_out: dict[str, str]) -> dict[str, str]:
    """A folder that is left out whole stands for all that is in it."""
    return {
        name: why
        for name, why in left_out.items()
        if posixpath.dirname(name.rstrip("/")) + "/" not in left_out
    }


def _tidied(reasons: dict[str, str]) -> dict[str, str]:
    return {tidy_name(name): reasons[name] for name in sorted(reasons)}
