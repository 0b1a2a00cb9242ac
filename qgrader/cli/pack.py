from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from qgrader.archives import packing
from qgrader.archives.writing import write_archive
from qgrader.assignment import load_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, NoSandboxOption, exit_with_report
from qgrader.grading import build_submission, lint_submission
from qgrader.text import listed, plural, printable


def pack(
    folder: Annotated[Path, typer.Argument(help="Your working folder.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The zip or tarball to write.")
    ],
    assignment_file: AssignmentOption = None,
    no_sandbox: NoSandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a clean archive of a folder, and test that it builds."""
    assignment = load_assignment(assignment_file)
    packing.check_paths(folder, output, assignment)
    replaced = output.exists()
    selection = packing.select_files(folder, assignment, _find_models, _find_numbers)
    write_archive(output, selection.contents)
    files = [name for name in selection.contents if not name.endswith("/")]
    if not as_json:
        _print_reasons("Left out", selection.left_out)
        _print_reasons("Kept all the same", selection.rescued)
        verb = "Replaced" if replaced else "Wrote"
        typer.echo(printable(f"{verb} {output} with {plural(len(files), 'file')}.\n"))

    report = build_submission(output, assignment, sandbox=not no_sandbox) if assignment.runs_code else None
    not_built = None
    if report and not no_sandbox and report.isolation == "none" and report.check("build").status == "error":
        # This machine has no sandbox to build in.
        fault = report.check("build").findings[0]
        report, not_built = None, f"{fault.message} {fault.hint}"
        if not as_json:
            typer.echo(f"The build was not tested. {not_built}\n")
    packed = packing.PackReport(
        **asdict(report or lint_submission(output, assignment)),
        files=files,
        left_out=selection.left_out,
        rescued=selection.rescued,
        replaced=replaced,
        not_built=not_built,
    )
    exit_with_report(packed, as_json)


def _find_models(root: Path, files: list[str]) -> list[str]:
    from qgrader.models import find_models  # loads numpy

    return [model.name for model in find_models(root, files)]


def _find_numbers(root: Path, files: list[str]) -> list[str]:
    from qgrader.models.scramble import find_number_files  # loads numpy

    return find_number_files(root, files)


def _print_reasons(heading: str, reasons: dict[str, str]) -> None:
    if reasons:
        typer.echo(f"{heading}:")
    for reason in sorted(set(reasons.values())):
        names = [name for name, why in reasons.items() if why == reason]
        typer.echo(printable(f"  {reason}: {listed(names, 12)}"))
