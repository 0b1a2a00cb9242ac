"""The pages for staff: the class at a glance, the forms to decide from, and the head of a student's page."""

import re
from collections import Counter
from pathlib import Path
from statistics import fmean, median

from markupsafe import escape

from qgrader.classroom.rows import Overview, Row
from qgrader.classroom.similarity import Group
from qgrader.classroom.similarity_pages import render_similarity
from qgrader.reports.charts import histogram
from qgrader.reports.templating import render
from qgrader.results import Finding
from qgrader.text import printable

_TEMPLATES = Path(__file__).with_name("templates")


def render_index(
    rows: list[Row], groups: list[Group], notices: list[str], overview: Overview
) -> dict[str, str]:
    """The pages by relative file name: index.html, review.html, marks.html and those of similarity/."""
    scores = [row.score for row in rows if row.score is not None]
    max_score = max((row.max_score for row in rows), default=0)
    labels = [_labels(row) for row in rows]
    pages = {
        "index.html": render(
            _TEMPLATES / "index.html",
            rows=rows,
            labels=labels,
            counts=Counter(label for own in labels for label in own),
            students={row.id: row for row in rows},
            notices=notices,
            overview=overview,
            max_score=max_score,
            spread=histogram(scores, [0, max_score]),
            mean=fmean(scores) if scores else None,
            median=median(scores) if scores else None,
            check_ids=list(dict.fromkeys(check for row in rows for check in row.points)),
            codes=Counter(code for row in rows for code in row.codes).most_common(),
            groups=groups,
        ),
        "review.html": render(
            _TEMPLATES / "review.html", cases=overview.cases, overview=overview, split=_split
        ),
    }
    if overview.manual:
        pages["marks.html"] = render(_TEMPLATES / "marks.html", cases=overview.unmarked, overview=overview)
    return pages | dict(render_similarity(groups, rows))


def _labels(row: Row) -> list[str]:
    """What the class table tags a student with, and can be filtered by. The first is the state."""
    applies = {
        "error": row.status == "error",
        "rejected": row.status == "rejected",
        "review": row.reasons,
        "unmarked": row.to_mark,
        "settled": row.settled,
        "waived": row.waived,
        "late": row.late,
    }
    return [row.state, *(label for label, is_so in applies.items() if is_so)]


def _split(row: Row) -> tuple[list[Finding | str], list[Finding]]:
    """Why a case is asked about, as whole findings where there are any; and its other findings."""
    findings = {f"{finding.code}: {finding.message}": finding for finding in row.findings}
    asked = [findings.pop(reason, reason) for reason in row.reasons]
    return asked, list(findings.values())


def render_student(report_page: str, row: Row, *, for_staff: bool) -> str:
    """A report's page, headed by the student's standing. It is quick, since every decision changes that."""
    head, _, rest = report_page.partition("<!--standing-->")
    title = f"<title>{escape(printable(row.name or row.id))} · qgrade</title>"
    standing = render(_TEMPLATES / "standing.html", row=row, for_staff=for_staff)
    head = re.sub(r"(?s)<title>.*?</title>", lambda _: title, head, count=1)
    return head + standing + rest.partition("<!--/standing-->")[2]
