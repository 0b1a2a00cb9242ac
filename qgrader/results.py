"""The report: the one record that every check writes and every renderer reads."""

from typing import Any, Literal

import msgspec

from qgrader import __version__

Severity = Literal["error", "warning", "review"]
CheckStatus = Literal["passed", "failed", "skipped", "error"]
ReportStatus = Literal["graded", "rejected", "error"]
Isolation = Literal["full", "reduced", "none"]


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """What happened, where, and what to do next. `output` holds the program's own words."""

    code: str
    severity: Severity
    message: str
    hint: str
    path: str | None = None
    line: int | None = None
    output: str | None = None
    # The program had seen secret input, so its words are left out.
    withheld: bool = False

    @property
    def place(self) -> str | None:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path


class CheckResult(msgspec.Struct, frozen=True):
    id: str
    status: CheckStatus
    points: float
    max_points: float
    message: str
    metrics: dict[str, Any] = {}
    findings: list[Finding] = []
    # The share of the points earned, before rounding. Reports from 0.1.0 lack it.
    credit: float | None = None
    # False where `lint` or `pack` left it to a full `check`.
    tested: bool = True


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    qgrade_version: str = __version__
    submission: str
    sha256: str
    status: ReportStatus
    score: float | None
    max_score: float
    needs_review: bool
    isolation: Isolation
    timing: dict[str, float] = {}
    checks: list[CheckResult]

    @property
    def findings(self) -> list[Finding]:
        return [finding for check in self.checks for finding in check.findings]

    @property
    def failed(self) -> bool:
        return any(check.status == "failed" for check in self.checks)

    @property
    def untested(self) -> list[str]:
        return [check.id for check in self.checks if not check.tested]

    def check(self, check_id: str) -> CheckResult:
        return next(check for check in self.checks if check.id == check_id)
