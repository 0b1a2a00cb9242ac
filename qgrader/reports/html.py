"""The student's page: one file that needs no network."""

from qgrader.reports import charts
from qgrader.reports.replays import TRACK_HALF_WIDTH, make_replay
from qgrader.reports.templating import SHARED_TEMPLATES, render
from qgrader.results import Report


def render_report(report: Report, student: str | None = None, staff_score: float | None = None) -> str:
    return render(
        SHARED_TEMPLATES / "report.html",
        report=report,
        student=student,
        staff_score=staff_score,
        checks={check.id: check for check in report.checks},
        charts=charts,
        make_replay=make_replay,
        track=TRACK_HALF_WIDTH,
    )
