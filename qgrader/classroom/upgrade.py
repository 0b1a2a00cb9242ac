"""Opening a folder that 0.1.0 wrote.

It kept no assignment, no list of students and only some decisions. But each result has a hash of all that
it depends on, so a guess at those can be checked.
"""

import hashlib
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import product
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from qgrader.activations import Activation
from qgrader.assignment import FIRST_RUBRIC, Assignment, Points
from qgrader.classroom.decisions import EARLIER_RELEASE, Decision, Decisions
from qgrader.classroom.jobs import Job, Options, copy_work, result_of
from qgrader.classroom.memory import Memory
from qgrader.classroom.names import folder_name
from qgrader.classroom.output import OutputFolder
from qgrader.classroom.sheets import open_table
from qgrader.classroom.store import Kept, Record, ResultStore
from qgrader.classroom.works import UNKNOWN, Files, Work, fingerprint_of
from qgrader.errors import UsageError
from qgrader.results import CheckResult, Report

RELEASE = "0.1.0"
# Its settings in its order, which is what was hashed.
_SECTIONS = {
    "archive": ("forbidden_extensions", "max_megabytes", "max_files"),
    "model": ("activation",),
    "balance": ("game", "target_seconds", "episode_seconds", "episodes"),
    "chain": ("tolerance", "hidden", "transitions"),
    "limits": (
        "build_seconds", "start_seconds", "run_seconds", "memory_megabytes", "disk_megabytes", "processes",
    ),
    "environment": ("packages", "python"),
}  # fmt: skip


class _Decisions(msgspec.Struct):
    settled: dict[str, dict[str, Any]] = {}
    last_given: list[str] = []


class OldFolder:
    def __init__(self, output: OutputFolder, store: ResultStore, decisions: Decisions) -> None:
        self._output, self._store, self._decisions = output, store, decisions
        self.adopted: set[str] = set()
        self.unsure: list[str] = []  # who had overrides, of which a `command` or an `activation` may be lost
        self._old = _Decisions()
        with suppress(OSError, msgspec.DecodeError):
            self._old = msgspec.json.decode((output.state / "decisions-1.json").read_bytes(), type=_Decisions)

    def recall(self, given: dict[str, Work], assignment: Assignment, defaults: bool, memory: Memory) -> None:
        """Fill an empty memory. It learns the assignment only if some result is shown to be from it."""
        rows = self._grades()
        ids = {
            folder_name(one, has_lookalike=alike): one for one in (*rows, *given) for alike in (False, True)
        }
        for folder in self._store.folders():
            if (record := self._store.load(folder)) and record.key:
                one = ids.get(folder, folder)
                name, late, _ = rows.get(one, ("", False, ""))
                known_as = (re.sub(r"~\d+$", "", one),)
                work = Work(
                    id=one, name=name, known_as=known_as, folder=folder, fingerprint=UNKNOWN, late=late
                )
                memory.works[one] = work
                if self.identify(work, record, given.get(one), assignment) and not memory.latest:
                    memory.latest = memory.learn(self._with_its_points(assignment, record))
                    memory.default_points = defaults
                self._import_settled(work, record)
        for one in self._old.settled.keys() - memory.works.keys():
            self._import_settled(Work(id=one, known_as=(one,), fingerprint=UNKNOWN), None)
        for one, (_, _, note) in rows.items():
            self._import(one, {"note": note})

    def identify(
        self, work: Work, record: Record, given: Work | None, assignment: Assignment
    ) -> Record | None:
        """The record with all that it depends on, if its hash bears out a guess."""
        report = self.report(record)
        fingerprints = [given.fingerprint] if given else []
        fingerprints += [fingerprint_of({report.submission: report.sha256})]
        labels = {
            self._label(record),
            *([f"{given.name} ({given.id})" if given.name else given.id] if given else []),
        }
        options = list(self._possible_options(report)) if work.id in self._old.last_given else [Options()]
        for settings, fingerprint, label, chosen, sandbox in product(
            _as_released(assignment, report), fingerprints, labels, options, (True, False)
        ):
            model = {"model": {"activation": chosen.activation}} if chosen.activation else {}
            job = {"student": label, "assignment": settings | model, "command": chosen.command}
            job |= {"waive_hygiene": chosen.waive_hygiene, "sandbox": sandbox, "version": RELEASE}
            if hashlib.sha256(fingerprint.encode() + msgspec.json.encode(job)).hexdigest() == record.key:
                self._learn_fingerprint(work, fingerprint)
                self._import(work.id, msgspec.to_builtins(chosen), work=fingerprint)
                return replace(record, key="", options=chosen, sandbox=sandbox)
        return None

    def adopt(
        self, work: Work, record: Record, given: Work | None, assignment: Assignment, memory: Memory
    ) -> Record:
        """One that cannot be identified yet keeps its hash, and stands until its student's work is given."""
        found = self.identify(work, record, given, assignment)
        self.adopted.add(work.id)
        graded_by = self._with_its_points(assignment, record)
        rules = memory.learn(graded_by) if found else record.rules
        if not found and work.id in self._old.last_given:
            self.unsure.append(work.id)
            if any(check.metrics.get("waived") for check in self.report(record).checks):
                self._import(work.id, {"waive_hygiene": True})
                record = replace(record, options=Options(waive_hygiene=True))
        return replace(
            found or record, work=work.fingerprint, rules=rules, total=graded_by.points.total, version=RELEASE
        )

    def report(self, record: Record) -> Report:
        """If somebody has edited the file, what the verdict tells."""
        if self._output.is_ours(record.files[1]):
            report = msgspec.json.decode((self._output.root / record.files[1]).read_bytes(), type=Report)
            for check in report.checks:
                if check.message == "Waived by staff":
                    check.metrics["waived"] = True
            return report
        verdict = record.verdict
        return Report(
            qgrade_version=RELEASE,
            submission="",
            sha256="",
            status=verdict.status,
            score=verdict.score,
            max_score=0,
            needs_review=verdict.needs_review,
            isolation="none",
            checks=[CheckResult("archive", "skipped", 0, 0, "The report of this result was edited")],
        )

    def save(self, work: Work, record: Record, files: Files | None, assignment: Assignment) -> Record:
        """Store an adopted result with what today's have: copies of the work, and a report of our own."""
        if files is not None:
            job = Job(student=work.id, assignment=assignment)
            record = self._store.with_copies(work, record, copy_work(job, files))
        if record.stamp:
            return self._store.update(work, record)
        for name in ("students", "similarity", "gradebook.csv"):
            if (path := self._output.root / name).exists():
                path.chmod(path.stat().st_mode & 0o700)
        result = result_of(self.report(record))
        verdict = replace(record.verdict, findings=result.verdict.findings, waived=result.verdict.waived)
        return self._store.update(work, replace(record, verdict=verdict), Kept(result.report, result.page))

    def _with_its_points(self, assignment: Assignment, record: Record) -> Assignment:
        if not (report := self.report(record)).max_score:
            return assignment
        points = dict.fromkeys(Points.__struct_fields__, 0.0) | _points_of(report)
        return replace(assignment, points=Points(**points), play=None)

    def _label(self, record: Record) -> str:
        page = self._output.root / record.files[0]
        title = page.is_file() and re.search(
            r"<title>(.*) · qgrade</title>", page.read_text("utf-8", "replace")
        )
        return html.unescape(title[1]) if title else ""

    def _possible_options(self, report: Report) -> Iterator[Options]:
        commands = {None, *(check.metrics.get("command") for check in report.checks)}
        for command, activation, waived in product(commands, (None, *Activation), (False, True)):
            yield Options(command=command, activation=activation, waive_hygiene=waived)

    def _grades(self) -> dict[str, tuple[str, bool, str]]:
        """Each student's name, lateness and note, from the last table that a run wrote."""
        tables = sorted(
            self._output.root.glob("grades*.csv"), key=lambda path: self._output.is_ours(path.name)
        )
        with suppress(UsageError):
            if tables and (sheet := open_table(tables[-1])):
                ids, names, late, notes = (
                    sheet.column(sheet.find(one)) for one in ("id", "name", "late", "note")
                )
                return {one: (names[row], late[row] == "true", notes[row]) for row, one in ids.items() if one}
        return {}

    def _import_settled(self, work: Work, record: Record | None) -> None:
        """Only those in force: leaving a row out was the way to withdraw it."""
        if work.id not in self._old.last_given or not (old := self._old.settled.get(work.id)):
            return
        fingerprint, _, total = old["submission"].partition("/")
        is_applied = record is not None and record.staff_score is not None
        if is_applied:
            self._learn_fingerprint(work, fingerprint)
        elif record and (
            work.fingerprint == UNKNOWN
            or old["submission"] == f"{work.fingerprint}/{self.report(record).max_score:g}"
        ):
            return  # it would have been applied, so it was withdrawn
        accepted = record.verdict.score if record and is_applied else None
        cells = {name: old[name] for name in ("score", "accept")}
        accepted = accepted if old["score"] is None else None
        self._import(work.id, cells, work=fingerprint, total=float(total or 0), accepted=accepted)

    def _import(self, student_id: str, cells: dict[str, Any], **pins: Any) -> None:
        when = (
            datetime.fromtimestamp(self._output.state.stat().st_mtime).astimezone().isoformat(" ", "seconds")
        )
        for column, value in cells.items():
            is_given = value is not None and value is not False and value != ""
            if is_given and not self._decisions.history([student_id], column):
                self._decisions.add(
                    Decision(
                        id=student_id, column=column, value=value, when=when, file=EARLIER_RELEASE, **pins
                    )
                )

    def _learn_fingerprint(self, work: Work, fingerprint: str) -> None:
        if work.fingerprint == UNKNOWN:
            work.fingerprint = fingerprint
            for decision in self._decisions.log:
                if (decision.id, decision.work) == (work.id, UNKNOWN):
                    decision.work = fingerprint


def _points_of(report: Report) -> dict[str, float]:
    worth = {check.id: check.max_points for check in report.checks}
    return {check: worth.get(check, 0.0) for check in FIRST_RUBRIC}


def _as_released(assignment: Assignment, report: Report) -> Iterator[dict[str, Any]]:
    """With the points that the report has, and with those given: from Python, they may be integers."""
    sections = {
        name: {key: asdict(getattr(assignment, name))[key] for key in keys}
        for name, keys in _SECTIONS.items()
    }
    for points in (_points_of(report), {check: getattr(assignment.points, check) for check in FIRST_RUBRIC}):
        yield {"seed": assignment.seed, "deadline": None, "points": points} | sections
