"""Runs the chains in turn, and makes credit, findings and metrics of the runs."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from qgrader.assignment import Assignment
from qgrader.checks.chain import chains
from qgrader.checks.chain.diagnosis import diagnose
from qgrader.checks.chain.hard_coding import doubt, hard_coded, responds
from qgrader.checks.chain.runs import Learner, Reading, Run, run_chain
from qgrader.checks.outcome import Outcome
from qgrader.results import Finding, Severity
from qgrader.text import plural

_PUBLISHED_SHARE = 1 / 3


def check_chain(program: Callable[[], Learner], assignment: Assignment) -> Outcome:
    """`program()` gives the running program, and starts it afresh if it has died."""
    published = run_chain(program, chains.published(assignment.seed), assignment)
    # A program that stalls before its first answer would only make its author wait for it again.
    stalled = published.timed_out and not published.was_read
    hidden = [
        Run(chain, published.tolerance, [], None) if stalled else run_chain(program, chain, assignment)
        for chain in (chains.hidden(assignment.seed, n + 1) for n in range(assignment.chain.hidden))
    ]
    controls = []
    if reason := doubt(published, hidden):
        controls = [run_chain(program, chains.control(assignment.seed), assignment)]
        # A fault on the control chain is no evidence against a learner that has already responded.
        excused = controls[0].fault and any(map(responds, hidden))
        reason = None if excused else doubt(published, hidden + controls)

    runs = [published, *hidden]
    # Values that never moved are near a hidden chain's by luck alone.
    credits = [0.0 if reason else published.credit, *(run.credit if run.moved else 0.0 for run in hidden)]
    metrics = _metrics(runs, credits)
    if min(credits) == 1:
        message = f"Learned {plural(len(runs), 'chain')} to within {published.tolerance:g}"
        return Outcome("passed", message, _faults(runs + controls, "warning"), metrics)

    message = f"Learned {credits.count(1)} of {plural(len(runs), 'chain')} to within {published.tolerance:g}"
    if not any(run.was_read for run in runs):
        message, cause = "The learner gave no values" + ", so no hidden chain was tried" * stalled, None
    elif not reason:
        cause = diagnose(runs + controls)
    elif any(run.was_read for run in hidden + controls):
        cause = hard_coded(reason)
    else:
        message, cause = "The learner gave values on the published chain alone, which earns nothing", None
    findings = _faults(runs + controls, None) + ([cause] if cause else [])
    return Outcome("failed", message, findings, metrics, _weigh(credits))


def _weigh(credits: Sequence[float]) -> float:
    published, *hidden = credits
    if not hidden:
        return published
    return _PUBLISHED_SHARE * published + (1 - _PUBLISHED_SHARE) * sum(hidden) / len(hidden)


def _faults(runs: Sequence[Run], severity: Severity | None) -> list[Finding]:
    """The first fault of each kind, with the chains on which that kind happened."""
    faults: dict[str, tuple[Finding, list[str]]] = {}
    for run in runs:
        if run.fault:
            faults.setdefault(run.fault.code, (run.fault, []))[1].append(run.chain.name)
    return [
        msgspec.structs.replace(
            fault,
            severity=severity or fault.severity,
            message=f"{fault.message} ({'Chain' if len(names) == 1 else 'Chains'}: {', '.join(names)}.)",
        )
        for fault, names in faults.values()
    ]


def _metrics(runs: Sequence[Run], credits: Sequence[float]) -> dict[str, Any]:
    def listed(reading: Reading) -> list[float]:
        return [round(value, 4) for value in reading.values.ravel().tolist()]

    published = runs[0]
    return {
        **({"values": listed(published.last)} if published.was_read else {}),
        "exact": published.chain.exact.round(4).ravel().tolist(),
        "tolerance": published.tolerance,
        "history": [{"transitions": r.transitions, "values": listed(r)} for r in published.readings],
        "chains": [
            {
                "name": run.chain.name,
                "error": round(run.last.error, 4) if run.was_read else None,
                "transitions": run.last.transitions if run.was_read else 0,
                "converged": run.converged,
                "credit": round(credit, 4),
                "errors": [[reading.transitions, round(reading.error, 4)] for reading in run.readings],
            }
            for run, credit in zip(runs, credits, strict=True)
        ],
    }
