"""chain: does the program's learner find the exact Q-values of small games, and if not, why?"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from qgrader.assignment import Assignment
from qgrader.checks.attempt import Attempt
from qgrader.checks.chain import chains
from qgrader.checks.chain.diagnosis import diagnose
from qgrader.checks.chain.hard_coding import doubt, hard_coded, responds
from qgrader.checks.chain.matching import Runs, has_shown_enough
from qgrader.checks.chain.runs import ChainRun, Learner
from qgrader.checks.outcome import Outcome
from qgrader.checks.rounds import Reading
from qgrader.errors import SubmissionError
from qgrader.results import Finding, Severity
from qgrader.text import plural

_PUBLISHED_SHARE = 1 / 3


def check(attempt: Attempt) -> Outcome:
    return attempt.skipped_without_program() if attempt.start_failure else attempt.once(_check)


def _check(attempt: Attempt) -> Outcome:
    return check_chain(attempt.program, attempt.assignment)


def check_chain(program: Callable[[], Learner], assignment: Assignment) -> Outcome:
    """`program()` gives the running program, and starts it afresh if it has died."""

    def run(chain: chains.Chain, earlier: Runs) -> ChainRun:
        fresh = ChainRun(chain, assignment)
        return fresh.follow(
            fresh.feed(program), lambda now: now.has_settled or has_shown_enough(now, earlier)
        )

    published = run(chains.published(assignment.seed), [])
    # A program that stalls before its first answer would only make its author wait for it again.
    stalled = published.timed_out and not published.was_read
    runs = [published]
    for number in range(1, assignment.chain.hidden + 1):
        chain = chains.hidden(assignment.seed, number)
        runs.append(ChainRun(chain, assignment) if stalled else run(chain, runs))
    hidden, controls = runs[1:], []
    if reason := doubt(published, hidden):
        # In a new process, so that a learner which is not reset by `new` can clear itself.
        with suppress(SubmissionError):
            program().close()
        controls = [run(chains.control(assignment.seed), runs)]
        # A fault on the control chain is no evidence against a learner that has already responded.
        excused = controls[0].fault and any(map(responds, hidden))
        reason = None if excused else doubt(published, hidden + controls)
    # Nobody recites wrong values to get points, and a simple bug can spoil just the other chains.
    is_recited = reason is not None and published.converged

    # Values that never moved are near the right ones by luck alone.
    credits = [one.credit if one.moved else 0.0 for one in runs]
    credits[0] *= not is_recited
    metrics = _metrics(runs, credits)
    learned = f"{plural(len(runs), 'chain')} to within {published.tolerance:g}"
    if min(credits) == 1:
        return Outcome("passed", f"Learned {learned}", _faults(runs + controls, "warning"), metrics)

    message, cause = f"Learned {credits.count(1)} of {learned}", None
    if not any(one.was_read for one in runs):
        message = "The learner gave no values" + ", so no hidden chain was tried" * stalled
    elif not (reason and is_recited):
        cause = diagnose(runs + controls)
        if reason and cause and cause.code == "unexplained-values":
            cause = replace(cause, severity="review")
    elif any(one.was_read for one in hidden + controls):
        cause = hard_coded(reason)
    else:
        message = "The learner gave values on the published chain alone, which earns nothing"
    findings = _faults(runs + controls, None) + ([cause] if cause else [])
    credit = sum(share * weight for share, weight in zip(credits, _weights(len(runs)), strict=True))
    return Outcome("failed", message, findings, metrics, credit)


def _weights(chain_count: int) -> list[float]:
    hidden = chain_count - 1
    return [_PUBLISHED_SHARE, *[(1 - _PUBLISHED_SHARE) / hidden] * hidden] if hidden else [1.0]


def _faults(runs: Runs, severity: Severity | None) -> list[Finding]:
    """The first fault of each kind, with the chains on which that kind happened."""
    faults: dict[str, tuple[Finding, list[str]]] = {}
    for run in runs:
        if run.fault:
            faults.setdefault(run.fault.code, (run.fault, []))[1].append(run.chain.name)
    return [
        replace(
            fault,
            severity=severity or fault.severity,
            message=f"{fault.message} ({'Chain' if len(names) == 1 else 'Chains'}: {', '.join(names)}.)",
        )
        for fault, names in faults.values()
    ]


def _metrics(runs: Runs, credits: Sequence[float]) -> dict[str, Any]:
    def listed(reading: Reading) -> list[float]:
        return [round(value, 4) for value in reading.values.ravel().tolist()]

    def summary(run: ChainRun, credit: float, weight: float) -> dict[str, Any]:
        # A program could spell out a secret chain in its errors, so only the last is given, and roughly.
        digits, curve = (2, []) if run.chain.is_secret else (4, run.readings)
        return {
            "name": run.chain.name,
            "error": round(min(run.last.error, 999), digits) if run.was_read else None,
            "transitions": run.last.effort if run.was_read else 0,
            "converged": run.converged,
            "credit": round(credit, digits),
            "weight": round(weight, 4),
            "errors": [[reading.effort, round(reading.error, 4)] for reading in curve],
        }

    published = runs[0]
    return {
        **({"values": listed(published.last)} if published.was_read else {}),
        "exact": published.exact.round(4).ravel().tolist(),
        "tolerance": published.tolerance,
        "history": [{"transitions": r.effort, "values": listed(r)} for r in published.readings],
        "chains": list(map(summary, runs, credits, _weights(len(runs)))),
    }
