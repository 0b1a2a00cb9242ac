"""Building a submission in a sandbox."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from qgrader.archives import Submission
from qgrader.archives.formats import head_of
from qgrader.assignment import Assignment
from qgrader.builds.commands import SIDE_JOB, Reading, for_cmd, spellings
from qgrader.builds.run_command import announces_a_command, find_run_commands
from qgrader.builds.script import Launch, Script, install_scripts
from qgrader.filekinds import HEAD_BYTES, is_compiled
from qgrader.players import messages
from qgrader.players.failures import BUILD, Explainer
from qgrader.players.missing import missing_library, missing_module, require_toolchain
from qgrader.results import Finding
from qgrader.sandbox import Ending, Sandbox
from qgrader.text import printable, shown

_COMMANDS_TRIED = 5
_LONG_AGO = 1_000_000_000
_SILENT_FAILURE = "Fix any error shown. A script also fails when its last command does: end with the echo."
_EXAMPLE_COMMANDS = {".java": "java Main", ".cpp": "./main"}
_PRINT_IT_PLAINLY = 'Print the command alone after "To run:". Staff can give the right one with --command.'
# What a shell, a launcher or an argument parser says of a command that is not the right one.
_WRONG_COMMAND = re.compile(
    r"No such file|not found|not recognized|Could not find or load|Unable to access jarfile|syntax error"
    r"|No rule to make|can't find '__main__'|(?i:usage:|unrecognized|unknown (?:option|argument))"
)
_HIDDEN_ERROR = Finding(
    "build-ignores-error",
    "warning",
    "The compiler reported an error, but the script carried on.",
    "Fix the error, and put `set -e` at the top of the script so that it stops there.",
)


class Build(NamedTuple):
    explain: Explainer
    output: str
    # What may start the program, likeliest first. Empty when there is nothing to start.
    readings: list[Reading]
    failure: Finding | None
    warnings: list[Finding]

    @property
    def commands(self) -> list[str]:
        return [reading.command for reading in self.readings]

    def telling_failure(self, failures: Sequence[Finding]) -> Finding | None:
        """What to report when no command answered `hello`. `failures` has one finding for each command."""
        # A script with no `set -e` carries on without its compiler, and that shows only here.
        require_toolchain(self.output)
        if not failures:
            return self.failure
        failure = min(failures, key=_blames_the_command)
        if failure.path:
            return failure
        if messages.has_compiler_error(self.output):
            if library := missing_library(
                self.output, self.explain.files, self.explain.assignment.environment
            ):
                return self.explain.quoting(self.output, library)
            hint = "Fix the compiler's error under `build`: it left no program to start."
            return replace(failure, hint=hint)
        is_from_script = self.failure and self.failure.code == "no-run-command"
        if _blames_the_command(failure) and (is_from_script or any(one.is_guess for one in self.readings)):
            return _for_review(failure, "qgrade had to guess the command, and may have misread it.")
        return failure

    def doubt(self, command: str | None) -> list[Finding]:
        """To report if the program, started with this command, has lost points."""
        if Reading(command or "", is_guess=True) not in self.readings:
            return []
        guess = shown(printable(self.explain.sandbox.tidy(command or "")))
        message = f"qgrade guessed that `{guess}` runs your program. Another command might earn more."
        return [Finding("guessed-command", "review", message, _PRINT_IT_PLAINLY)]


def build(
    submission: Submission, sandbox: Sandbox, assignment: Assignment, given_command: str | None
) -> Build:
    script = install_scripts(submission, sandbox)
    sandbox.shell = script.shell
    _age_compiled_files(submission, sandbox)
    explain = Explainer(sandbox, assignment, submission.files, script.folder)
    with sandbox.start(script.invocation, script.folder, stdin=False) as process:
        process.allow(assignment.limits.build_seconds)
        ending = process.wait()
    output = explain.output(ending)
    printed = find_run_commands(ending.stdout, ending.stderr, sandbox.root / script.folder, submission.files)
    launches = _own_launches(script, printed)
    launch = launches[0] if launches else None
    readings = printed or _readings_of(launches)
    warnings = [_runs_program(script, launch)] if launch else []

    # A script that ends by running the program has built it, however that run goes with no stdin or display.
    ends_in_the_run = launch and launch.is_last and ending.reason in ("exit", "time")
    if (ending.reason, ending.exit_code) == ("exit", 0) or (printed and ends_in_the_run):
        warnings += _ignored_errors(script, explain, output)
        failure = None if printed else _no_run_command(script, launch, submission.files, ending.stdout)
    else:
        failure = _failure(script, explain, ending, bool(printed))
        if printed:
            # A slip after the command was printed costs the build's points, but the program may well run.
            may_run = ending.reason == "exit" and not script.ends_with_exit
        else:
            has_run = ending.reason == "time" or not script.may_stop_early or messages.has_traceback(output)
            may_run = bool(ends_in_the_run and has_run)
        if not may_run or messages.has_compiler_error(output):
            readings = []
    if sandbox.shell == "cmd":
        readings = [reading._replace(command=for_cmd(reading.command)) for reading in readings]
    if given_command:
        readings = [Reading(given_command)]
    return Build(explain, output, readings[:_COMMANDS_TRIED], failure, warnings)


def _failure(script: Script, explain: Explainer, ending: Ending, has_printed: bool) -> Finding:
    failure = explain.finding(ending, BUILD)
    if has_printed and failure.code == "build-failed" and not ending.stderr.strip():
        failure = replace(failure, hint=_SILENT_FAILURE)
    if failure.code == "build-failed" and script.is_translated and failure.path == script.name:
        return _for_review(failure, "qgrade translated it for bash, and may have misread it.")
    return _doubting_the_encoding(script, failure if failure.path else replace(failure, path=script.name))


def _ignored_errors(script: Script, explain: Explainer, output: str) -> list[Finding]:
    if messages.has_compiler_error(output):
        return [_doubting_the_encoding(script, explain.quoting(output, _HIDDEN_ERROR))]
    if "No matching distribution" not in output and not messages.has_traceback(output):
        return []  # At most, a program has printed an ImportError that it caught.
    package = missing_module(output, explain.files, explain.assignment.environment)
    return [replace(package, severity="warning", path=script.name)] if package else []


def _doubting_the_encoding(script: Script, failure: Finding) -> Finding:
    if failure.path in script.guessed_encoding and "illegal character" in (failure.output or ""):
        return _for_review(failure, "The file is not UTF-8, and qgrade guessed Windows-1252.")
    return failure


def _for_review(finding: Finding, why: str) -> Finding:
    return replace(finding, severity="review", message=f"{finding.message} {why}")


def _blames_the_command(failure: Finding) -> bool:
    return not failure.path and bool(_WRONG_COMMAND.search(failure.output or ""))


def _age_compiled_files(submission: Submission, sandbox: Sandbox) -> None:
    """Unpacking dates files in no useful order, and make would trust a program built on another computer."""
    if not any(name.lower().endswith("makefile") for name in submission.files):
        return
    for name in submission.files:
        if is_compiled(name, head_of(submission.root / name, HEAD_BYTES)):
            os.utime(sandbox.root / name, (_LONG_AGO, _LONG_AGO))


def _own_launches(script: Script, printed: list[Reading]) -> list[Launch]:
    """Where the script runs the student's program, the likeliest first."""
    launches = sorted(script.launches(), key=lambda one: (bool(SIDE_JOB.search(one.command)), -one.line))
    programs = [_program_words(reading.command) for reading in printed[:2]]
    return [launch for launch in launches if not printed or _program_words(launch.command) in programs]


def _readings_of(launches: list[Launch]) -> list[Reading]:
    has_rivals = len({launch.command for launch in launches if not SIDE_JOB.search(launch.command)}) > 1
    commands = (
        spelled
        for launch in launches[:_COMMANDS_TRIED]
        for spelled in spellings("; ".join([*launch.setup, launch.command]))
    )
    return [Reading(command, has_rivals) for command in dict.fromkeys(commands)]


def _program_words(command: str) -> list[str]:
    last_step = re.split(r";|&&", command.rstrip("; &"))[-1]
    words = [word.strip("\"'").rpartition("/")[2] for word in last_step.split()]
    return [word for word in words if not re.fullmatch(r"py|python[\d.]*", word)]


def _runs_program(script: Script, launch: Launch) -> Finding:
    message = "The build script runs your program itself."
    hint = "Remove that line. The script should only build, and print the command."
    return Finding("build-runs-program", "warning", message, hint, script.name, launch.line)


def _no_run_command(script: Script, launch: Launch | None, files: list[str], stdout: str) -> Finding:
    fitting = (command for name in files for end, command in _EXAMPLE_COMMANDS.items() if name.endswith(end))
    example = printable(launch.command[:200]) if launch else next(fitting, "python3 main.py")
    hint = f'End the script with: echo "To run: {example}".'
    if not launch:
        hint += " Until then, --command grades the rest."
    if announces_a_command(stdout):
        message = "qgrade found no command that it knows in what the build script printed."
        quoted = messages.excerpt(messages.clean(stdout))
        return Finding("no-run-command", "review", message, hint, script.name, output=quoted)
    message = "The build script did not print the command that runs your program."
    return Finding("no-run-command", "error", message, hint, script.name)
