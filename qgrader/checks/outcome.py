"""What a check hands back. The grader turns it into points."""

from typing import Any

import msgspec

from qgrader.results import CheckStatus, Finding


class Outcome(msgspec.Struct, frozen=True):
    status: CheckStatus
    message: str
    findings: list[Finding] = []
    metrics: dict[str, Any] = {}
    # The share of the points that a failed check still earns. A passed one earns them all.
    credit: float = 0.0
