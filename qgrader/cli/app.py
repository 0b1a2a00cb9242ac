"""The `qgrade` command: its subcommands, and what each kind of failure looks like."""

import gc
import os
import sys
from collections.abc import Container
from importlib import import_module
from typing import Annotated

import typer

from qgrader import __version__
from qgrader.cli.options import print_json
from qgrader.errors import SubmissionError, UsageError, as_grader_error
from qgrader.text import printable

# Each names a module here, which has a function of that name or a group of commands called `app`.
COMMANDS = {
    "check": "Grade one submission.",
    "lint": "Check a submission's files without running any code.",
    "pack": "Make a clean archive of a folder, and test that it builds.",
    "new": "Write a starter kit.",
    "score": "Play one saved model file.",
    "play": "Play a game with the keyboard, or watch a submission play.",
    "init": "Write an assignment file, the students' copy and a handout.",
    "grade": "Grade a class.",
    "reference": "Run, train or export the reference solution.",
    "bundle": "Package qgrade and an assignment for a platform.",
}


def make_app(names: Container[str]) -> typer.Typer:
    """Only the named commands are loaded, so none pays for another's imports. The rest are just listed."""
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.callback()(qgrade)
    for name, summary in COMMANDS.items():
        if name not in names:
            app.command(name, help=summary)(lambda: None)
            continue
        module = import_module(f"qgrader.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"qgrade {__version__}")
        raise typer.Exit


def qgrade(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Grade deep Q-learning submissions. Start with: qgrade check submission.zip"""


def main() -> None:
    # Our matrices are tiny: a pool of BLAS threads only costs start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Searching them as they load, and at exit, is wasted.
    gc.set_threshold(100_000)
    try:
        make_app([word for word in sys.argv[1:] if not word.startswith("-")][:1])(prog_name="qgrade")
    except Exception as error:
        sys.exit(_explain(error))
    finally:
        gc.freeze()


def _explain(error: Exception) -> int:
    findings = []
    if isinstance(error, SubmissionError):
        finding = error.finding
        findings.append(finding)
        code, lines = 1, [finding.message, finding.output, finding.hint]
    elif isinstance(error, UsageError):
        code, lines = 2, [error.message, error.hint]
    else:
        fault = as_grader_error(error)
        code, lines = 3, [fault.message, fault.hint]
    message = printable("\n".join(filter(None, lines)))
    print("qgrade:", message, file=sys.stderr)
    if "--json" in sys.argv:
        print_json({"error": message, "findings": findings})
    return code
