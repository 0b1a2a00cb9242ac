"""The report: the one record that every check writes and every renderer reads."""

from typing import Any, Literal

import msgspec

from qgrader import __version__

Severity = Literal["error", "warning", "review"]
CheckStatus = Literal["passed", "failed", "skipped", "error"]
ReportStatus = Literal["graded", "rejected", "error"]
Isolation = Literal["full", "reduced", "none"]

NOT_TESTED = "Not tested: needs `qgrade check`"


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """What happened, where, and what to do next. `output` holds the program's own words."""

    code: str
    severity: Severity
    message: str
    hint: str
    path: str | None = None
    line: int | None = None
    output: str | None = None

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
        """The checks that `lint` or `pack` left to a full `check`."""
        return [check.id for check in self.checks if check.message == NOT_TESTED]

    def check(self, check_id: str) -> CheckResult:
        return next(check for check in self.checks if check.id == check_id)
