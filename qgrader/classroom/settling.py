"""From qgrade's verdict and what staff decided to a student's total."""

from datetime import datetime, timedelta
from math import ceil

from qgrader.assignment import Assignment
from qgrader.classroom.decisions import Decisions
from qgrader.classroom.overrides import Seen, manual_columns
from qgrader.classroom.platforms import CANVAS, MOODLE
from qgrader.classroom.roll import HOW_TO_DROP, Team
from qgrader.classroom.rows import Choice, Line, Row
from qgrader.classroom.store import Record
from qgrader.classroom.works import Work
from qgrader.text import listed, plural

_AGAIN = "To keep it, give it again in this run's review file."


class Settler:
    def __init__(self, assignment: Assignment, decisions: Decisions, *, has_worksheet: bool) -> None:
        self._assignment = assignment
        self._decisions = decisions
        self._has_worksheet = has_worksheet
        self._total = assignment.points.total
        self._max_score = round(self._total + sum(assignment.manual.values()), 2)
        self._manual = manual_columns(assignment)

    def row(self, team: Team, member: str, record: Record | None) -> Row:
        """`member` may be the team's own id, which gives what its members have in common."""
        row = Row(id=member, status="missing", max_score=self._max_score, group=team.group)
        row.note, row.comment = (self._text(team, member, column) for column in ("note", "comment"))
        if team.work:
            self._take_verdict(row, team, team.work, record)
        lateness = self._lateness(row, team, team.work) if team.work else None
        row.submission = str(Seen.of(team.fingerprint, self._total, row.status, row.graded_as))
        self._settle(row, team)
        self._take_marks(row, team)
        if row.reasons and record:
            row.choices = self._choices(row, record)
        self._add_up(row, team, lateness)
        return row

    def _text(self, team: Team, member: str, column: str) -> str:
        found = self._decisions.holding(team, member, column)
        return str(found.value) if found else ""

    def _take_verdict(self, row: Row, team: Team, work: Work, record: Record | None) -> None:
        again = f"Run again with {work.source or 'the download that has this work'}."
        if record is None:
            row.status, row.reasons = "error", [f"This work has not been graded yet. {again}"]
            return
        verdict = record.verdict
        row.status, row.graded_as, row.points = verdict.status, verdict.score, verdict.points
        row.codes, row.needs_review, row.reasons = verdict.codes, verdict.needs_review, list(verdict.reasons)
        row.work, row.files = record.copies if verdict.files else None, verdict.files
        row.findings, row.waived = verdict.findings, verdict.waived
        doubts = [*work.doubts, *team.doubts]
        incomplete = bool(work.left_behind) and verdict.score != self._total
        if work.attempts > 1 and (incomplete or verdict.status == "rejected"):
            lacking = f", and lacks {listed(work.left_behind)}" if incomplete else ""
            doubts.append(
                f"This is the latest of {work.attempts} attempts{lacking}. It may only add to an earlier "
                "one: if so, put the files together in the unpacked download and run again."
            )
        if team.others and verdict.status == "rejected" and not team.doubts:
            doubts.append(
                f"This is {work.id}'s upload, the group's latest, but it may only add to that of "
                f"{listed(team.others)}. {HOW_TO_DROP}"
            )
        for column in ("command", "activation", "model") if verdict.score != self._total else ():
            found = self._decisions.holding(team, team.id, column)
            if found and not found.is_for(team):
                doubts.append(
                    f"The {column} `{found.value}` was given for earlier work, and may have cost this work "
                    "points. Write `clear` there, or `accept`."
                )
        if record.options != self._decisions.options(team):
            doubts.append(f"A decision needs this work to be graded again. {again}")
        if record.total != self._total:
            doubts.append(f"This was graded out of {record.total:g}, and not {self._total:g}. {again}")
        _hold(row, *doubts)

    def _lateness(self, row: Row, team: Team, work: Work) -> str | None:
        """Sets the days late. Returns what the student is told of it."""
        rules, deadline = self._assignment.late, self._assignment.deadline
        given = self._text(team, row.id, "extension")
        extension = datetime.fromisoformat(given) if given else work.extension
        # A file's name gives the course's own clock, with no zone.
        due = max(filter(None, [deadline and deadline.replace(tzinfo=None), extension]), default=None)
        if work.platform == CANVAS.name:
            row.late = work.late
            return "Late: Canvas takes off any penalty itself" if rules and work.late else None
        if not (work.time and due):
            row.late = work.late
            if rules and (work.late or (due and work.platform == MOODLE.name and self._has_worksheet)):
                lack = "its time is not known" if due else "the assignment has no `deadline`"
                _hold(
                    row, f"This may be late, but {lack}. Nothing was taken off: `accept`, with any `adjust`."
                )
            return None
        if rules and work.has_old_time:
            _hold(
                row,
                "This work is new, but has the time of the last. Export the worksheet again, or `accept`.",
            )
        over = work.time - due - timedelta(minutes=rules.grace_minutes if rules else 0)
        row.late = over > timedelta() or (work.late and not rules and not extension)
        if not (rules and row.late):
            return f"On time, with the extension to {due:%Y-%m-%d %H:%M}" if rules and extension else None
        row.days_late = ceil(over / timedelta(days=1))
        times = f"due {due:%Y-%m-%d %H:%M}, handed in {work.time:%Y-%m-%d %H:%M}"
        return f"{plural(row.days_late, 'day')} late ({times})"

    def _settle(self, row: Row, team: Team) -> None:
        """Sets the score to the automatic part that counts."""
        score, accept = (self._decisions.holding(team, row.id, column) for column in ("score", "accept"))
        row.score = row.graded_as
        if score and score.is_for(team) and score.total == self._total:
            row.status, row.score, row.settled = "graded", _number(score.value), True
        elif accept and accept.value and row.graded_as is not None:
            row.settled = accept.is_for(team) and (accept.accepted, accept.total) == (row.score, self._total)
            if not accept.is_for(team):
                _hold(row, f"The `accept` was for other work, and was not applied. {_AGAIN}")
            elif not row.settled:
                was = f"{accept.accepted or 0:g} of {accept.total:g}"
                _hold(row, f"Staff accepted {was}, but the score is now {row.score:g} of {self._total:g}.")
        if row.settled:
            row.needs_review, row.reasons, row.findings = False, [], []
        elif score:
            what = f"a total of {score.total:g}" if score.is_for(team) else "other work"
            _hold(row, f"The score of {score.value:g} was for {what}, and was not applied. {_AGAIN}")

    def _take_marks(self, row: Row, team: Team) -> None:
        for item, column in self._manual.items():
            found, most = self._decisions.marks(team, row.id, column), self._assignment.manual[item]
            row.marks[item] = marks = _number(found.value) if found else None
            if not found or marks is None:
                continue
            if marks > most:
                _hold(row, f"The {marks:g} marks for {item} are more than its {most:g}. Mark it again.")
            elif row.status == "missing":
                row.reasons.append(
                    f"There are marks for {item}, but no work. Give a `score` to have them count."
                )
            elif not found.is_for(team) and not row.settled:
                row.reasons.append(
                    f"The {marks:g} marks for {item} were given for earlier work, and still count. "
                    "Mark it again, or `accept`."
                )

    def _choices(self, row: Row, record: Record) -> list[Choice]:
        if row.graded_as is None:
            return []
        choices = [Choice("Keep this score", {"accept": "yes"}, row.graded_as)]
        for trial in record.verdict.trials:
            rubric = self._assignment.rubric.items()
            score = round(sum(round(worth * trial.credits.get(check, 0), 2) for check, worth in rubric), 2)
            cells = trial.cells or {"score": f"{score:g}"}
            choices.append(Choice(trial.label, cells, score if trial.credits else None))
        return choices

    def _add_up(self, row: Row, team: Team, lateness: str | None) -> None:
        if row.status == "missing":
            return
        label = "Automatic checks" if row.score == row.graded_as else "Automatic checks, as set by staff"
        row.lines = [Line(label, row.score, self._total)]
        row.lines += [Line(item, row.marks[item], most) for item, most in self._assignment.manual.items()]
        if row.score is None:
            return
        earned = round(sum(line.points or 0 for line in row.lines), 2)
        if (rules := self._assignment.late) and row.days_late:
            percent = min(rules.percent_per_day * row.days_late, rules.max_percent)
            row.penalty = round(earned * percent / 100, 2)
            lateness = f"{lateness}: {percent:g}% of {earned:g}"
        if lateness:
            row.lines.append(Line(lateness, 0 - row.penalty))
        if found := self._decisions.holding(team, row.id, "adjust"):
            row.adjust = max(_number(found.value), round(row.penalty - earned, 2))  # no grade is below 0
            row.lines.append(Line("Adjustment by staff", row.adjust))
        row.score = round(earned - row.penalty + row.adjust, 2) + 0.0


def _hold(row: Row, *reasons: str) -> None:
    row.reasons += reasons
    row.needs_review |= bool(reasons)


def _number(value: object) -> float:
    assert isinstance(value, int | float)
    return float(value)
