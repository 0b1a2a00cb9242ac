"""`qgrade bundle`: qgrade and an assignment, packaged for a platform's own autograder."""

from pathlib import Path
from typing import Annotated

import typer

from qgrader.assignment import Assignment, load_assignment
from qgrader.classroom.gradescope.bundle import Bundle, write_bundle
from qgrader.cli.options import AssignmentOption, JsonOption, print_json
from qgrader.errors import UsageError
from qgrader.text import printable

app = typer.Typer(no_args_is_help=True, help="Package qgrade and an assignment for a platform.")


@app.command()
def gradescope(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip to write.")],
    assignment_file: AssignmentOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write Gradescope's autograder package, and print the settings that it needs."""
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
        print(printable(_instructions(bundle, assignment)))


def _instructions(bundle: Bundle, assignment: Assignment) -> str:
    settings = bundle.settings
    installed = ", ".join([bundle.python, *bundle.packages, *bundle.system_packages])
    lines = [
        f"Wrote {bundle.file}. It holds the seed and the reference solution, so keep it from students.",
        f"It installs {installed}.",
        "",
        "Upload it to a Gradescope programming assignment, and set:",
        f"  Autograder points   {bundle.points:g}",
        "  Base image          Ubuntu 22.04",
        f"  Container           {settings.cpus:.1f} CPU, {settings.preset_megabytes / 1024:.1f} GB RAM",
        f"  Timeout             {settings.timeout_minutes} minutes",
    ]
    if assignment.manual:
        items = ", ".join(f"{name} ({marks:g})" for name, marks in assignment.manual.items())
        lines.append(
            f"  Manual grading      On, with these questions, which the autograder leaves out: {items}"
        )
    if assignment.late:
        lines += [
            "  Late submissions    Allowed. Gradescope's due date and extensions count, not `deadline`",
            "",
            "The autograder takes the late penalty off its own points, so do not take it off again."
            + (" Take it off the manual marks yourself." if assignment.manual else ""),
        ]
    return "\n".join(lines)
