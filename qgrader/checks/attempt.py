"""What a check is given: one submission under test."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

from qgrader.assignment import Assignment
from qgrader.builds.builder import Build
from qgrader.checks.launching import Launcher
from qgrader.checks.outcome import Outcome
from qgrader.errors import SubmissionError
from qgrader.games import Game
from qgrader.games.lookup import game_for
from qgrader.models import Network, SavedModel, find_models
from qgrader.players.episodes import Act, Episodes, play_episodes, play_through
from qgrader.players.lookahead import Lookahead
from qgrader.players.program import Exposure, Program
from qgrader.players.saved_model import activation_in_source, fits, playable, shape_of
from qgrader.results import Finding
from qgrader.sandbox import Sandbox

T = TypeVar("T")


class Attempt:
    """Each step is done when a check first needs it, and only once."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self.submission, self.assignment = launcher.submission, launcher.assignment
        self.options = launcher.options
        self.game: Game = game_for(self.assignment, graded=False)
        # None where an action is a force, which no saved network can give by itself.
        self.shape = shape_of(self.game)
        self._seeds = range(self.assignment.seed, self.assignment.seed + self.game.episodes)
        self._exposure = Exposure(self.assignment.seed)
        self._program: Program | None = None
        self._answering: str | None = None
        self._done: dict[object, Any] = {}

    def once(self, work: Callable[["Attempt"], T]) -> T:
        """The result of work that several checks share."""
        if work not in self._done:
            self._done[work] = work(self)
        result: T = self._done[work]
        return result

    @contextmanager
    def again(self, assignment: Assignment | None = None) -> Iterator["Attempt"]:
        """The same submission, untouched, in a sandbox of its own."""
        with Launcher(self.submission, assignment or self.assignment, self.options) as launcher:
            yield Attempt(launcher)

    @property
    def sandbox(self) -> Sandbox:
        return self._launcher.sandbox

    @property
    def build(self) -> Build:
        return self._launcher.build

    @cached_property
    def models(self) -> list[SavedModel]:
        return find_models(self.submission.root, self.submission.files, self.shape)

    def readings(self, model: SavedModel) -> Iterator[Network]:
        """The model with each likely activation. That guesses nothing, where moves confirm or refute it."""
        if not (self.shape and model.network and fits(model.network, self.shape)):
            return
        if not model.network.needs_activation:
            yield playable(model, None, self.shape)
            return
        # Poor play may agree with several, so the course's own comes first.
        for activation in dict.fromkeys(
            [self.assignment.model.activation or "relu", "relu", "tanh", "sigmoid"]
        ):
            yield playable(model, activation, self.shape)
        if named := activation_in_source(self.submission):
            yield playable(model, named[0], self.shape)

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
        return self.build.telling_failure(failures)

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
        process, seconds = self._launcher.start(command), self.assignment.limits.start_seconds
        self._program = Program(process, self.game, seconds, self.build.explain.finding, self._exposure)
        self._answering = command
        return self._program

    def program_player(self, time_limits: float = 1) -> Act:
        return self._given_time(time_limits).act

    def _given_time(self, time_limits: float = 1) -> Program:
        program = self.program()
        program.allow(self.assignment.limits.run_seconds * time_limits)
        return program

    def play(self, act: Act) -> Episodes:
        return play_episodes(self.game, act, self._seeds)

    @cached_property
    def has_player(self) -> bool:
        """Whether there is a program that says that it plays this game."""
        return bool(self.submission.build_script()) and not self.start_failure and self.program().plays_game

    @cached_property
    def program_episodes(self) -> Episodes | None:
        if not self.has_player:
            return None
        networks = (network for model in self.models for network in self.readings(model))
        return play_through(self.game, Lookahead(self._given_time, networks).advance, self._seeds)

    @property
    def refusal(self) -> Finding | None:
        """How the program failed at its first `act`, if it did."""
        episodes = self.program_episodes
        return episodes.failure if episodes and not len(episodes.moves.actions) else None

    def unreported_failure(self) -> list[Finding]:
        """What stopped the program, where the check that would say so is turned off."""
        if not self.submission.build_script():
            return []
        is_reported = ("start" if self.build.commands else "build") in self.assignment.rubric
        return [] if is_reported or not self.start_failure else [self.start_failure]

    def skipped_without_program(self) -> Outcome:
        needs = (
            "a program that answers `hello`" if self.build.commands else "a build that prints its run command"
        )
        return Outcome("skipped", f"Needs {needs}", self.unreported_failure())
