"""Options and output that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, NoReturn

import msgspec
import typer

from qgrader.reports.terminal import print_report
from qgrader.results import Report

AssignmentOption = Annotated[
    Path | None, typer.Option("--assignment", "-a", metavar="FILE", help="The course's assignment file.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
NoSandboxOption = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code with no isolation. Only for your own code.")
]


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")


def exit_with_report(report: Report, as_json: bool) -> NoReturn:
    if as_json:
        print_json(report)
    else:
        print_report(report)
    raise typer.Exit(3 if report.status == "error" else 1 if report.failed else 0)
