"""A command and all that it starts. posix.py and windows.py do this each in their system's way."""

import os
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple

from qgrader.assignment import Limits
from qgrader.errors import GraderError
from qgrader.sandbox.endings import Ending
from qgrader.sandbox.python import Python
from qgrader.sandbox.usage import Usage
from qgrader.sandbox.workspace import Workspace

STDOUT, STDERR = 1, 2
CHUNK = 65536
Shell = Literal["bash", "cmd"]


class Command(NamedTuple):
    line: str
    shell: Shell
    folder: str  # under the workspace's root
    stdin: bool
    variables: dict[str, str]
    notes: str  # how the paths begin at which its Python tells us what it is doing
    workspace: Workspace
    limits: Limits
    python: Python


class Group(ABC):
    leader: "subprocess.Popen[bytes]"
    exited = False  # the leader, as seen by `receive`
    sees_load = True  # whether `measure` can tell a busy program from an idle one

    def __init__(self, command: Command) -> None:
        self.command = command
        self._reaping = threading.Lock()
        self._reaped = False

    @abstractmethod
    def send(self, data: bytes) -> None: ...

    @abstractmethod
    def close_stdin(self) -> None:
        """Takes effect only once all has been sent, so ask again after each `receive`."""

    @abstractmethod
    def receive(self) -> list[tuple[int, bytes]]:
        """Wait for something to happen. Returns what came meanwhile on STDOUT and STDERR."""

    def kill(self) -> None:
        with self._reaping:
            if not self._reaped:  # its number may be another's by now
                self._kill()

    def reap(self) -> int:
        """After `kill`: wait until all are dead, and say how many there were."""
        with self._reaping:
            self._reaped = True
        return self._reap()

    @abstractmethod
    def drain(self) -> list[tuple[int, bytes]]:
        """After `reap`: the last of the output. Closes the pipes."""

    @abstractmethod
    def _kill(self) -> None: ...

    @abstractmethod
    def _reap(self) -> int: ...

    # For the watchdog's thread.

    @abstractmethod
    def rest(self, seconds: float) -> bool:
        """Pass the time until the next look. False once `end_rest` has been called."""

    @abstractmethod
    def end_rest(self) -> None: ...

    @abstractmethod
    def measure(self) -> Usage: ...

    def own_bytes(self, now: Usage) -> int:
        """Memory with shared pages counted once. It may be slow to find."""
        return now.resident_bytes

    def deleted_files(self, now: Usage) -> Iterable[os.stat_result]:
        return ()

    # What only a jail knows.

    @property
    def sent_sigkill(self) -> bool:
        """Whether one of its processes is known to have killed itself or another."""
        return False

    def require_features(self, ending: Ending) -> None:  # noqa: B027
        """Raise GraderError if it met something that this machine's sandbox cannot offer."""


class CannotStart(GraderError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"This machine could not start a command in the sandbox: {cause}.",
            "Check that bash is installed, and that memory, processes and disk have not run out.",
        )
        self.cause = str(cause)
