"""What staff hand to `grade`: a folder of submissions or a platform's download, zipped or not."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from qgrader.archives import unpack
from qgrader.archives.submission import is_build_script
from qgrader.assignment import ArchiveRules
from qgrader.classroom.output import STATE_FOLDER
from qgrader.classroom.platforms import PLAIN, PLATFORMS, Platform, Upload
from qgrader.errors import SubmissionError, UsageError
from qgrader.sandbox import scratch_folder
from qgrader.text import printable

_WHOLE_CLASS = ArchiveRules(max_megabytes=200_000, max_files=2_000_000)
_CLUTTER = re.compile(r"__MACOSX|Thumbs\.db|desktop\.ini|\.[\w-]+|\._.*|\.~lock\..*")
_WHAT_TO_GIVE = "Give a folder with an archive or a folder for each student, or the platform's download."


class Download(NamedTuple):
    platform: Platform
    uploads: list[Upload]
    unclaimed: list[str]
    notices: list[str]


@contextmanager
def open_download(source: Path, platform_name: str | None, skip: Collection[Path]) -> Iterator[Download]:
    """`skip` holds what may lie among the submissions without being one: the output folder, the gradebook."""
    choices = _choices(platform_name)
    if source.is_dir():
        yield _read(source, source, choices, skip, [])
        return
    if not source.exists():
        raise UsageError(f"There is no {source}.", _WHAT_TO_GIVE)
    with scratch_folder() as scratch:
        try:
            unpacked = unpack(source, scratch / "download", _WHOLE_CLASS, unwrap=False)
        except SubmissionError as error:
            raise UsageError(
                f"Cannot unpack {source}: {error}",
                "Download it again, or unpack it yourself and give the folder.",
            ) from None
        yield _read(source, unpacked.root, choices, skip, [warning.message for warning in unpacked.warnings])


def check_output_place(output: Path, source: Path, download: Download) -> None:
    """Among the submissions is fine. In one, it would hide that student or show them the class's grades."""
    place = output.resolve()
    is_a_student = source.resolve() in place.parents and _is_project(place)
    if is_a_student or any(place.is_relative_to(upload.path.resolve()) for upload in download.uploads):
        raise UsageError(f"{output} is a student's folder, or lies in one.", "Give -o another folder.")


def _choices(name: str | None) -> list[Platform]:
    known = {platform.name.lower(): platform for platform in (*PLATFORMS, PLAIN)}
    if name is None:
        return list(known.values())
    if name.lower() not in known:
        raise UsageError(f"There is no platform called {name}.", f"Choose from {', '.join(known)}.")
    return [known[name.lower()]]


def _read(
    source: Path, folder: Path, choices: list[Platform], skip: Collection[Path], notices: list[str]
) -> Download:
    entries = _entries(folder, skip)
    platform, uploads = _recognise(entries, choices)
    # Unzipping often adds a folder around everything.
    if (len(uploads) <= 1 and platform is PLAIN) or not uploads:
        folders = [entry for entry in entries if entry.is_dir()]
        if len(folders) == 1 and _holds_a_class(folders[0], skip):
            inner = _read(source, folders[0], choices, skip, notices)
            return inner._replace(unclaimed=inner.unclaimed + _names(entries, folders, platform))
    if _is_one_submission(entries, platform, uploads):
        raise UsageError(f"{source} is one submission, not a class.", "Grade it with `qgrade check`.")
    if not uploads:
        raise UsageError(f"{source} holds no submissions.", _WHAT_TO_GIVE)
    return Download(
        platform, uploads, _names(entries, [upload.path for upload in uploads], platform), notices
    )


def _entries(folder: Path, skip: Collection[Path]) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"Cannot read {folder}: {error.strerror}.", "Check its permissions.") from None
    return [entry for entry in entries if not _is_ours_or_clutter(entry, skip)]


def _is_ours_or_clutter(entry: Path, skip: Collection[Path]) -> bool:
    place = entry.resolve()
    if place in skip or _CLUTTER.fullmatch(entry.name):
        return True
    leads_to_ours = any(place in path.parents for path in skip)
    is_results = os.path.isdir(entry / STATE_FOLDER) and not _is_project(entry)
    return is_results or (leads_to_ours and not _entries(entry, skip))


def _recognise(entries: list[Path], choices: list[Platform]) -> tuple[Platform, list[Upload]]:
    """The platform that named at least half of what looks like a submission."""
    plain = PLAIN.read_uploads(entries)
    readings = [(platform, platform.read_uploads(entries)) for platform in choices]
    if len(readings) == 1:
        return readings[0]
    platform, uploads = max(readings[:-1], key=lambda reading: len(reading[1]))
    others = {upload.path for upload in plain} - {upload.path for upload in uploads}
    return (platform, uploads) if uploads and len(uploads) >= len(others) else (PLAIN, plain)


def _holds_a_class(folder: Path, skip: Collection[Path]) -> bool:
    entries = _entries(folder, skip)
    platform, uploads = _recognise(entries, _choices(None))
    return platform is not PLAIN or (_count_submissions(uploads) > 1 and not _has_script(entries))


def _is_one_submission(entries: list[Path], platform: Platform, uploads: list[Upload]) -> bool:
    return platform is PLAIN and _has_script(entries) and _count_submissions(uploads) < 2


def _has_script(entries: Iterable[Path]) -> bool:
    return any(is_build_script(entry.name) for entry in entries)


def _is_project(folder: Path) -> bool:
    return _has_script(folder.rglob("*"))


def _count_submissions(uploads: list[Upload]) -> int:
    return sum(upload.path.is_file() or _is_project(upload.path) for upload in uploads)


def _names(entries: list[Path], claimed: list[Path], platform: Platform) -> list[str]:
    left = sorted(set(entries) - set(claimed))
    return [printable(entry.name) for entry in left if entry.name not in platform.own_files]
