"""One submission in its sandbox. Each step is done when a check first needs it, and only once."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from qgrader.archives import Submission
from qgrader.assignment import Assignment
from qgrader.builds.builder import Build, build
from qgrader.checks.outcome import Outcome
from qgrader.checks.run_options import RunOptions
from qgrader.errors import SubmissionError
from qgrader.players.failures import require_toolchain
from qgrader.results import Finding
from qgrader.sandbox import open_sandbox

if TYPE_CHECKING:
    from qgrader.checks.who_plays import Casting
    from qgrader.models import SavedModel
    from qgrader.players.episodes import Act, Episodes
    from qgrader.players.program import Program


def _found_nothing_to_run(failure: Finding) -> bool:
    """Such a failure says only that the command was misread."""
    return not failure.path and "No such file" in (failure.output or "")


class Attempt(ExitStack):
    """Leaving the `with` block ends its processes and removes its work folder."""

    def __init__(self, submission: Submission, assignment: Assignment, options: RunOptions) -> None:
        super().__init__()
        self.submission = submission
        self.assignment = assignment
        # What the grader can get on with while the program is starting.
        self.meanwhile: Callable[[Attempt], None] = lambda attempt: None
        self._options = options
        self._program: Program | None = None
        self._answering: str | None = None
        self.sandbox = self.enter_context(
            open_sandbox(
                submission.root,
                assignment.limits,
                assignment.environment,
                isolate=options.isolate,
                hidden=options.hidden,
            )
        )

    def again(self) -> Attempt:
        """The same submission, untouched, in a sandbox of its own."""
        return Attempt(self.submission, self.assignment, self._options)

    @cached_property
    def build(self) -> Build:
        return build(self.submission, self.sandbox, self.assignment, self._options.command)

    @cached_property
    def start_failure(self) -> Finding | None:
        """Why there is no program to talk to, if there is none."""
        failures = []
        for command in self.build.commands:
            try:
                self._start(command)
                return None
            except SubmissionError as error:
                failures.append(error.finding)
        # A script with no `set -e` carries on without its compiler, and that shows only here.
        require_toolchain(self.build.output)
        return min(failures, key=_found_nothing_to_run, default=self.build.failure)

    @property
    def command(self) -> str | None:
        """Of the commands that the build printed, the one that answers, or else the likeliest."""
        commands = self.build.commands
        return self._answering if commands[1:] and not self.start_failure else next(iter(commands), None)

    def program(self) -> Program:
        """The running program, started afresh if it has died."""
        if self._program and self._program.alive:
            return self._program
        assert self._answering, "start_failure comes first"
        return self._start(self._answering)

    def _start(self, command: str) -> Program:
        process = self.sandbox.start(command, self.build.explain.folder, stdin=True)
        self.meanwhile(self)
        from qgrader.players.program import Program

        self._program = Program(process, self.assignment, self.build.explain.finding)
        self._answering = command
        return self._program

    def program_player(self, seconds: float) -> Act:
        program = self.program()
        program.allow(seconds)
        return program.act

    def play(self, act: Act, episodes: range | None = None) -> Episodes:
        from qgrader.games import CART_GAMES
        from qgrader.players.episodes import play_episodes

        rules, seed = self.assignment.balance, self.assignment.seed
        episodes = episodes or range(rules.episodes)
        seeds = range(seed + episodes.start, seed + episodes.stop)
        return play_episodes(CART_GAMES[rules.game], act, seeds, rules.episode_seconds)

    @cached_property
    def models(self) -> list[SavedModel]:
        from qgrader.models import find_models

        return find_models(self.submission.root, self.submission.files)

    @cached_property
    def reference_matches(self) -> list[Finding]:
        from qgrader.checks.originality import reference_findings

        return reference_findings(self.submission, self.models)

    @cached_property
    def casting(self) -> Casting:
        from qgrader.checks.who_plays import cast

        return cast(self)

    def unreported_failure(self) -> list[Finding]:
        """What stopped the program, where the check that would say so is turned off."""
        points = self.assignment.points
        is_reported = points.start if self.build.commands else points.build
        return [] if is_reported or not self.start_failure else [self.start_failure]

    def skipped_without_program(self) -> Outcome:
        needs = (
            "a program that answers `hello`" if self.build.commands else "a build that prints its run command"
        )
        return Outcome("skipped", f"Needs {needs}", self.unreported_failure())
