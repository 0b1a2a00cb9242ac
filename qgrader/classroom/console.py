"""A class run in the terminal: the progress bar and the closing summary."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median
from textwrap import shorten

from qgrader.classroom.batch import Progress
from qgrader.classroom.publishing import ClassResult
from qgrader.classroom.rows import Row
from qgrader.text import plural, printable

_MAX_LISTED = 10


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _log_tenths
        return
    from rich import progress
    from rich.console import Console

    columns = ("Grading", progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    # No refresh thread and no redirected streams: workers are forked while the bar is up.
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _log_tenths(done: int, total: int) -> None:
    if done and 10 * done // total > 10 * (done - 1) // total:
        print(f"{done:,} of {total:,} done", file=sys.stderr, flush=True)


def print_summary(result: ClassResult, folder: Path) -> None:
    text, encoding = printable("\n".join(_summary(result, folder))), sys.stdout.encoding
    print(text.encode(encoding, "replace").decode(encoding))  # the terminal may lack a name's letters


def _summary(result: ClassResult, folder: Path) -> Iterator[str]:
    rows = result.students
    statuses = Counter("in error" if row.status == "error" else row.status for row in rows)
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    origin = "" if result.platform == "plain" else f" from {result.platform}"
    late = sum(row.late for row in rows)
    yield f"{plural(len(rows), 'student')}{origin}: {counts}" + (f"; {late:,} late." if late else ".")
    if result.kept:
        yield f"Graded {result.graded_now:,} now, and kept {result.kept:,} from an earlier run."
    states = Counter(row.state for row in rows)
    unmarked = sum(bool(row.to_mark) for row in rows)
    waiting = f" ({unmarked:,} for marks)" if unmarked else ""
    yield f"{states['ready']:,} ready, and {states['held']:,} held{waiting}."
    if scores := [row.score for row in rows if row.score is not None and not row.to_mark]:
        yield f"Mean {fmean(scores):.1f} and median {median(scores):.1f}, out of {rows[0].max_score:g}."
    if result.similar_groups:
        yield f"{plural(result.similar_groups, 'group')} of similar work, which changed no score."

    doubtful = sorted((row for row in rows if row.reasons), key=lambda row: row.status != "error")
    yield from _listing(
        f"To review ({len(doubtful):,})", [_case(row) for row in doubtful], result.files["review.csv"]
    )
    yield from _listing(
        "Notices", [shorten(notice, 400) for notice in result.notices], result.files["index.html"]
    )

    yield f"\nOpen {folder / result.files['index.html']}"
    yield f"Grades: {folder / result.files['grades.csv']}"
    if result.column:
        yield f"To upload, with “{result.column}” filled in: {folder / result.files['gradebook.csv']}"
    if states["ready"]:
        yield f"Feedback, {plural(states['ready'], 'student')}: {folder / result.files['feedback.zip']}"
    for task, name, needed in (("settle reviews", "review", doubtful), ("give marks", "marks", unmarked)):
        if needed:
            page = result.files.get(f"{name}.html", result.files["index.html"])
            file = shlex.quote(str(folder / result.files[f"{name}.csv"]))
            yield f"To {task}, open {folder / page}, or fill in {file} and add --overrides {file}"
    if "in error" in statuses:
        yield "An error is not a grade. Mend its cause and run again: only those students are graded."


def _case(row: Row) -> str:
    who = f"{row.id} ({row.name})" if row.name else row.id
    return (
        f"{who}{'' if row.status == 'graded' else f', {row.status}'}: {shorten(' '.join(row.reasons), 200)}"
    )


def _listing(title: str, lines: list[str], file: str) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines[:_MAX_LISTED])
    if len(lines) > _MAX_LISTED:
        yield f"  and {len(lines) - _MAX_LISTED:,} more, in {file}"
