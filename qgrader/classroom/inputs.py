"""Everything that staff give a run, checked against what the folder remembers before anything changes."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from qgrader.assignment import Assignment
from qgrader.classroom.decisions import DECISIONS_FILE, Decision, Decisions, refuse_disagreements
from qgrader.classroom.download import Download, check_output_place, open_download
from qgrader.classroom.gradebook import Gradebook
from qgrader.classroom.memory import (
    MEMORY_FILE,
    NO_SEED,
    Memory,
    changes,
    describe,
    read_assignment,
    refuse_a_slip,
    rules_of,
)
from qgrader.classroom.output import OutputFolder
from qgrader.classroom.overrides import Said, Seen, read_overrides
from qgrader.classroom.profiles import Profile, starter_profile
from qgrader.classroom.roll import NO_SUBMISSION, Roll
from qgrader.classroom.sheets import BadCells
from qgrader.classroom.store import Record, ResultStore
from qgrader.classroom.tables import UNCLAIMED
from qgrader.classroom.upgrade import RELEASE, OldFolder
from qgrader.classroom.works import Work, gather_works, merge_works
from qgrader.errors import UsageError
from qgrader.games.lookup import game_for
from qgrader.text import listed, plural, printable

_STARTER_FILE = "starter-1.json"


class Request(NamedTuple):
    source: Path
    output: Path
    assignment: Assignment | Path | None
    gradebook: Path | None
    column: str | None
    overrides: list[Path]
    groups: Path | None
    starter: list[Path]
    platform: str | None
    regrade: bool
    sandbox: bool

    def own_files(self) -> list[Path]:
        """What may lie among the submissions without being one."""
        paths = (self.output, self.assignment, self.gradebook, self.groups, *self.overrides, *self.starter)
        return [path.resolve() for path in paths if isinstance(path, Path)]

    def command(self, assignment: str | None = None) -> str:
        """One that repeats this run from any folder. With another assignment, it has the overrides too."""
        options = [
            ("-o", self.output),
            ("-a", assignment or self.assignment),
            ("--gradebook", self.gradebook),
        ]
        options += [("--column", self.column), ("--groups", self.groups), ("--platform", self.platform)]
        options += [("--overrides", path) for path in self.overrides if assignment]
        words = ["qgrade", "grade", self.source]
        for option, value in options:
            words += [option, "FILE" if isinstance(value, Assignment) else value] if value else []
        words += [] if self.sandbox else ["--no-sandbox"]
        return printable(shlex.join(str(one.absolute() if isinstance(one, Path) else one) for one in words))


@contextmanager
def open_inputs(request: Request) -> Iterator["Inputs"]:
    source = request.source
    if source.resolve() == request.output.resolve():
        raise UsageError(
            "The output folder is the submissions' own.", f"Give -o another, such as {source / 'results'}."
        )
    with OutputFolder(request.output) as folder:
        memory = folder.recall(MEMORY_FILE, Memory) or Memory()
        assignment, _ = read_assignment(request.assignment, memory)
        if memory.latest and not (request.regrade and request.assignment):
            command = request.command(memory.assignment_file or "FILE")
            refuse_a_slip(assignment, request.assignment is not None, memory, command)
        if assignment.play:
            game_for(assignment)  # refused once, and not for each student; forked workers find it loaded
        platform = request.platform or memory.platforms.get(printable(str(source.resolve())))
        with open_download(
            source, platform, request.own_files(), bare_models=not assignment.runs_code
        ) as download:
            check_output_place(request.output, source, download)
            inputs = Inputs(request, folder, memory, assignment, download)
            inputs.commit()
            yield inputs


class Inputs:
    """Making one only reads, and raises UsageError for any mistake. `commit` writes."""

    def __init__(
        self,
        request: Request,
        folder: OutputFolder,
        memory: Memory,
        assignment: Assignment,
        download: Download,
    ) -> None:
        self.request, self.folder, self.memory = request, folder, memory
        self.assignment, self.download = assignment, download
        self.store = ResultStore(folder)
        self.decisions = Decisions(folder.recall(DECISIONS_FILE, list[Decision]) or [])
        self.warnings: list[str] = []
        self.notices = [f"{name} {UNCLAIMED}." for name in download.unclaimed] + download.notices
        self.records: dict[str, Record] = {}  # by the work's id
        self._old = OldFolder(folder, self.store, self.decisions)
        self._forgotten: list[str] = []

        source = printable(str(request.source.resolve()))
        given, self.files = gather_works(download, source)
        if not memory.latest and self.store.folders():
            self._open_old_folder(given)
        self._take_works(given, source)
        self._take_assignment()
        self.starter = (
            starter_profile(request.starter) if request.starter else folder.recall(_STARTER_FILE, Profile)
        )
        self.book = self._open_gradebook()
        bad = BadCells()
        self.roll = self._call_roll(bad)
        cells: list[Said] = []
        for path in request.overrides:
            said, notices = read_overrides(path, self.assignment, self.roll, self._shown, bad)
            cells += said
            self.notices += notices
        refuse_disagreements(cells, self.roll, bad)
        bad.refuse()
        self.notices += self.decisions.take(cells, self.roll, self.assignment.points.total, self._shown)

    def commit(self) -> None:
        request, folder = self.request, self.folder
        folder.create()
        for path in filter(None, (request.gradebook, request.groups, *request.overrides)):
            folder.keep(path)
        if request.gradebook:
            folder.store(self._last_gradebook, request.gradebook.read_bytes(), durable=True)
        if request.starter:
            folder.remember(_STARTER_FILE, self.starter)
        self.save_decisions()
        for name in self._forgotten:
            self.store.forget(name)
        for work in self.memory.works.values():
            self.store.reserve(work)
        folder.remember(MEMORY_FILE, self.memory)
        for one in self._old.adopted & self.records.keys():
            work = self.memory.works[one]
            self.records[one] = self._old.save(work, self.records[one], self.files.get(one), self.assignment)

    def save_decisions(self) -> None:
        self.folder.remember(DECISIONS_FILE, self.decisions.log)

    def comments_ever(self, student_id: str) -> list[str]:
        ids = [student_id, self.roll.team_of[student_id].id]
        return [str(found.value) for found in self.decisions.history(ids, "comment")]

    @property
    def _last_gradebook(self) -> Path:
        return self.folder.state / "last-gradebook"

    def _open_old_folder(self, given: dict[str, Work]) -> None:
        request, memory = self.request, self.memory
        self._old.recall(given, self.assignment, read_assignment(request.assignment, memory)[1], memory)
        if memory.latest:
            self.assignment, _ = read_assignment(request.assignment, memory)
        elif memory.works and not self.assignment.seed and not request.regrade:
            raise UsageError(
                f"qgrade {RELEASE} graded this folder, and not with "
                + ("this assignment, which has no secret seed." if request.assignment else "the defaults."),
                "Nothing was changed. Give the assignment that graded it, or add --regrade: "
                + request.command("FILE"),
            )
        elif memory.works:
            self.warnings.append(f"The assignment may have changed since qgrade {RELEASE} graded here.")

    def _take_works(self, given: dict[str, Work], source: str) -> None:
        memory, platform = self.memory, self.download.platform.name
        stored, dropped, has_folders = {}, [], self.store.has_folder()
        for work in memory.works.values():
            # Ids from a wrong guess at the platform mean nobody.
            misread = self.request.platform and work.source == source and work.platform != platform
            # Clearing out all of students/ drops nobody.
            is_deleted = not self.store.has_folder(work.folder) and (has_folders or work.id in given)
            if misread or is_deleted:
                self._forgotten.append(work.folder)
                dropped += [work.id] if work.id not in given else []
                continue
            stored[work.id] = work
            record = self.store.load(work.folder)
            if record and record.key and (not record.work or work.id in given):
                record = self._old.adopt(work, record, given.get(work.id), self.assignment, memory)
            if record:
                self.records[work.id] = record
        memory.works, outdated = merge_works(stored, given, self.files)
        self.records = {
            one: record
            for one, record in self.records.items()
            if one in memory.works and record.work == memory.works[one].fingerprint
        }
        if self.request.platform:
            memory.platforms[source] = self.request.platform
        if unsure := [one for one in self._old.unsure if one in self.files]:
            self.warnings.append(
                f"qgrade {RELEASE} did not keep `command` or `activation`. If {listed(unsure)} had one, "
                "give those overrides again."
            )
        if dropped:
            self.notices.append(f"These are no longer in the class: {listed(dropped)}.")
        if outdated:
            self.notices.append(
                f"This input has earlier work of {listed(outdated)}, and their later work still counts. "
                "To go back to the earlier, delete their folder in students/ and run again."
            )
        if others := [one for one in memory.works if one not in self.files and one not in outdated]:
            self.notices.append(
                f"The class still has {plural(len(others), 'submission')} that this input lacks: "
                f"{listed(others)}. To drop one, delete its folder in students/."
            )

    def _take_assignment(self) -> None:
        given, memory = self.request.assignment, self.memory
        if memory.latest and (changed := changes(memory.rules[memory.latest], rules_of(self.assignment))):
            self.warnings.append(printable(describe(changed)))
        if not self.assignment.seed:
            self.warnings.append(NO_SEED)
        memory.default_points = read_assignment(given, memory)[1]
        memory.latest = memory.learn(self.assignment)
        if given is not None:
            memory.assignment_file = printable(str(given.resolve())) if isinstance(given, Path) else ""

    def _open_gradebook(self) -> Gradebook | None:
        """The last one gave names, groups and the absent, so it serves when none is given."""
        path, column = self.request.gradebook, self.request.column
        if not path and self._last_gradebook.exists():
            path = self._last_gradebook
            self.notices.append(
                "This run had no --gradebook, so the last one was filled in again. "
                "Its other cells may be out of date."
            )
        if not path:
            if column:
                raise UsageError("--column names a column of the gradebook.", "Give --gradebook too.")
            return None
        book = Gradebook(path, column, self.memory.column)
        self.memory.column = book.title
        return book

    def _call_roll(self, bad: BadCells) -> Roll:
        request, memory = self.request, self.memory
        taken_for_people = [work for work in memory.works.values() if not work.group]
        roll = Roll(memory.works, self.book, request.groups or memory.groups, self.decisions.scored(), bad)
        if left := [one for one in memory.groups if one not in roll.groups]:
            self.notices.append(f"These are no longer in a group: {listed(left)}.")
        memory.groups = roll.groups
        labels = {team.group: team.id for team in roll.teams}
        for work in taken_for_people:
            if work.group:  # its number may be some student's too
                self.decisions.rename(work.id, labels[work.group], work.fingerprint)
        self.decisions.former = roll.former
        newer = []
        for work in memory.works.values() if request.gradebook else ():
            member = roll.team_of[labels[work.group]].members[0] if work.group else work.id
            newer += [member] if self.book and not self.book.add_times(work, member) else []
        if newer:
            self.notices.append(
                f"The worksheet shows that {listed(newer)} handed in again since the work that was graded, "
                "whose time still counts. Download their work again."
            )
        return roll

    def _shown(self, student_id: str) -> Seen | None:
        """The result as it stood before this run."""
        if not (team := self.roll.team_of.get(student_id)):
            return None
        if not team.work:
            return Seen(NO_SUBMISSION, self.assignment.points.total, "missing")
        if not (record := self.records.get(team.work.id)):
            return None
        return Seen.of(record.work, record.total, record.verdict.status, record.verdict.score)
