"""From a verdict and what staff decided to the student's row."""

import msgspec
from msgspec.structs import replace

from qgrader.classroom.inputs import Inputs
from qgrader.classroom.jobs import Verdict
from qgrader.classroom.output import OutputFolder
from qgrader.classroom.overrides import Override
from qgrader.classroom.rows import Row
from qgrader.classroom.store import STATE_FORMAT
from qgrader.classroom.students import Student
from qgrader.text import plural


class _Decisions(msgspec.Struct):
    settled: dict[str, Override] = {}  # each with the submission that it was first applied to
    last_given: list[str] = []


def pin_overrides(inputs: Inputs, output: OutputFolder) -> Inputs:
    """Tie each score or `accept` to the work that it was given for."""
    overrides = inputs.overrides
    path = output.state / f"decisions-{STATE_FORMAT}.json"
    try:
        decisions = msgspec.json.decode(path.read_bytes(), type=_Decisions)
    except (FileNotFoundError, msgspec.DecodeError):
        decisions = _Decisions()
    pinned = dict(overrides)
    for student_id, override in overrides.items():
        if override.settles:
            earlier = decisions.settled.get(student_id, Override())
            unchanged = (earlier.score, earlier.accept) == (override.score, override.accept)
            seen = earlier.submission if unchanged else inputs.fingerprints[student_id]
            pinned[student_id] = decisions.settled[student_id] = replace(
                override, submission=override.submission or seen
            )
    dropped = [student_id for student_id in decisions.last_given if student_id not in overrides]
    output.store(path, msgspec.json.encode(replace(decisions, last_given=list(overrides))))
    notice = (
        f"The last run had overrides for {plural(len(dropped), 'student')} that this one was not given, "
        f"so they no longer apply: {', '.join(dropped)}."
    )
    return inputs._replace(overrides=pinned, notices=inputs.notices + ([notice] if dropped else []))


def graded_row(student: Student, verdict: Verdict, page: str, max_score: float) -> Row:
    doubts = []
    if student.rivals:
        doubts.append(f"The same id is on {', '.join(student.rivals)}. Remove or rename one, and run again.")
    incomplete = bool(student.left_behind) and verdict.score != max_score
    if student.attempts > 1 and (incomplete or verdict.status == "rejected"):
        lacking = f", and lacks {', '.join(student.left_behind[:5])}" if incomplete else ""
        doubts.append(
            f"This is the latest of {student.attempts} attempts{lacking}. It may only add to an earlier one: "
            "if so, put the files together in the unpacked download and run again."
        )
    return Row(
        id=student.id,
        name=student.name,
        status=verdict.status,
        score=verdict.score,
        max_score=max_score,
        late=student.late,
        needs_review=verdict.needs_review or bool(doubts),
        reasons=verdict.reasons + doubts,
        points=verdict.points,
        codes=verdict.codes,
        page=page,
    )


def final_rows(graded: list[Row], inputs: Inputs) -> list[Row]:
    """In the same order, then the absent. With the overrides, and what the gradebook knows."""
    missing = [
        Row(id=one, status="missing", max_score=inputs.assignment.points.total) for one in inputs.absent
    ]
    rows = [
        _settle(row, inputs.overrides.get(row.id, Override()), inputs.fingerprints[row.id])
        for row in graded + missing
    ]
    return [inputs.book.annotate(row) for row in rows] if inputs.book else rows


def _settle(row: Row, override: Override, fingerprint: str) -> Row:
    row = replace(row, note=override.note)
    if not override.settles:
        return row
    if override.submission != fingerprint:
        decision = "accept" if override.score is None else f"score of {override.score:g}"
        reason = (
            f"The {decision} in the overrides was for other work or another total, and was not applied. "
            f"To keep it, put {fingerprint} in its `submission` column."
        )
        return replace(row, needs_review=True, reasons=[*row.reasons, reason])
    if override.score is not None:
        row = replace(row, status="graded", score=override.score)
    # There is nothing to accept in an error.
    return row if row.score is None else replace(row, settled=True, needs_review=False, reasons=[])
