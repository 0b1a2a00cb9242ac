"""One student's line in the class's results. It is all that a run keeps of a student in memory."""

from typing import Literal

import msgspec

Status = Literal["graded", "rejected", "error", "missing"]


class Row(msgspec.Struct, kw_only=True):
    id: str
    name: str = ""
    status: Status
    score: float | None = None
    max_score: float
    late: bool = False
    needs_review: bool = False
    settled: bool = False  # staff gave or accepted the score
    reasons: list[str] = []  # why staff should look, a sentence each
    points: dict[str, float] = {}  # by check
    codes: list[str] = []  # of errors and review notes
    page: str | None = None  # relative link to the student's report.html
    note: str = ""  # from the overrides file
