"""The platform settings that an assignment's limits need."""

import math

import msgspec

from qgrader.assignment import Assignment

DEFAULT_MEGABYTES = 768
DEFAULT_MINUTES = 10
MOST_MINUTES = 40
_GRADER_MEGABYTES = 256
_SPARE_SECONDS = 30
# The first build, and the model check's two trials: one as it is, one scrambled.
_BUILDS = 3


class Settings(msgspec.Struct, frozen=True):
    memory_megabytes: int
    timeout_minutes: int
    # How long grading takes if a submission uses up every time limit.
    slowest_seconds: int

    @property
    def grading_seconds(self) -> int:
        """When grading is stopped, a little ahead of the platform's timeout."""
        return 60 * self.timeout_minutes - _SPARE_SECONDS


def needed_settings(assignment: Assignment) -> Settings:
    limits = assignment.limits
    play = limits.start_seconds + limits.run_seconds
    # The published chain, the hidden ones and the control.
    chains = assignment.chain.hidden + 2 if assignment.points.chain else 0
    slowest = math.ceil(_BUILDS * (limits.build_seconds + play) + chains * play)
    minutes = 10 * math.ceil((slowest + 2 * _SPARE_SECONDS) / 600)
    memory = max(limits.memory_megabytes + _GRADER_MEGABYTES, DEFAULT_MEGABYTES)
    return Settings(memory, min(minutes, MOST_MINUTES), slowest)
