"""Building a submission in a sandbox."""

import re
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from qgrader.archives import Submission
from qgrader.assignment import Assignment
from qgrader.builds.run_command import find_run_command
from qgrader.builds.script import Launch, Script, install_scripts
from qgrader.players.failures import BUILD, Explainer
from qgrader.players.messages import has_compiler_error
from qgrader.results import Finding
from qgrader.sandbox import Sandbox


class Build(NamedTuple):
    explain: Explainer
    output: str
    # None when there is nothing to start.
    command: str | None
    failure: Finding | None
    warnings: list[Finding]


def build(
    submission: Submission, sandbox: Sandbox, assignment: Assignment, given_command: str | None
) -> Build:
    script = install_scripts(submission, sandbox)
    explain = Explainer(sandbox, assignment, submission.files, script.folder)
    with sandbox.start(script.invocation, script.folder, stdin=False) as process:
        process.allow(assignment.limits.build_seconds)
        ending = process.wait()
    output = explain.output(ending)
    printed = find_run_command(ending.stdout, ending.stderr)
    launch = _own_launch(script, printed)
    warnings = [_runs_program(script, launch)] if launch else []
    result = partial(Build, explain, output, warnings=warnings)

    succeeded = (ending.reason, ending.exit_code) == ("exit", 0)
    # A script that ends by running the program has built it, however that run goes with no stdin or display.
    only_the_run_failed = printed and launch and launch.is_last and ending.reason in ("exit", "time")
    if not succeeded and not only_the_run_failed:
        failure = explain.finding(ending, BUILD)
        return result(given_command, failure if failure.path else replace(failure, path=script.name))
    if package := explain.missing_package(output):
        warnings.append(replace(package, severity="warning", path=script.name))
    elif has_compiler_error(output):
        warnings.append(explain.quoting(output, _HIDDEN_ERROR))
    return result(given_command or printed, None if printed else _no_run_command(script, launch))


_HIDDEN_ERROR = Finding(
    "build-ignores-error",
    "warning",
    "The compiler reported an error, but the script carried on.",
    "Fix the error, and put `set -e` at the top of the script so that it stops there.",
)


def _own_launch(script: Script, printed: str | None) -> Launch | None:
    """The line on which the script runs the student's program, if it does."""
    for launch in reversed(script.launches()):
        if printed is None or _program_words(launch.command) == _program_words(printed):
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


def _no_run_command(script: Script, launch: Launch | None) -> Finding:
    example = launch.command[:200] if launch else "python3 main.py"
    hint = f'End the script with: echo "To run: {example}". Until then, --command grades the rest.'
    message = "The build script did not print the command that runs your program."
    return Finding("no-run-command", "error", message, hint, script.name)
