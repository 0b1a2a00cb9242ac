from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qgrader.cli.options import AssignmentOption, JsonOption, NoSandboxOption, exit_with_report

if TYPE_CHECKING:
    from qgrader.archives.packing import Selection
    from qgrader.assignment import ArchiveRules, Assignment
    from qgrader.results import Report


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
    from msgspec.structs import asdict

    from qgrader.archives import write_archive
    from qgrader.archives.packing import PackReport, select_files
    from qgrader.assignment import load_assignment
    from qgrader.text import plural, printable

    assignment = load_assignment(assignment_file)
    _check_paths(folder, output, assignment.archive)
    replaced = output.exists()
    selection = select_files(folder, assignment.archive, _find_models, _find_numbers)
    write_archive(output, selection.contents)
    files = [name for name in selection.contents if not name.endswith("/")]
    if not as_json:
        _print_reasons(selection)
        verb = "Replaced" if replaced else "Wrote"
        typer.echo(printable(f"{verb} {output} with {plural(len(files), 'file')}.\n"))

    report, not_built = _try_out(output, assignment, sandbox=not no_sandbox)
    if not_built and not as_json:
        typer.echo(f"The build was not tested. {not_built}\n")
    packed = PackReport(
        **asdict(report),
        files=files,
        left_out=selection.left_out,
        rescued=selection.rescued,
        replaced=replaced,
        not_built=not_built,
    )
    exit_with_report(packed, as_json)


def _check_paths(folder: Path, output: Path, rules: "ArchiveRules") -> None:
    from qgrader.archives.packing import is_submission_archive
    from qgrader.archives.writing import archive_extension
    from qgrader.errors import UsageError

    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.", "Give the folder that holds build.bash and your code.")
    archive_extension(output)
    if output.exists() and not (output.is_file() and is_submission_archive(output, rules)):
        raise UsageError(
            f"{output} exists, and is not an earlier submission with a build script in it.",
            "Give -o another name, or delete it first.",
        )


def _find_models(root: Path, files: list[str]) -> list[str]:
    from qgrader.models import find_models

    return [model.name for model in find_models(root, files)]


def _find_numbers(root: Path, files: list[str]) -> list[str]:
    from qgrader.models.scramble import find_number_files

    return find_number_files(root, files)


def _try_out(archive: Path, assignment: "Assignment", *, sandbox: bool) -> tuple["Report", str | None]:
    """The report, and why it stops short of the build if this machine has no sandbox to build in."""
    from qgrader.grading import build_submission, lint_submission

    report = build_submission(archive, assignment, sandbox=sandbox)
    build = report.check("build")
    if sandbox and build.status == "error" and report.isolation == "none":
        fault = build.findings[0]
        return lint_submission(archive, assignment), f"{fault.message} {fault.hint}"
    return report, None


def _print_reasons(selection: "Selection") -> None:
    from qgrader.text import listed, printable

    for heading, reasons in (("Left out", selection.left_out), ("Kept all the same", selection.rescued)):
        if reasons:
            typer.echo(f"{heading}:")
        for reason in sorted(set(reasons.values())):
            names = [name for name, why in reasons.items() if why == reason]
            typer.echo(printable(f"  {reason}: {listed(names, 12)}"))
