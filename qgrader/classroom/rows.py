"""The records that the tables and the pages are drawn from."""

import re
from typing import Literal

import msgspec

from qgrader.results import Finding

Status = Literal["graded", "rejected", "error", "missing"]
State = Literal["ready", "held", "missing"]
_HARMLESS = re.compile(r"(?i)\.(pdf|docx?|odt|rtf|pages|pptx|png|jpe?g|gif|mp4|mov|webm|txt)\Z")


class Line(msgspec.Struct, frozen=True):
    """One term of a student's total. `points` is None while it is not known."""

    label: str
    points: float | None
    out_of: float | None = None


class Choice(msgspec.Struct, frozen=True):
    """One way to settle a case: the cells to put in an overrides file, and the automatic score then."""

    label: str
    cells: dict[str, str]
    score: float | None


class Row(msgspec.Struct, kw_only=True, gc=False):
    """One student's result, or one group's. Links lead from the output folder."""

    id: str
    name: str = ""
    status: Status
    score: float | None = None  # the total so far
    max_score: float
    late: bool = False
    needs_review: bool = False
    settled: bool = False  # staff gave or accepted the automatic score
    reasons: list[str] = []  # why staff should look, a sentence each
    points: dict[str, float] = {}  # by check
    codes: list[str] = []  # of errors and review notes
    findings: list[Finding] = []  # those themselves, where there are reasons
    waived: bool = False  # it broke the archive rules, and staff had it graded
    page: str | None = None
    note: str = ""  # for staff only
    comment: str = ""  # for the student
    group: str = ""
    graded_as: float | None = None  # qgrade's own score
    marks: dict[str, float | None] = {}  # by [manual] item
    days_late: int = 0
    penalty: float = 0
    adjust: float = 0
    lines: list[Line] = []  # they add up to the score
    choices: list[Choice] = []
    submission: str = ""  # ties a decision to this work and this result
    work: str | None = None  # the folder with copies of the source and the documents
    files: list[str] = []  # as the student named them, the most relevant first

    def link(self, file: str) -> str:
        return f"{self.work}/{copy_name(file)}"

    @property
    def to_mark(self) -> list[str]:
        return [] if self.status == "missing" else [item for item, got in self.marks.items() if got is None]

    @property
    def state(self) -> State:
        """Only a grade that is ready reaches the gradebook and the student."""
        if self.status == "missing":
            return "missing"
        return "held" if self.score is None or self.needs_review or self.to_mark else "ready"


class Overview(msgspec.Struct, kw_only=True):
    """What the class page needs besides the students."""

    cases: list[Row] = []  # as in review.csv: a group is one case
    unmarked: list[Row] = []  # as in marks.csv
    command: str = "qgrade grade"  # repeats this run, and wants only `--overrides FILE` added
    files: dict[str, str] = {}  # by usual name, the name written
    automatic_total: float = 100
    manual: dict[str, float] = {}  # the most marks, by the item's column in an overrides file


def copy_name(file: str) -> str:
    """Anything but a document ends in .txt, so that a click shows it and never runs it."""
    name = re.sub(r"[^\w.+ -]", "_", file.replace("/", "__"))[-60:].lstrip(". ")
    return name if _HARMLESS.search(name) else f"{name}.txt"
