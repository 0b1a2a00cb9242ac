"""A submission in its sandbox: built, and ready to start. It needs no numpy, which can load meanwhile."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from qgrader.archives import Submission
from qgrader.assignment import Assignment
from qgrader.builds.builder import Build, build
from qgrader.results import Isolation
from qgrader.sandbox import Process, Sandbox, open_sandbox


class RunOptions(NamedTuple):
    """How one submission is run, beyond what the assignment says."""

    command: str | None = None
    isolate: bool = True
    # Kept unreadable even if they lie among the system's tools.
    hidden: tuple[Path, ...] = ()
    # The file that staff have named as the saved model.
    model: str | None = None
    # Whether the report is for a page, and so gets replays from the game's own renderer.
    pictures: bool = False


class Launcher(ExitStack):
    """Leaving the `with` block ends its processes and removes its work folder."""

    def __init__(self, submission: Submission, assignment: Assignment, options: RunOptions) -> None:
        super().__init__()
        self.submission, self.assignment, self.options = submission, assignment, options
        self.isolation: Isolation = "none"
        self._started_early: Process | None = None

    @cached_property
    def sandbox(self) -> Sandbox:
        limits, environment, options = self.assignment.limits, self.assignment.environment, self.options
        sandbox = self.enter_context(
            open_sandbox(
                self.submission.root, limits, environment, isolate=options.isolate, hidden=options.hidden
            )
        )
        self.isolation = sandbox.isolation
        return sandbox

    @cached_property
    def build(self) -> Build:
        return build(self.submission, self.sandbox, self.assignment, self.options.command)

    def start_early(self) -> None:
        """Build, and start the likeliest command, for the first `start` to pick up."""
        if self.submission.build_script() and self.build.commands:
            self._started_early = self.start(self.build.commands[0])

    def start(self, command: str) -> Process:
        early, self._started_early = self._started_early, None
        return early or self.sandbox.start(command, self.build.explain.folder, stdin=True)
