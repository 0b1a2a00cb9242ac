"""The student's page: one file that needs no network."""

from qgrader.reports import charts, replays
from qgrader.reports.templating import SHARED_TEMPLATES, render
from qgrader.reports.terminal import ran_code
from qgrader.results import CheckResult, Report
from qgrader.rubric import CHECKS

_TITLES = {"archive": "Archive", "hygiene": "Archive rules"} | {check.id: check.title for check in CHECKS}
# A check's drawing is the first of these whose metric it has.
_DRAWINGS = {
    "balance": {"seconds": "cart.html"},
    "play": {"seconds": "cart.html", "returns": "game.html"},
    "chain": {"history": "chain.html"},
    "network": {"points": "network.html"},
    "replay": {"kept": "buffer.html"},
    "explore": {"rates": "explore.html"},
}


def render_report(report: Report) -> str:
    return render(
        SHARED_TEMPLATES / "report.html",
        report=report,
        ran_code=ran_code(report),
        titles=_TITLES,
        drawings={check.id: name for check in report.checks if (name := _drawing(check))},
        charts=charts,
        replays=replays,
    )


def _drawing(check: CheckResult) -> str | None:
    names = (name for metric, name in _DRAWINGS.get(check.id, {}).items() if check.metrics.get(metric))
    return next((f"drawings/{name}" for name in names), None)
