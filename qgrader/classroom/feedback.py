"""Each student's page: the copy for staff in students/, and their own in feedback.zip."""

import os
import zipfile
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import IO, NamedTuple

import msgspec
from msgspec.structs import replace

from qgrader import __version__
from qgrader.classroom.jobs import result_of
from qgrader.classroom.output import OutputFolder, mark_of
from qgrader.classroom.pages import render_student
from qgrader.classroom.platforms import CANVAS, MOODLE, PLAIN
from qgrader.classroom.platforms.moodle import feedback_name
from qgrader.classroom.roll import Roll, Team
from qgrader.classroom.rows import Row
from qgrader.classroom.store import Kept, Record, ResultStore
from qgrader.results import Report
from qgrader.text import listed

_SHOWN_FILE = "shown-1.json"
ARCHIVE = "feedback.zip"


class Standing(NamedTuple):
    team: Team
    record: Record | None
    common: Row  # for a student alone, their own
    members: list[Row]


class _Shown(NamedTuple):
    mark: str  # of what the file was made from
    name: str


class Feedback:
    """Only what has changed is written again, which keeps a decision quick in a class of thousands."""

    def __init__(self, output: OutputFolder, store: ResultStore, roll: Roll) -> None:
        self._output, self._store, self._roll = output, store, roll
        self._shown: dict[str, _Shown] = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self._shown = msgspec.json.decode(
                (output.state / _SHOWN_FILE).read_bytes(), type=dict[str, _Shown]
            )

    def write(self, standings: list[Standing]) -> tuple[str, list[str]]:
        """Links the rows to their pages. Returns the archive's name, and notices."""
        pages = {
            f"students/{self._roll.folder(row.id)}/report.html": (standing, row)
            for standing in standings
            for row in standing.members
            if standing.record or row.score is not None
        }
        marks = {name: _mark(*page) for name, page in pages.items()}
        entries, notices = self._entries(standings)
        marks[ARCHIVE] = mark_of([(name, _mark(*entry)) for name, entry in entries.items()])
        if stale := [name for name, mark in marks.items() if not self._is_current(name, mark)]:
            self._shown = {name: self._shown[name] for name in marks.keys() - set(stale)}
            self._save()  # so that a kill leaves no file vouched for wrongly
            for name in stale:
                if name == ARCHIVE:
                    written = self._output.publish(name, lambda file: self._write_archive(file, entries))
                else:
                    written = self._write_page(name, *pages[name])
                self._shown[name] = _Shown(marks[name], written)
            self._save()
        for name, (standing, row) in pages.items():
            row.page = self._shown[name].name
            standing.common.page = standing.common.page or row.page
        return self._shown[ARCHIVE].name, notices

    def _is_current(self, name: str, mark: str) -> bool:
        shown, root = self._shown.get(name), self._output.root
        try:
            sizes = [os.stat(f"{root}/{one}").st_size for one in {name, shown.name}] if shown else [0]
        except FileNotFoundError:
            return False
        return all(sizes) and shown is not None and shown.mark == mark

    def _save(self) -> None:
        self._output.store(self._output.state / _SHOWN_FILE, msgspec.json.encode(self._shown))

    def _kept(self, standing: Standing) -> Kept:
        work, record = standing.team.work, standing.record
        return self._store.kept(work, record) if work and record else _nothing_handed_in()

    def _write_page(self, name: str, standing: Standing, row: Row) -> str:
        kept, report = self._kept(standing), name.removesuffix("html") + "json"
        if standing.record:
            self._output.publish(report, kept.report)
        return self._output.publish(name, render_student(kept.page.decode(), row, for_staff=True).encode())

    def _entries(self, standings: list[Standing]) -> tuple[dict[str, tuple[Standing, Row]], list[str]]:
        entries, unplaced = {}, []
        origins = Counter(one.team.work.platform for one in standings if one.team.work)
        platform = max((PLAIN, CANVAS, MOODLE), key=lambda platform: origins[platform.name]).name
        for standing in standings:
            work, ready = standing.team.work, [row for row in standing.members if row.state == "ready"]
            if work and work.group and work.feedback:
                # Moodle gives a group's file to all of its members, so it has nothing of any one of them.
                if len(ready) == len(standing.members):
                    entries[work.feedback] = standing, _for_the_group(standing)
                continue
            for row in ready:
                own = self._roll.people.get(row.id)
                name = own.feedback if own else ""
                if not own and platform == MOODLE.name and row.id.isdecimal() and not self._roll.by_worksheet:
                    name = feedback_name(row.name, row.id)
                unplaced += [row.id] if not name and platform != PLAIN.name else []
                entries[name or f"{self._roll.folder(row.id)}.html"] = standing, row
        notice = (
            f"{platform}'s bulk upload cannot place the pages of {listed(unplaced)}, who uploaded no file "
            f"there. They are in {ARCHIVE} by id: send them yourself."
        )
        return entries, [notice] if unplaced else []

    def _write_archive(self, file: IO[bytes], entries: dict[str, tuple[Standing, Row]]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name, (standing, row) in entries.items():
                page = render_student(self._kept(standing).page.decode(), _for_students(row), for_staff=False)
                archive.writestr(zipfile.ZipInfo(name), page, zipfile.ZIP_DEFLATED, 1)


def _mark(standing: Standing, row: Row) -> str:
    return mark_of([__version__, standing.record and standing.record.stamp, row])


def _for_students(row: Row) -> Row:
    """What no template is given, none can show."""
    return replace(
        row, note="", reasons=[], findings=[], choices=[], submission="", work=None, files=[], page=None
    )


def _for_the_group(standing: Standing) -> Row:
    common = standing.common
    if all(row.score == common.score for row in standing.members) and common.state == "ready":
        return common
    remark = "This page is the group's. Your own grade may differ, and is in the course's gradebook."
    return replace(common, comment=f"{common.comment} {remark}".strip())


@cache
def _nothing_handed_in() -> Kept:
    report = Report(
        submission="", sha256="", status="graded", score=0, max_score=0, needs_review=False,
        isolation="none", checks=[],
    )  # fmt: skip
    return Kept(b"", result_of(report).page)
