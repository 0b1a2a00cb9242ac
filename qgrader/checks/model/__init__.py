"""model: the archive holds a saved model, that is what plays, and its weights were learned."""

from qgrader.checks.attempt import Attempt
from qgrader.checks.model.originality import reference_findings
from qgrader.checks.model.who_plays import who_plays
from qgrader.checks.outcome import Outcome

_SUMMARIES = {
    "no-model": "No saved model",
    "model-not-used": "The saved model is not what plays",
    "model-not-learned": "The weights are not shown to be learned",
    "model-unverified": "Could not tell what plays",
    "program-differs-from-model": "The program plays worse than its saved model",
}


def check(attempt: Attempt) -> Outcome:
    played, assignment = attempt.once(who_plays), attempt.assignment
    findings = [*played.faults, *reference_findings(attempt.submission, attempt.models)]
    metrics = {"file": played.file, "stands_in": played.stands_in, "stand_in_gain": played.stand_in_gain}
    if played.faults:
        if not assignment.rubric.keys() & {assignment.play_check, "chain"}:
            findings += attempt.unreported_failure()
        summary = _SUMMARIES.get(played.faults[0].code, "The saved model could not be played")
        return Outcome("failed", summary, findings, metrics, played.model_credit)
    if played.player == "model":
        message = f"Loaded {played.file}" + (
            f" with {played.activation_source}" if played.activation_source else ""
        )
    elif played.file:
        message = f"The program's moves agree with {played.file}"
    else:
        message = "The program's moves depend on its saved numbers"
    return Outcome("passed", message, findings, metrics)
