"""How a command ended, and whether the machine rather than the submission was to blame."""

import re
from typing import Literal, NamedTuple

from qgrader.errors import GraderError

Reason = Literal["exit", "time", "idle", "memory", "output", "disk", "processes"]
_KILL, _FILE_TOO_LARGE = 9, 25  # signals; Windows has no names for them
# One huge request is refused outright, so the watchdog never sees it.
_OUT_OF_MEMORY = r"(?m)^[\w.]*MemoryError\b|std::bad_alloc|java\.lang\.OutOfMemoryError|can't allocate memory"
# How bash, make, gcc and Python report a child's death by SIGKILL. The script may well carry on.
_KILLED = r": line \d+: +\d+ Killed |\*\*\* \[.*\] (Killed|Error 137)|Killed signal terminated|\.SIGKILL: 9>"


class Ending(NamedTuple):
    reason: Reason
    exit_code: int | None  # negative for a signal; None if a limit stopped it
    stdout: str  # without the marked lines that were read
    stderr: str

    def died_of(self, signal: int) -> bool:
        return self.exit_code in (-signal, 128 + signal)

    def says(self, *phrases: str) -> bool:
        """On either stream, since scripts join them with 2>&1."""
        return any(phrase in stream for phrase in phrases for stream in (self.stdout, self.stderr))


class Stopped(Exception):
    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending


def kernel_limit(ending: Ending) -> Reason | None:
    """The limit that the kernel enforced before the watchdog could."""
    if ending.died_of(_FILE_TOO_LARGE):
        return "disk"
    return "memory" if ending.exit_code and re.search(_OUT_OF_MEMORY, ending.stderr[-4000:]) else None


def refuse_if_killed(ending: Ending) -> None:
    """For a command to which neither we nor its own processes sent SIGKILL."""
    reported = ending.says("Killed", "137", "SIGKILL") and re.search(_KILLED, ending.stdout + ending.stderr)
    if ending.died_of(_KILL) or reported:
        raise GraderError(
            "A process of the submission was killed (SIGKILL), and not for passing one of its limits.",
            "The kernel does that when the machine runs out of memory. "
            "Free some, or lower --jobs, then run again.",
        )


def refuse_if_over_quota(ending: Ending) -> None:
    """A quota does not show in the free space, and qgrade sets none."""
    if ending.says("Disk quota exceeded"):
        raise GraderError(
            "The disk quota for the work folder is used up.",
            "Make room, or set TMPDIR to a folder on another disk, then run again.",
        )
