"""model: the archive holds a saved model, and that is what plays."""

from qgrader.checks.attempt import Attempt
from qgrader.checks.model.originality import reference_findings
from qgrader.checks.model.who_plays import cast
from qgrader.checks.outcome import Outcome

_SUMMARIES = {"no-model": "No saved model", "model-not-used": "The saved model is not what plays"}


def check(attempt: Attempt) -> Outcome:
    casting = attempt.once(cast)
    findings = [*casting.faults, *reference_findings(attempt.submission, attempt.models)]
    if casting.faults and not (attempt.assignment.points.balance or attempt.assignment.points.chain):
        findings += attempt.unreported_failure()
    metrics = {"file": casting.file}
    if casting.faults:
        summary = _SUMMARIES.get(casting.faults[0].code, "The saved model could not be played")
        return Outcome("failed", summary, findings, metrics)
    if casting.player == "model":
        message = f"Loaded {casting.file}"
    elif casting.file:
        message = f"The program's moves agree with {casting.file}"
    else:
        message = "The program's moves depend on its saved numbers"
    return Outcome("passed", message, findings, metrics)
