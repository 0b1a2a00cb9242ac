"""`qgrade check`: grade one submission."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from qgrader.assignment import load_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, NoSandboxOption, exit_with_report
from qgrader.errors import UsageError
from qgrader.grading import grade_submission


def check(
    submission: Annotated[Path, typer.Argument(help="A zip, a tarball or a folder.", readable=False)],
    assignment_file: AssignmentOption = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the report as a page.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Replace the assignment's seed.")
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar="CMD", help="The run command, if the build does not print one.")
    ] = None,
    no_sandbox: NoSandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Grade one submission."""
    assignment = load_assignment(assignment_file)
    if seed is not None:
        assignment = replace(assignment, seed=seed)
    if html and (html.is_dir() or not html.absolute().parent.is_dir()):
        raise UsageError(
            f"Cannot write a page to {html}.", "Give --html a file name in a folder that exists."
        )
    if html and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--html would overwrite {html}.", "Give it a name that ends in .html.")

    secrets = [assignment_file] if assignment_file else []
    report = grade_submission(
        submission, assignment, command=command, sandbox=not no_sandbox, hidden=secrets, pictures=bool(html)
    )
    if html:
        from qgrader.reports.html import render_report

        html.write_text(render_report(report), encoding="utf-8")
        typer.echo(f"Wrote {html}", err=True)
    exit_with_report(report, as_json)
