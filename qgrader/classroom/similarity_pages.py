"""The pages of similarity/: the groups, and two students' code side by side."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from qgrader.classroom.rows import Row
from qgrader.classroom.similarity import Group
from qgrader.reports.templating import render

OTHER_PAIRS_SHOWN = 20  # of a group, besides those with passages
_TEMPLATES = Path(__file__).with_name("templates") / "similarity"


def render_similarity(groups: list[Group], rows: list[Row]) -> Iterator[tuple[str, str]]:
    """Each page's name in the output folder, and its text. There are none if nothing is alike."""
    students = {row.id: row for row in rows}
    # Files go by number, since two ids need not make a valid or a distinct file name.
    files = count(1)
    tables = []
    for number, group in enumerate(groups, 1):
        table = []
        for place, pair in enumerate(group.pairs):
            name = f"{next(files)}.html" if pair.passages else None
            if name:
                page = render(_TEMPLATES / "pair.html", pair=pair, group=number, students=students)
                yield f"similarity/{name}", page
            if name or place < OTHER_PAIRS_SHOWN:
                table.append((pair, name))
        tables.append((group, table))
    if groups:
        yield "similarity/index.html", render(_TEMPLATES / "groups.html", tables=tables, students=students)
