"""The three ways that work stops, told apart by whose fault it is."""

import os

from qgrader.results import Finding
from qgrader.text import printable


class SubmissionError(Exception):
    """The student's fault. It becomes a finding on the check that was running."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return self.finding.message


class _ExplainedError(Exception):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}"


class UsageError(_ExplainedError):
    """The caller's fault: wrong usage, or a bad assignment, gradebook or overrides file."""


class GraderError(_ExplainedError):
    """Our fault or this machine's. It is never a grade."""

    @property
    def finding(self) -> Finding:
        return Finding("grader-error", "error", printable(self.message), self.hint)


def as_grader_error(error: Exception) -> GraderError:
    """Explain an exception that nobody expected. QGRADE_DEBUG=1 lets it through instead."""
    if isinstance(error, GraderError):
        return error
    if os.environ.get("QGRADE_DEBUG"):
        raise error
    if isinstance(error, OSError):
        return GraderError(
            f"This machine stopped qgrade: {error}.", "Check its disk space and permissions, then run again."
        )
    return GraderError(
        f"qgrade hit a bug of its own: {type(error).__name__}: {error}",
        "Run again with QGRADE_DEBUG=1 and send the traceback to qgrade's maintainers.",
    )
