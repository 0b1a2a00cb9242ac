"""The end of a run: settle every student's standing, and write what staff and students read."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from qgrader import __version__
from qgrader.classroom import tables
from qgrader.classroom.feedback import ARCHIVE, Feedback, Standing
from qgrader.classroom.inputs import Inputs
from qgrader.classroom.output import OutputFolder, mark_of
from qgrader.classroom.overrides import manual_columns
from qgrader.classroom.pages import render_index
from qgrader.classroom.platforms import CANVAS
from qgrader.classroom.profiles import Profile
from qgrader.classroom.roll import Team
from qgrader.classroom.rows import Overview, Row
from qgrader.classroom.settling import Settler
from qgrader.classroom.similarity import Group, find_similar, table
from qgrader.text import listed, plural


class ClassResult(msgspec.Struct, kw_only=True):
    format: int = 1
    platform: str
    students: list[Row]
    graded_now: int
    kept: int  # results of an earlier run
    unclaimed: list[str]
    column: str | None  # of the gradebook
    similar_pairs: int
    similar_groups: int
    notices: list[str]
    files: dict[str, str]  # by usual name, the name written: another one if a person had edited the file


def _settle(inputs: Inputs) -> list[Standing]:
    book, roll = inputs.book, inputs.roll
    settler = Settler(inputs.assignment, inputs.decisions, has_worksheet=bool(book and book.is_worksheet))

    def standing(team: Team) -> Standing:
        record = inputs.records.get(team.work.id) if team.work else None
        inputs.decisions.bind_accepted(team, record.verdict.score if record else None)
        members = [settler.row(team, one, record) for one in team.members]
        for row in members:
            row.name = roll.people[row.id].name if row.id in roll.people else ""
            if book and (row.id != team.id or not team.group):
                book.annotate(row)
        if not team.group:
            return Standing(team, record, members[0], members)
        return Standing(team, record, replace(settler.row(team, team.id, record), name=team.group), members)

    standings = list(map(standing, roll.teams))
    inputs.save_decisions()
    return standings


def publish_class(inputs: Inputs, graded_now: int) -> ClassResult:
    standings = _settle(inputs)
    folder, assignment, book = inputs.folder, inputs.assignment, inputs.book
    archive, notices = Feedback(folder, inputs.store, inputs.roll).write(standings)
    rows = [row for standing in standings for row in standing.members]
    rows.sort(key=lambda row: not inputs.roll.team_of[row.id].work)
    notices = [*inputs.warnings, *inputs.notices, *_remarks(inputs, standings, rows), *notices]
    alike = _similar(inputs, standings)
    overview = Overview(
        cases=[row for standing in standings for row in _cases(standing)],
        unmarked=[one.common for one in standings if any(row.to_mark for row in one.members)],
        command=inputs.request.command(),
        files={ARCHIVE: archive},
        automatic_total=assignment.points.total,
        manual={column: assignment.manual[item] for item, column in manual_columns(assignment).items()},
    )
    files = overview.files

    def publish(name: str, data: bytes) -> None:
        files[name] = folder.publish(name, data)

    publish("grades.csv", tables.grades_table(rows, assignment))
    publish("review.csv", tables.review_table(overview.cases, inputs.download.unclaimed, assignment))
    publish("similarity.csv", table(alike))
    if assignment.manual:
        publish("marks.csv", tables.marks_table(overview.unmarked, assignment))
    if inputs.decisions.log:
        publish("decision-log.csv", tables.log_table(inputs.decisions, {row.id: row.name for row in rows}))
    if book:
        publish("gradebook.csv", book.fill(rows, inputs.comments_ever))
        notices += book.notices
    elif (folder.root / "gradebook.csv").exists():
        notices.append("gradebook.csv may be out of date: this run had no --gradebook.")
    for name, page in render_index(rows, alike, notices + folder.notices, overview).items():
        publish(name, page.encode())
    for pattern in ("*.new*.*", "similarity/*.html", "marks.*"):
        folder.remove_stale(pattern, files.values())
    return ClassResult(
        platform=inputs.download.platform.name,
        students=rows,
        graded_now=graded_now,
        kept=sum(standing.record is not None for standing in standings) - graded_now,
        unclaimed=inputs.download.unclaimed,
        column=book.title if book else None,
        similar_pairs=sum(len(group.pairs) for group in alike),
        similar_groups=len(alike),
        notices=notices + folder.notices,
        files={name: written for name, written in files.items() if "/" not in name},
    )


def _cases(standing: Standing) -> Iterator[Row]:
    """A group is one case. A member is another only for a reason of their own."""
    common = standing.common
    if any(reason in row.reasons for row in standing.members for reason in common.reasons):
        yield common
    yield from (row for row in standing.members if not set(row.reasons) <= set(common.reasons))


def _remarks(inputs: Inputs, standings: list[Standing], rows: list[Row]) -> Iterator[str]:
    if lacking := sum(row.needs_review and "missing-package" in row.codes for row in rows):
        yield (
            f"{plural(lacking, 'submission')} stopped for want of a package. To allow it, install it, "
            "add it to `environment.packages` in the assignment, and run again."
        )
    if over := [row.id for row in rows if row.adjust and (row.score or 0) > row.max_score]:
        yield f"With `adjust`, these have more than the maximum: {listed(over)}."
    if not inputs.assignment.late:
        return
    works = [one.team.work for one in standings if one.team.work]
    if any(work.platform == CANVAS.name for work in works):
        yield "Canvas takes off late penalties itself, so [late] and `extension` were not applied."
    untimed = [work.id for work in works if not work.time and work.platform != CANVAS.name]
    if untimed:
        yield (
            f"No late penalty was taken from {listed(untimed)}, whose time of handing in is not known. "
            "Moodle's times are in its worksheet, for --gradebook. Otherwise use `adjust`."
        )
    if not inputs.assignment.deadline and any(work.time for work in works):
        yield "No late penalty was taken, because the assignment has [late] and no `deadline`."


def _similar(inputs: Inputs, standings: list[Standing]) -> list[Group]:
    """A group's work is compared once, so its members never are. The answer is kept until work changes."""
    compared = {}
    for team, record, _, members in standings:
        if team.work and record and record.profile_bytes:
            compared[team.submitter if team.submitter in team.members else members[0].id] = team.work

    def load(student_id: str) -> Profile:
        return msgspec.msgpack.decode(inputs.store.profile(compared[student_id]), type=Profile)

    stamps = [(one, inputs.records[work.id].stamp) for one, work in compared.items()]
    mark = mark_of([__version__, stamps, inputs.starter])
    return _cached(inputs.folder, mark, lambda: find_similar(list(compared), load, inputs.starter))


def _cached(folder: OutputFolder, mark: str, find: Callable[[], list[Group]]) -> list[Group]:
    path = folder.state / "similar-1.msgpack"
    with suppress(FileNotFoundError, msgspec.DecodeError):
        stored_mark, found = msgspec.msgpack.decode(path.read_bytes(), type=tuple[str, list[Group]])
        if stored_mark == mark:
            return found
    folder.store(path, msgspec.msgpack.encode((mark, found := find())))
    return found
