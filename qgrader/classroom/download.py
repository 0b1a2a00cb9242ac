"""What staff hand to `grade`: a folder of submissions or a platform's download, zipped or not."""

import os
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from qgrader.archives import unpack
from qgrader.archives.submission import is_build_script
from qgrader.assignment import ArchiveRules
from qgrader.classroom.names import SB3_MARK, is_archive_name, is_model_name
from qgrader.classroom.output import STATE_FOLDER
from qgrader.classroom.platforms import PLAIN, PLATFORMS, Platform, Upload
from qgrader.classroom.platforms.plain import read_with_models
from qgrader.errors import SubmissionError, UsageError
from qgrader.sandbox import scratch_folder
from qgrader.text import listed, printable

_WHOLE_CLASS = ArchiveRules(max_megabytes=200_000, max_files=2_000_000)
_CLUTTER = re.compile(r"__MACOSX|Thumbs\.db|desktop\.ini|\.[\w-]+|\._.*|\.~lock\..*")
_SMALLEST_SECTION = 3  # two may be one student's old and new work
_WHAT_TO_GIVE = "Give a folder with an archive or a folder for each student, or the platform's download."


class Download(NamedTuple):
    platform: Platform
    uploads: list[Upload]
    unclaimed: list[str]
    notices: list[str]


@contextmanager
def open_download(
    source: Path, platform_name: str | None, skip: Collection[Path], *, bare_models: bool = False
) -> Iterator[Download]:
    """`skip` holds what may lie among the submissions without being one: the output folder, the gradebook."""
    reader = _Reader(source, _choices(platform_name), skip, bare_models)
    if source.is_dir():
        yield reader.read(source)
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
        download = reader.read(unpacked.root)
        yield download._replace(notices=download.notices + [warning.message for warning in unpacked.warnings])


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


class _Reader(NamedTuple):
    source: Path
    choices: list[Platform]
    skip: Collection[Path]
    bare_models: bool

    def read(self, folder: Path) -> Download:
        entries = _entries(folder, self.skip)
        platform, uploads = self._recognise(entries, self.choices)
        if (platform is PLAIN or not uploads) and (wrapper := self._wrapper(entries)):
            inner = self.read(wrapper)
            return inner._replace(unclaimed=inner.unclaimed + _names(entries, [wrapper], platform))
        if platform is PLAIN and self._is_one_submission(entries, uploads):
            raise UsageError(
                f"{self.source} is one submission, not a class.", "Grade it with `qgrade check`."
            )
        if not uploads:
            raise UsageError(f"{self.source} holds no submissions.", _WHAT_TO_GIVE)
        is_guess = platform is PLAIN and len(self.choices) > 1
        unclaimed = _names(entries, [upload.path for upload in uploads], platform)
        return Download(platform, uploads, unclaimed, self._doubts(uploads) if is_guess else [])

    def _recognise(self, entries: list[Path], choices: list[Platform]) -> tuple[Platform, list[Upload]]:
        """The platform that named at least half of what looks like a submission."""
        plain = read_with_models(entries) if self.bare_models else PLAIN.read_uploads(entries)
        readings = [(one, plain if one is PLAIN else one.read_uploads(entries)) for one in choices]
        if len(readings) == 1:
            return readings[0]
        platform, uploads = max(readings[:-1], key=lambda reading: len(reading[1]))
        others = {upload.path for upload in plain} - {upload.path for upload in uploads}
        return (platform, uploads) if uploads and len(uploads) >= len(others) else (PLAIN, plain)

    def _wrapper(self, entries: list[Path]) -> Path | None:
        """The one folder that all the work lies in, unless it is a student's. ILIAS nests two."""
        if _has_script(entries):
            return None
        folders = [entry for entry in entries if entry.is_dir()]
        working = list(islice(filter(self._holds_work, entries), 2)) or folders
        if len(working) != 1 or not working[0].is_dir():
            return None
        folder = working[0]
        is_class = folder.name.lower() == "submissions" or self._class_size(folder) > 1
        return folder if is_class or self._wrapper(_entries(folder, self.skip)) else None

    def _class_size(self, folder: Path) -> int:
        """How many submissions it would hold if it were a class. A platform's names leave no doubt."""
        entries = _entries(folder, self.skip)
        if _has_script(entries):
            return 0
        platform, uploads = self._recognise(entries, _choices(None))
        if platform is not PLAIN:
            return max(len({upload.id for upload in uploads}), _SMALLEST_SECTION)
        return sum(self._holds_work(upload.path) for upload in uploads)

    def _holds_work(self, path: Path) -> bool:
        def is_work(name: str) -> bool:
            return (
                is_build_script(name) or is_archive_name(name) or (self.bare_models and is_model_name(name))
            )

        if not path.is_dir():
            return is_work(path.name) or bool(PLAIN.read_uploads([path]))
        return any(is_work(name) for _, _, names in os.walk(path) for name in names)

    def _is_one_submission(self, entries: list[Path], uploads: list[Upload]) -> bool:
        if any(entry.name == SB3_MARK for entry in entries):
            return True
        return _has_script(entries) and sum(self._holds_work(upload.path) for upload in uploads) < 2

    def _doubts(self, uploads: list[Upload]) -> list[str]:
        """A class must not pass for one student. If most uploads look like classes, stop."""
        if len(uploads) == 1 and not uploads[0].path.is_dir():
            classes = [upload.path.name for upload in uploads if _is_zipped_class(upload.path)]
        else:
            folders = (upload.path for upload in uploads if upload.path.is_dir())
            classes = [folder.name for folder in folders if self._class_size(folder) >= _SMALLEST_SECTION]
        names = printable(listed(classes))
        if 2 * len(classes) > len(uploads):
            raise UsageError(
                f"In {self.source}, there seems to be a whole class in {names}.",
                "Grade one of these at a time, into the same output folder. "
                "If each is one student's work, add --platform plain.",
            )
        notice = f"Graded as one student's work each, though there are several submissions in them: {names}."
        return [notice] if classes else []


def _is_zipped_class(path: Path) -> bool:
    with (
        suppress(zipfile.BadZipFile, OSError, ValueError, NotImplementedError),
        zipfile.ZipFile(path) as archive,
    ):
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        # A platform puts its own words before a loose file's name.
        scripts = {name.rpartition(".")[0] for name in names if is_build_script(name.rpartition("_")[2])}
        return len(scripts) >= _SMALLEST_SECTION or (not scripts and sum(map(is_archive_name, names)) > 1)
    return False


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


def _has_script(entries: Iterable[Path]) -> bool:
    return any(is_build_script(entry.name) for entry in entries)


def _is_project(folder: Path) -> bool:
    return _has_script(folder.rglob("*"))


def _names(entries: list[Path], claimed: list[Path], platform: Platform) -> list[str]:
    left = sorted(set(entries) - set(claimed))
    return [printable(entry.name) for entry in left if entry.name not in platform.own_files]
