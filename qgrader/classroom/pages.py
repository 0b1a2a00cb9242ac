"""The class at a glance, and the pages that show two students' code side by side."""

from collections import Counter
from pathlib import Path
from statistics import fmean, median

from qgrader.classroom import similarity
from qgrader.classroom.rows import Row
from qgrader.classroom.similarity import Pair
from qgrader.reports.charts import histogram
from qgrader.reports.templating import render

MAX_PAIRS_SHOWN = 500
_TEMPLATES = Path(__file__).with_name("templates")


def render_index(
    rows: list[Row], pairs: list[Pair], notices: list[str], review_file: str = "review.csv"
) -> dict[str, str]:
    """The pages by relative file name: index.html, and one in similarity/ for each pair with passages."""
    students = {row.id: row for row in rows}
    # Files go by number, since two ids need not make a valid or a distinct file name.
    shown = [(pairs[n], f"similarity/{n + 1}.html" if pairs[n].passages else None) for n in _chosen(pairs)]
    scores = [row.score for row in rows if row.score is not None]
    max_score = max((row.max_score for row in rows), default=0)
    index = render(
        _TEMPLATES / "index.html",
        rows=rows,
        students=students,
        notices=notices,
        review_file=review_file,
        statuses=Counter(row.status for row in rows),
        to_review=[row for row in rows if row.needs_review or row.reasons],
        max_score=max_score,
        spread=histogram(scores, max_score),
        mean=fmean(scores) if scores else None,
        median=median(scores) if scores else None,
        check_ids=list(dict.fromkeys(check for row in rows for check in row.points)),
        bugs=Counter(code for row in rows for code in dict.fromkeys(row.codes)).most_common(),
        pairs=shown,
        pair_count=len(pairs),
        limits=similarity,
    )
    side_by_side = {
        name: render(_TEMPLATES / "pair.html", pair=pair, students=students) for pair, name in shown if name
    }
    return {"index.html": index, **side_by_side}


def _chosen(pairs: list[Pair]) -> list[int]:
    """Which pairs the page has room for: first those with passages, then those with the same model."""
    by_interest = sorted(range(len(pairs)), key=lambda n: (not pairs[n].passages, not pairs[n].same_model))
    return sorted(by_interest[:MAX_PAIRS_SHOWN])
