"""Talking to one running command, without ever blocking on it."""

import threading
from time import monotonic
from typing import Self

from qgrader.sandbox.endings import (
    Ending,
    Reason,
    Stopped,
    kernel_limit,
    refuse_if_killed,
    refuse_if_over_quota,
)
from qgrader.sandbox.group import STDOUT, Group
from qgrader.sandbox.output import Excerpt, Replies
from qgrader.sandbox.watchdog import Watchdog

MAX_OUTPUT_BYTES = 100_000_000


class Process:
    """One thread at a time talks to it. Any thread may close it."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._stdout, self._stderr = Replies(), Excerpt()
        self._output_bytes = 0
        self._lock = threading.Lock()
        self._over = self._dismissed = False
        self._reason: Reason | None = None
        self._ending: Ending | None = None
        self._watchdog = Watchdog(group)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def allow(self, seconds: float, idle_seconds: float | None = None) -> None:
        """Give a fresh time budget. It runs only while the grader waits in `read_line` or `wait`."""
        self._watchdog.allow(seconds, idle_seconds)

    def send(self, data: bytes) -> None:
        """Write what the pipe takes now, and the rest while waiting."""
        with self._lock:
            self._group.send(data)

    def read_line(self, marker: bytes) -> bytes:
        """The rest of the next line of stdout that holds the marker."""
        with self._lock:
            while (line := self._stdout.take(marker, ended=self._over)) is None:
                if self._over:
                    raise Stopped(self._explain(failed=True))
                self._exchange()
        self._watchdog.replies += 1
        return line

    def wait(self) -> Ending:
        """Close its stdin, and wait until the command exits or a limit stops it."""
        with self._lock:
            while not self._over:
                self._group.close_stdin()
                self._stdout.skip_all()
                self._exchange()
            return self._explain(failed=self._group.leader.returncode != 0)

    def close(self) -> None:
        """End all that the command started."""
        if not self._over:
            self._dismissed = True
            self._group.kill()  # which also wakes a thread that is waiting for it
        with self._lock:
            self._finish()

    def _exchange(self) -> None:
        """Wait for the next thing to happen, and deal with it."""
        watchdog = self._watchdog
        waited, began = watchdog.clock[0], monotonic()
        watchdog.clock = waited, began
        self._keep(self._group.receive())
        watchdog.clock = waited + monotonic() - began, None
        if self._output_bytes > MAX_OUTPUT_BYTES:
            self._reason = "output"
        if self._reason or self._group.exited:
            self._finish()

    def _keep(self, output: list[tuple[int, bytes]]) -> None:
        for stream, data in output:
            self._output_bytes += len(data)
            (self._stdout if stream == STDOUT else self._stderr).add(data)

    def _finish(self) -> None:
        if self._over:
            return
        self._over = True
        group = self._group
        group.kill()
        self._watchdog.stop()
        crowded = group.reap() > group.command.limits.processes
        self._reason = self._reason or self._watchdog.reason or ("processes" if crowded else None)
        self._keep(group.drain())

    def _explain(self, *, failed: bool) -> Ending:
        if self._watchdog.failure:
            raise self._watchdog.failure
        if self._ending:
            return self._ending
        group, workspace = self._group, self._group.command.workspace
        ending = Ending("exit", group.leader.returncode, self._stdout.text(), self._stderr.text())
        if reason := self._reason or ("disk" if workspace.over_limit() else kernel_limit(ending)):
            ending = ending._replace(reason=reason, exit_code=None)
        if reason != "disk":
            workspace.require_room(complained=ending.says("No space left on device"))
        refuse_if_over_quota(ending)
        if not (reason or self._dismissed or group.sent_sigkill):
            refuse_if_killed(ending)
        if not self._dismissed:
            group.command.python.require_packages(group.command.notes, ending, failed=failed)
            group.require_features(ending)
        self._ending = ending
        return ending
