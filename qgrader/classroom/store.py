"""Finished results, kept so that a run can be killed and resumed."""

import hashlib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qgrader.classroom.jobs import Job, Result, Verdict
from qgrader.classroom.output import OutputFolder
from qgrader.classroom.rows import Row
from qgrader.classroom.students import Student
from qgrader.reports.html import render_report
from qgrader.results import Report

STATE_FORMAT = 1


class _Record(msgspec.Struct):
    key: str
    verdict: Verdict
    files: list[str]
    profile_bytes: int
    staff_score: float | None = None  # as the page shows it


class ResultStore:
    def __init__(self, output: OutputFolder) -> None:
        self._output = output

    def save(self, student: Student, job: Job, result: Result) -> tuple[Verdict, str]:
        """Returns the verdict and the link to the student's page."""
        record = self._path(student, "json")
        # The record goes first and comes back last, so that it never vouches for another result's files.
        record.unlink(missing_ok=True)
        folder = f"students/{student.folder}"
        page = self._output.publish(f"{folder}/report.html", result.page)
        report = self._output.publish(f"{folder}/report.json", result.report)
        self._output.store(self._path(student, "profile"), result.profile)
        stored = _Record(_key(student, job), result.verdict, [page, report], len(result.profile))
        self._output.store(record, msgspec.json.encode(stored))
        return result.verdict, page

    def load(self, student: Student, job: Job) -> tuple[Verdict, str] | None:
        """What `save` returned, if it still holds. An error never does: it may not happen again."""
        try:
            record = self._record(student)
            # A power cut can leave a file empty.
            whole = all((self._output.root / name).stat().st_size for name in record.files)
            whole &= self._path(student, "profile").stat().st_size == record.profile_bytes
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        current = record.key == _key(student, job) and record.verdict.status != "error"
        return (record.verdict, record.files[0]) if whole and current else None

    def show_decision(self, student: Student, job: Job, row: Row) -> Row:
        """Write the page again if staff have settled the score, or no longer do. The row links to it."""
        record, score = self._record(student), row.score if row.settled else None
        if record.staff_score == score:
            return row
        try:
            report = msgspec.json.decode((self._output.root / record.files[1]).read_bytes(), type=Report)
            html = render_report(report, job.student, score)
        except Exception:  # a person may have made anything of report.json
            self._output.notices.append(
                f"{record.files[1]} was edited, so {row.page} may not show the current score."
            )
            return row
        self._path(student, "json").unlink()
        page = self._output.publish(f"students/{student.folder}/report.html", html.encode())
        record = replace(record, files=[page, record.files[1]], staff_score=score)
        self._output.store(self._path(student, "json"), msgspec.json.encode(record))
        return replace(row, page=page)

    def profile(self, student: Student) -> bytes:
        return self._path(student, "profile").read_bytes()

    def _record(self, student: Student) -> _Record:
        return msgspec.json.decode(self._path(student, "json").read_bytes(), type=_Record)

    def _path(self, student: Student, kind: str) -> Path:
        return self._output.state / f"results-{STATE_FORMAT}" / f"{student.folder}.{kind}"


def _key(student: Student, job: Job) -> str:
    """Everything that a result depends on, and nothing else."""
    settings = replace(job, assignment=replace(job.assignment, deadline=None))
    return hashlib.sha256(student.fingerprint.encode() + msgspec.json.encode(settings)).hexdigest()
