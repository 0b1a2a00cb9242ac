"""The class at a glance, and the head of each student's page."""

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

_TEMPLATES = Path(__file__).with_name("templates")


def render_index(
    rows: list[Row], groups: list[Group], notices: list[str], overview: Overview | None = None
) -> dict[str, str]:
    """The pages by relative file name: index.html, and those of similarity/."""
    students = {row.id: row for row in rows}
    scores = [row.score for row in rows if row.score is not None]
    max_score = max((row.max_score for row in rows), default=0)
    index = render(
        _TEMPLATES / "index.html",
        rows=rows,
        students=students,
        notices=notices,
        review_file=(overview or Overview()).files.get("review.csv", "review.csv"),
        statuses=Counter(row.status for row in rows),
        to_review=[row for row in rows if row.needs_review or row.reasons],
        max_score=max_score,
        spread=histogram(scores, max_score),
        mean=fmean(scores) if scores else None,
        median=median(scores) if scores else None,
        check_ids=list(dict.fromkeys(check for row in rows for check in row.points)),
        bugs=Counter(code for row in rows for code in dict.fromkeys(row.codes)).most_common(),
        groups=groups,
    )
    return {"index.html": index, **dict(render_similarity(groups, rows))}


def render_student(report_page: str, row: Row, *, for_staff: bool) -> str:
    """A report's page, headed by the student's standing. It is quick, since every decision changes that."""
    head, _, rest = report_page.partition("<!--standing-->")
    title = f"<title>{escape(row.name or row.id)} · qgrade</title>"
    standing = render(_TEMPLATES / "standing.html", row=row, for_staff=for_staff)
    head = re.sub(r"(?s)<title>.*?</title>", lambda _: title, head, count=1)
    return head + standing + rest.partition("<!--/standing-->")[2]
