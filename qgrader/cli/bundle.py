"""`qgrade bundle`: qgrade and an assignment, packaged for a platform's own autograder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qgrader.cli.options import AssignmentOption, JsonOption, print_json

if TYPE_CHECKING:
    from qgrader.classroom.gradescope.bundle import Bundle

app = typer.Typer(no_args_is_help=True, help="Package qgrade and an assignment for a platform.")


@app.command()
def gradescope(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip to write.")],
    assignment_file: AssignmentOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write Gradescope's autograder package, and print the settings that it needs."""
    from qgrader.assignment import load_assignment
    from qgrader.classroom.gradescope.bundle import write_bundle
    from qgrader.errors import UsageError
    from qgrader.text import printable

    assignment = load_assignment(assignment_file)
    if output.is_dir() or output.suffix.lower() != ".zip":
        raise UsageError(
            f"Gradescope takes a zip file, not {output}.", "Give -o a name such as autograder.zip."
        )
    if output.exists() and not force:
        raise UsageError(f"{output} already exists.", "Choose another name, or replace it with --force.")
    bundle = write_bundle(output, assignment)
    for warning in bundle.warnings:
        typer.echo(f"qgrade: {warning}", err=True)
    if as_json:
        print_json(bundle)
    else:
        print(printable(_instructions(bundle)))


def _instructions(bundle: "Bundle") -> str:
    from qgrader.classroom.gradescope.settings import DEFAULT_MEGABYTES, DEFAULT_MINUTES

    memory, minutes = bundle.settings.memory_megabytes, bundle.settings.timeout_minutes
    packages = ", ".join(bundle.packages) or "no promised packages"
    return f"""\
Wrote {bundle.file}. It holds the seed and the reference solution, so keep it from students.
It installs JDK 17, g++, make, and {bundle.python} with {packages}.

Upload it to a Gradescope programming assignment, and set:
  Autograder points   {bundle.points:g}
  Base image          Ubuntu 22.04
  Memory              {memory:,} MB or more (the default is {DEFAULT_MEGABYTES} MB)
  CPU                 1 or more (the default is 0.5)
  Timeout             {minutes} minutes or more (the default is {DEFAULT_MINUTES})"""
