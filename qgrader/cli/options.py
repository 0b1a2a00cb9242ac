"""Options and output that several commands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

AssignmentOption = Annotated[
    Path | None, typer.Option("--assignment", "-a", metavar="FILE", help="The course's assignment file.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
NoSandboxOption = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the code with no isolation. Only for your own code.")
]


def print_json(document: object) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
