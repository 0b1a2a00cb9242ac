from pathlib import Path
from typing import Annotated

import typer

from qgrader.assignment import load_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, exit_with_report
from qgrader.grading import lint_submission


def lint(
    submission: Annotated[
        Path,
        typer.Argument(
            help="A zip, a tarball or a folder. If the course runs no code, a saved model too.",
            readable=False,
        ),
    ],
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a submission's files without running any code."""
    exit_with_report(lint_submission(submission, load_assignment(assignment_file)), as_json)
