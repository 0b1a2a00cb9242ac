"""The platform settings that an assignment's limits need."""

import math

import msgspec
from msgspec.structs import replace

from qgrader.assignment import Assignment

# Gradescope's presets, as CPUs and megabytes. Its default of half a CPU would halve the time allowed.
_PRESETS = ((1, 1536), (2, 3072), (4, 6144))
MOST_MINUTES = 40
_GRADER_MEGABYTES = 256
_GRADER_SECONDS = 60  # reading models and stepping the game, which no limit counts
_SPARE_SECONDS = 30
# The first build, and the model check's two trials: one as it is, one scrambled.
_BUILDS = 3
_RUN_BY_THEMSELVES = {"balance", "play", "chain", "network", "replay", "explore"}


class Settings(msgspec.Struct, frozen=True):
    cpus: int
    preset_megabytes: int
    memory_megabytes: int  # that grading can need
    timeout_minutes: int
    # How long grading takes if a submission uses up every time limit.
    slowest_seconds: int

    @property
    def grading_seconds(self) -> int:
        """When grading is stopped, a little ahead of the platform's timeout."""
        return 60 * self.timeout_minutes - _SPARE_SECONDS


def needed_settings(assignment: Assignment) -> Settings:
    limits, rubric = assignment.limits, assignment.rubric
    slowest, memory = _GRADER_SECONDS, _GRADER_MEGABYTES
    if assignment.runs_code:
        # A check that fails on secret input runs again on public input.
        runs = 2 * len(_RUN_BY_THEMSELVES & rubric.keys())
        # Beyond the published chain: the hidden ones and the control.
        runs += assignment.chain.hidden + 1 if "chain" in rubric else 0
        run = limits.start_seconds + limits.run_seconds
        slowest += math.ceil(_BUILDS * (limits.build_seconds + run) + runs * run)
        memory += limits.memory_megabytes
    minutes = 10 * math.ceil((slowest + 2 * _SPARE_SECONDS) / 600)
    cpus, preset = next((preset for preset in _PRESETS if preset[1] >= memory), _PRESETS[-1])
    return Settings(cpus, preset, memory, min(minutes, MOST_MINUTES), slowest)


def longest_run_seconds(assignment: Assignment) -> int | None:
    """The highest limits.run_seconds, in tens, with which the slowest grading fits the longest timeout."""
    for seconds in range(60 * MOST_MINUTES, 0, -10):
        settings = needed_settings(
            replace(assignment, limits=replace(assignment.limits, run_seconds=seconds))
        )
        if settings.slowest_seconds <= settings.grading_seconds:
            return seconds
    return None
