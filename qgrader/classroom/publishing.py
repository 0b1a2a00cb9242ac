"""The files that speak of the whole class: the tables, the gradebook and the index."""

from msgspec.structs import asdict, astuple, replace

from qgrader.classroom.inputs import UNCLAIMED, Inputs
from qgrader.classroom.output import OutputFolder
from qgrader.classroom.overrides import COLUMNS, REVIEW_COLUMNS, Override
from qgrader.classroom.pages import render_index
from qgrader.classroom.rows import Row
from qgrader.classroom.sheets import Cell, write_table
from qgrader.classroom.similarity import Group, table
from qgrader.text import plural


def publish_class(
    folder: OutputFolder, inputs: Inputs, rows: list[Row], groups: list[Group]
) -> tuple[dict[str, str], list[str]]:
    """Returns the name that each file was written under, and all of the run's notices."""
    notices = list(inputs.notices)
    if lacking := sum(row.needs_review and "missing-package" in row.codes for row in rows):
        notices.append(
            f"{plural(lacking, 'submission')} stopped for want of a package. To allow it, install it, "
            "add it to `environment.packages` in the assignment, and run again."
        )
    replaces_overrides = any(name.startswith("review.") for name in folder.given)
    tables = {
        "grades.csv": _grades(rows, inputs),
        "review.csv": _review(rows, inputs, with_settled=replaces_overrides),
        "similarity.csv": table(groups),
    }
    if inputs.book:
        tables["gradebook.csv"] = inputs.book.fill(rows)
        notices += inputs.book.notices
    elif (folder.root / "gradebook.csv").exists():
        notices.append("gradebook.csv may be out of date: this run had no --gradebook.")
    files = {name: folder.publish(name, data) for name, data in tables.items()}
    for name, page in render_index(rows, groups, notices + folder.notices, files["review.csv"]).items():
        files[name] = folder.publish(name, page.encode())
    for pattern in ("*.new*.*", "similarity/*.html"):
        folder.remove_stale(pattern, files.values())
    return {name: written for name, written in files.items() if "/" not in name}, notices + folder.notices


def _grades(rows: list[Row], inputs: Inputs) -> bytes:
    standing = ("id", "name", "status", "score", "late", "needs_review")
    checks = [check for check, worth in asdict(inputs.assignment.points).items() if worth]
    lines = (
        [*(getattr(row, name) for name in standing), *map(row.points.get, checks), row.note] for row in rows
    )
    return write_table([*standing, *checks, "note"], lines)


def _review(rows: list[Row], inputs: Inputs, *, with_settled: bool) -> bytes:
    """With the settled rows too, the new file can take the place of the one that was filled in."""
    open_cases: list[list[Cell]] = []
    settled: list[list[Cell]] = []
    for row in rows:
        override, fingerprint = inputs.overrides.get(row.id, Override()), inputs.fingerprints[row.id]
        if override.submission != fingerprint:
            override = replace(override, score=None, accept=False, submission=fingerprint)
        rest = [
            " ".join(row.reasons),
            row.score,
            row.page,
            *("" if cell is False else cell for cell in astuple(override)),
        ]
        if row.reasons:
            open_cases.append([row.id, row.name, "review" if row.status == "graded" else row.status, *rest])
        elif with_settled and row.id in inputs.overrides:
            settled.append([row.id, row.name, "settled", *rest])
    strays: list[list[Cell]] = [["", "", "unclaimed", f"{name} {UNCLAIMED}."] for name in inputs.unclaimed]
    return write_table([*REVIEW_COLUMNS, *COLUMNS], open_cases + strays + settled)
