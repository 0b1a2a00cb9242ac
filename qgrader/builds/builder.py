"""Building a submission in a sandbox."""

import os
import re
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from qgrader.archives import Submission
from qgrader.assignment import Assignment
from qgrader.builds.run_command import find_run_commands
from qgrader.builds.script import Launch, Script, install_scripts
from qgrader.filekinds import HEAD_BYTES, is_compiled
from qgrader.players.failures import BUILD, Explainer
from qgrader.players.messages import has_compiler_error
from qgrader.results import Finding
from qgrader.sandbox import Sandbox

_COMMANDS_TRIED = 3
_LONG_AGO = 1_000_000_000
_SILENT_FAILURE = "Fix any error shown. A script also fails when its last command does: end with the echo."
_EXAMPLE_COMMANDS = {".java": "java Main", ".cpp": "./main"}


class Build(NamedTuple):
    explain: Explainer
    output: str
    # What may start the program, likeliest first. Empty when there is nothing to start.
    commands: list[str]
    failure: Finding | None
    warnings: list[Finding]


def build(
    submission: Submission, sandbox: Sandbox, assignment: Assignment, given_command: str | None
) -> Build:
    script = install_scripts(submission, sandbox)
    _age_compiled_files(submission, sandbox)
    explain = Explainer(sandbox, assignment, submission.files, script.folder)
    with sandbox.start(script.invocation, script.folder, stdin=False) as process:
        process.allow(assignment.limits.build_seconds)
        ending = process.wait()
    output = explain.output(ending)
    given = [given_command] if given_command else []
    printed = find_run_commands(ending.stdout, ending.stderr, sandbox.root / script.folder)[:_COMMANDS_TRIED]
    launch = _own_launch(script, printed)
    warnings = [_runs_program(script, launch)] if launch else []
    result = partial(Build, explain, output, warnings=warnings)

    succeeded = (ending.reason, ending.exit_code) == ("exit", 0)
    # A script that ends by running the program has built it, however that run goes with no stdin or display.
    only_the_run_failed = printed and launch and launch.is_last and ending.reason in ("exit", "time")
    if not succeeded and not only_the_run_failed:
        failure = explain.finding(ending, BUILD)
        if printed and failure.code == "build-failed" and not ending.stderr.strip():
            failure = replace(failure, hint=_SILENT_FAILURE)
        # A slip after the command was printed costs the build's points, but the program may well run.
        is_slip = ending.reason == "exit" and not (has_compiler_error(output) or script.ends_with_exit)
        return result(
            given or (printed if is_slip else []),
            failure if failure.path else replace(failure, path=script.name),
        )
    if package := explain.missing_package(output):
        warnings.append(replace(package, severity="warning", path=script.name))
    elif has_compiler_error(output):
        warnings.append(explain.quoting(output, HIDDEN_ERROR))
    return result(given or printed, None if printed else _no_run_command(script, launch, submission.files))


HIDDEN_ERROR = Finding(
    "build-ignores-error",
    "warning",
    "The compiler reported an error, but the script carried on.",
    "Fix the error, and put `set -e` at the top of the script so that it stops there.",
)


def _age_compiled_files(submission: Submission, sandbox: Sandbox) -> None:
    """Unpacking dates files in no useful order, and make would trust a program built on another computer."""
    if not any(name.lower().endswith("makefile") for name in submission.files):
        return
    for name in submission.files:
        with open(submission.root / name, "rb") as file:
            if is_compiled(name, file.read(HEAD_BYTES)):
                os.utime(sandbox.root / name, (_LONG_AGO, _LONG_AGO))


def _own_launch(script: Script, printed: list[str]) -> Launch | None:
    """The line on which the script runs the student's program, if it does."""
    for launch in reversed(script.launches()):
        if not printed or _program_words(launch.command) == _program_words(printed[0]):
            return launch
    return None


def _program_words(command: str) -> list[str]:
    last_step = re.split(r";|&&", command.partition(" #")[0].rstrip("; &"))[-1]
    words = [word.rpartition("/")[2] for word in last_step.split()]
    return [word for word in words if not re.fullmatch(r'python[\d.]*|"?\$[@*]"?', word)]


def _runs_program(script: Script, launch: Launch) -> Finding:
    message = "The build script runs your program itself."
    hint = "Remove that line. The script should only build, and print the command."
    return Finding("build-runs-program", "warning", message, hint, script.name, launch.line)


def _no_run_command(script: Script, launch: Launch | None, files: list[str]) -> Finding:
    fitting = (command for name in files for end, command in _EXAMPLE_COMMANDS.items() if name.endswith(end))
    example = launch.command[:200] if launch else next(fitting, "python3 main.py")
    hint = f'End the script with: echo "To run: {example}". Until then, --command grades the rest.'
    message = "The build script did not print the command that runs your program."
    return Finding("no-run-command", "error", message, hint, script.name)
