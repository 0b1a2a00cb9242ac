"""From uploads to what each student handed in: which attempt counts, and what earlier runs have seen."""

from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader.archives import digest
from qgrader.classroom.download import Download
from qgrader.classroom.names import folder_name, is_archive_name, is_project_file, loose_id
from qgrader.classroom.output import mark_of
from qgrader.classroom.platforms import MOODLE, PLAIN, Upload
from qgrader.text import listed, printable

Files = dict[str, Path]  # by original name
UNKNOWN = "unknown"  # the fingerprint of work that 0.1.0 graded, until it is seen again


class Work(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """The attempt that counts of one student, or of one group. The output folder remembers it."""

    id: str  # unique in the class
    name: str = ""
    known_as: tuple[str, ...]  # the platform's id, then its aliases
    folder: str = ""
    platform: str = PLAIN.name
    source: str = ""  # the input that it came in
    fingerprint: str  # of the files and their names
    contents: str = ""  # of the files alone
    replaced: tuple[str, ...] = ()  # the fingerprints of what it took the place of, from other inputs
    time: datetime | None = None  # by the course's own clock
    time_before: datetime | None = None  # of the work that it replaced
    order: int = 0  # larger is later, where there are no times
    late: bool = False  # says the platform
    extension: datetime | None = None  # granted on the platform
    feedback: str = ""
    attempts: int = 1
    # Source and data of earlier attempts, if the latest is loose files without them.
    left_behind: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    group: str = ""  # if it is named for a group, and not for a person

    @property
    def has_old_time(self) -> bool:
        """Whether its time may be from a worksheet that was exported before it came."""
        return self.platform == MOODLE.name and self.time is not None and self.time == self.time_before


def gather_works(download: Download, source: str) -> tuple[dict[str, Work], dict[str, Files]]:
    claims: dict[str, dict[str, list[Upload]]] = defaultdict(lambda: defaultdict(list))
    for upload in download.uploads:
        claimant = upload.path.name if download.platform is PLAIN else upload.name
        claims[printable(upload.id)][claimant].append(upload)
    works, files = {}, {}
    for student_id, claimants in sorted(claims.items()):
        for number, (claimant, own) in enumerate(sorted(claimants.items()), 1):
            work, own_files = _latest_attempt(student_id, own)
            work.platform, work.source = download.platform.name, source
            if rivals := [their[0].path.name for other, their in claimants.items() if other != claimant]:
                work.id = f"{student_id}~{number}"
                doubt = f"The same id is on {', '.join(rivals)}. Remove or rename one, and run again."
                work.doubts += (printable(doubt),)
            works[work.id], files[work.id] = work, own_files
    return works, files


def fingerprint_of(digests: dict[str, str]) -> str:
    # The letter keeps a spreadsheet from reading it as a number.
    return "s" + mark_of(sorted((printable(name), found) for name, found in digests.items()))


def _latest_attempt(student_id: str, uploads: list[Upload]) -> tuple[Work, Files]:
    last = max(reversed(uploads), key=lambda upload: (upload.time or datetime.min, upload.attempt))
    attempt = [upload for upload in uploads if upload.attempt == last.attempt]
    attempts = len({upload.attempt for upload in uploads})
    unread = sorted({upload.attempt for upload in uploads if upload.attempt and not upload.time})
    doubt = f"The time of the attempt “{listed(unread)}” cannot be read, so it may be late or the latest."
    files = {
        upload.original or upload.path.name: upload.path for upload in attempt if upload.original is not None
    }
    digests = {name: digest(path) for name, path in files.items()}
    work = Work(
        id=student_id,
        name=printable(last.name),
        known_as=(student_id, *last.aliases),
        fingerprint=fingerprint_of(digests),
        contents=mark_of(sorted(digests.values())),
        time=last.time,
        order=max(upload.order for upload in attempt),
        late=last.late,
        feedback=next((upload.feedback for upload in reversed(attempt) if upload.feedback), ""),
        attempts=attempts,
        left_behind=_left_behind(uploads, attempt) if attempts > 1 else (),
        doubts=(printable(doubt),) if unread else (),
    )
    return work, files


def _left_behind(uploads: list[Upload], attempt: list[Upload]) -> tuple[str, ...]:
    """Some students hand in again only the file that they mended."""
    latest = _file_names(attempt)
    if any(map(is_archive_name, latest)):
        return ()
    earlier = _file_names(uploads) - latest
    return tuple(
        sorted(printable(name) for name in earlier if is_project_file(name) or is_archive_name(name))
    )


def _file_names(uploads: list[Upload]) -> set[str]:
    in_folders = {path.name for upload in uploads if not upload.original for path in upload.path.glob("*")}
    return in_folders | {upload.original for upload in uploads if upload.original}


def merge_works(
    stored: dict[str, Work], given: dict[str, Work], files: dict[str, Files]
) -> tuple[dict[str, Work], list[str]]:
    """Everybody, and those whose work in this input is older than the stored. These lose their `files`."""
    elsewhere = {loose_id(one): work for one, work in stored.items() if one not in given}
    # Two with one id stand only until the input has that id in another way.
    claimed = {work.known_as[0] for work in given.values()}
    works = {one: work for one, work in stored.items() if one in given or work.known_as[0] not in claimed}
    outdated = []
    for work in given.values():
        before = stored.get(work.id) or elsewhere.pop(loose_id(work.id), None)
        own_files = files.pop(work.id)
        if before and _is_outdated(work, before):
            outdated.append(before.id)
            continue
        work = _carried_on(work, before) if before else work
        works[work.id], files[work.id] = work, own_files
    lookalikes = Counter(map(loose_id, works))
    for work in works.values():
        work.folder = work.folder or folder_name(work.id, has_lookalike=lookalikes[loose_id(work.id)] > 1)
    return dict(sorted(works.items())), outdated


def _is_outdated(work: Work, before: Work) -> bool:
    """The first download is often given again after one of late work."""
    if work.source == before.source:
        return False
    if work.time and before.time:
        return work.time < before.time
    if work.order and before.order:
        return work.order < before.order
    return work.fingerprint in before.replaced


def _carried_on(work: Work, before: Work) -> Work:
    work = replace(work, id=before.id, folder=before.folder, group=before.group, replaced=before.replaced)
    if work.platform == PLAIN.name:  # as when late work comes by mail
        work.name, work.feedback, work.known_as = before.name, before.feedback, before.known_as
    is_same = work.fingerprint == before.fingerprint
    work.time_before = before.time_before if is_same else before.time
    if is_same:
        if not work.time:  # what a worksheet said still holds
            work.time, work.late, work.extension = before.time, work.late or before.late, before.extension
    elif work.source != before.source:
        work.replaced = tuple(sorted({*before.replaced, before.fingerprint} - {work.fingerprint}))
    return work
