"""Talking to one running command, without ever blocking on it."""

import os
import re
import select
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple, Self

from qgrader.errors import GraderError
from qgrader.sandbox.output import Excerpt, Replies
from qgrader.sandbox.watchdog import Reason, Watchdog

if TYPE_CHECKING:
    from qgrader.sandbox.launch import Group

MAX_OUTPUT_BYTES = 100_000_000
_CHUNK = 65536
# One huge request is refused outright, so the watchdog never sees it.
_OUT_OF_MEMORY = r"(?m)^[\w.]*MemoryError\b|std::bad_alloc|java\.lang\.OutOfMemoryError|can't allocate memory"


class Ending(NamedTuple):
    reason: Reason
    exit_code: int | None  # negative for a signal; None if a limit stopped it
    stdout: str  # without the marked lines that were read
    stderr: str


class Stopped(Exception):
    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending


class Process:
    def __init__(self, group: "Group") -> None:
        self._group = group
        leader = group.leader
        assert leader.stdout and leader.stderr
        self._stdout, self._stderr = Replies(), Excerpt()
        self._readers: dict[int, Callable[[bytes], None]] = {
            leader.stdout.fileno(): self._stdout.add,
            leader.stderr.fileno(): self._stderr.add,
        }
        self._stdin = leader.stdin
        self._unsent = bytearray()
        self._output_bytes = 0
        self._closed = False
        self._reason: Reason | None = None
        self._ending: Ending | None = None
        self._events = select.poll()
        for descriptor in self._readers:
            os.set_blocking(descriptor, False)
            self._events.register(descriptor, select.POLLIN)
        if self._stdin:
            os.set_blocking(self._stdin.fileno(), False)
        self._exit_signal: int | None = None  # without one, as on macOS, we look every few milliseconds
        with suppress(AttributeError, OSError):
            self._exit_signal = os.pidfd_open(leader.pid)
            self._events.register(self._exit_signal, select.POLLIN)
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
        if self._stdin and not self._stdin.closed:
            self._unsent += data
            self._write()

    def read_line(self, marker: bytes) -> bytes:
        """The rest of the next line of stdout that holds the marker."""
        while (line := self._stdout.take(marker, ended=self._closed)) is None:
            if self._closed:
                raise Stopped(self.wait())
            self._exchange()
        self._watchdog.replies += 1
        return line

    def wait(self) -> Ending:
        """Close its stdin, and wait until the command exits or a limit stops it."""
        while not self._closed:
            if self._stdin and not self._unsent:
                self._stdin.close()
            self._stdout.skip_all()
            self._exchange()
        self._ending = self._ending or self._explain()
        return self._ending

    def close(self) -> None:
        """End all that the command started."""
        if self._closed:
            return
        self._closed = True
        group = self._group
        group.kill()
        self._watchdog.stop()
        crowded = group.reap() > group.limits.processes
        self._reason = self._reason or self._watchdog.reason or ("processes" if crowded else None)
        for descriptor in list(self._readers):
            for _ in range(16):  # as much as a pipe can hold; unconfined, a writer may have got away
                if not self._read(descriptor):
                    break
        for stream in filter(None, (self._stdin, group.leader.stdout, group.leader.stderr)):
            stream.close()
        if self._exit_signal is not None:
            os.close(self._exit_signal)

    def _exchange(self) -> None:
        """Wait for the next thing to happen, and deal with it."""
        watchdog = self._watchdog
        waited, began = watchdog.clock[0], monotonic()
        watchdog.clock = waited, began
        exited = False
        for descriptor, _ in self._events.poll(5 if self._exit_signal is None else None):
            if descriptor in self._readers:
                self._read(descriptor)
            elif descriptor == self._exit_signal:
                exited = True
            else:
                self._write()
        watchdog.clock = waited + monotonic() - began, None
        if self._output_bytes > MAX_OUTPUT_BYTES:
            self._reason = "output"
        if self._reason or exited or (self._exit_signal is None and self._group.leader.poll() is not None):
            self.close()

    def _read(self, descriptor: int) -> bool:
        try:
            data = os.read(descriptor, _CHUNK)
        except BlockingIOError:
            return False
        if data:
            self._output_bytes += len(data)
            self._readers[descriptor](data)
        else:
            self._events.unregister(descriptor)
            del self._readers[descriptor]
        return bool(data)

    def _write(self) -> None:
        assert self._stdin
        descriptor = self._stdin.fileno()
        try:
            del self._unsent[: os.write(descriptor, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # how the program ended tells more than this does
            self._unsent.clear()
        self._events.register(descriptor, select.POLLOUT)
        if not self._unsent:
            self._events.unregister(descriptor)

    def _explain(self) -> Ending:
        if self._watchdog.failure:
            raise self._watchdog.failure
        workspace, code = self._group.workspace, self._group.leader.returncode
        stdout, stderr = self._stdout.text(), self._stderr.text()
        reason = self._reason or "exit"
        if reason == "exit" and (code in (-signal.SIGXFSZ, 128 + signal.SIGXFSZ) or workspace.over_limit()):
            reason = "disk"
        elif reason == "exit" and code and re.search(_OUT_OF_MEMORY, stderr[-4000:]):
            reason = "memory"
        if reason != "disk":
            # A compiler that ran out of room deletes its files, so by now there may be some again.
            complained = "No space left on device" in stderr
            if shutil.disk_usage(workspace.folder).free < (workspace.max_bytes if complained else _CHUNK):
                raise GraderError(
                    "The disk that holds the work folder is full.",
                    "Make room, or set TMPDIR to a folder on a larger disk, then run again.",
                )
        return Ending(reason, code if reason == "exit" else None, stdout, stderr)
