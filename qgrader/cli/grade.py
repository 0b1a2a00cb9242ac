import logging
from pathlib import Path
from typing import Annotated

import typer

from qgrader.classroom import grade_class
from qgrader.classroom.console import print_summary, progress_bar
from qgrader.cli.options import AssignmentOption, JsonOption, NoSandboxOption, print_json


def grade(
    submissions: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", help="A folder of submissions, or a platform's download.", readable=False
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Where the results go. Give it again to resume."
        ),
    ],
    assignment_file: AssignmentOption = None,
    gradebook: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The course's export, to fill in.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The gradebook's column for the grades.")
    ] = None,
    overrides: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CSV", help="Marks and decisions, such as review.csv filled in. May be repeated."
        ),
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Who is in which group: `id` and `group`.")
    ] = None,
    starter: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="Code or models that the course handed out, for similarity to ignore."
        ),
    ] = None,
    regrade: Annotated[
        bool, typer.Option("--regrade", help="Grade this input again, even what is stored.")
    ] = False,
    platform: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Who named the files, if qgrade gets it wrong; `plain` for nobody."
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, metavar="N", help="Students at a time. Default: all cores."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask scheduler's workers.")
    ] = None,
    no_sandbox: NoSandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Grade a class."""
    if scheduler:
        logging.disable(logging.ERROR)  # Dask logs tracebacks for faults that we explain ourselves
    try:
        with progress_bar() as progress:
            result = grade_class(
                submissions,
                output,
                assignment_file,
                gradebook=gradebook,
                column=column,
                overrides=overrides,
                groups=groups,
                starter=starter,
                platform=platform,
                regrade=regrade,
                jobs=jobs,
                scheduler=scheduler,
                sandbox=not no_sandbox,
                progress=progress,
                warn=lambda text: typer.echo(f"qgrade: {text}", err=True),
            )
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished results are kept: run the same command to go on.", err=True)
        raise typer.Exit(130) from None
    if as_json:
        print_json(result)
    else:
        print_summary(result, output)
    raise typer.Exit(3 if any(row.status == "error" for row in result.students) else 0)
