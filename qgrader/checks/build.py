"""build: the script succeeds and prints the command that runs the program."""

from qgrader.checks.attempt import Attempt
from qgrader.checks.outcome import Outcome
from qgrader.text import printable


def check(attempt: Attempt) -> Outcome:
    build = attempt.build
    command = attempt.command and printable(attempt.sandbox.tidy(attempt.command))
    if build.failure is None:
        return Outcome("passed", f"Built; runs with `{command}`", build.warnings, {"command": command})
    message = "Printed no run command" if build.failure.code == "no-run-command" else "The build failed"
    message += f"; the rest is graded with `{command}`" if command else ""
    return Outcome("failed", message, [build.failure, *build.warnings], {"command": command})
