"""grades.csv, review.csv and similarity.csv."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import asdict, astuple, replace

from qgrader.assignment import Points
from qgrader.classroom.overrides import COLUMNS, REVIEW_COLUMNS, Override
from qgrader.classroom.rows import Row
from qgrader.classroom.settling import NO_SUBMISSION
from qgrader.classroom.sheets import write_table

if TYPE_CHECKING:
    from qgrader.classroom.similarity import Pair

UNCLAIMED = "belongs to no student, and was not graded"


def grades_table(rows: list[Row], points: Points) -> bytes:
    checks = [check for check, worth in asdict(points).items() if worth]
    return write_table(
        ["id", "name", "status", "score", "late", "needs_review", *checks, "note"],
        (
            [
                row.id,
                row.name,
                row.status,
                row.score,
                row.late,
                row.needs_review,
                *map(row.points.get, checks),
                row.note,
            ]
            for row in rows
        ),
    )


def review_table(
    rows: list[Row],
    unclaimed: list[str],
    overrides: Mapping[str, Override],
    fingerprints: Mapping[str, str],
    *,
    with_settled: bool,
) -> bytes:
    """With the settled rows too, the new file can take the place of the overrides file."""
    open_cases, settled = [], []
    for row in rows:
        fingerprint = fingerprints.get(row.id, NO_SUBMISSION)
        override = overrides.get(row.id, Override())
        if override.submission != fingerprint:
            override = replace(override, score=None, accept=False, submission=fingerprint)
        decided = ["" if cell is False else cell for cell in astuple(override)]
        if row.reasons:
            status = "review" if row.status == "graded" else row.status
            open_cases.append(
                [row.id, row.name, status, " ".join(row.reasons), row.score, row.page, *decided]
            )
        elif with_settled and row.id in overrides:
            settled.append([row.id, row.name, "settled", "", row.score, row.page, *decided])
    strays = [
        ["", "", "unclaimed", f"{name} {UNCLAIMED}.", "", "", *[""] * len(COLUMNS)] for name in unclaimed
    ]
    return write_table([*REVIEW_COLUMNS, *COLUMNS], [*open_cases, *strays, *settled])


def similarity_table(pairs: list[Pair]) -> bytes:
    return write_table(
        ["a", "b", "code_similarity", "same_model"],
        ([pair.a, pair.b, f"{pair.code_similarity:g}", pair.same_model] for pair in pairs),
    )
