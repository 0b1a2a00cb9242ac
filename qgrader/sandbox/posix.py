"""On Linux and macOS, a command is a process group, whose number is the command's process id."""

import os
import resource
import select
import signal
import subprocess
import sys
from contextlib import suppress
from math import ceil
from time import monotonic
from typing import TYPE_CHECKING

from qgrader.sandbox import usage
from qgrader.sandbox.endings import Ending
from qgrader.sandbox.folders import group_register
from qgrader.sandbox.group import CHUNK, STDERR, STDOUT, CannotStart, Command, Group
from qgrader.sandbox.tools import locate_tool

if TYPE_CHECKING:
    from qgrader.sandbox.jail import Guard

assert sys.platform != "win32"

_STACK_MEGABYTES = 8


class PosixGroup(Group):
    def __init__(self, command: Command, guard: "Guard | None") -> None:
        super().__init__(command)
        self._guard = guard
        self._register = group_register()
        self.sees_load = sys.platform == "linux"
        self._wake_reader, self._wake_writer = os.pipe()
        try:
            self.leader = self._spawn()
        except BaseException:
            self._close_descriptors()
            raise
        self._resting = select.poll()
        self._resting.register(self._wake_reader, select.POLLIN)
        if guard and (listener := guard.supervise(self.leader.pid)) is not None:
            self._resting.register(listener, select.POLLIN)

        assert self.leader.stdout and self.leader.stderr
        self._streams = {self.leader.stdout.fileno(): STDOUT, self.leader.stderr.fileno(): STDERR}
        self._stdin, self._unsent = self.leader.stdin, bytearray()
        self._pipe_was_full = False
        self._events = select.poll()
        for descriptor in self._streams:
            os.set_blocking(descriptor, False)
            self._events.register(descriptor, select.POLLIN)
        if self._stdin:
            os.set_blocking(self._stdin.fileno(), False)
        self._exit_signal: int | None = None  # without one, as on macOS, we look every few milliseconds
        with suppress(AttributeError, OSError):
            self._exit_signal = os.pidfd_open(self.leader.pid)
            self._events.register(self._exit_signal, select.POLLIN)

    def _spawn(self) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                ["bash", "-c", self.command.line],
                executable=locate_tool("bash"),
                bufsize=0,
                stdin=subprocess.PIPE if self.command.stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self.command.variables,
                umask=0o077,
                start_new_session=True,
                preexec_fn=self._prepare_child,
            )
        except OSError as error:
            raise CannotStart(error.strerror) from error
        except subprocess.SubprocessError as error:  # which says nothing of its cause
            os.write(self._wake_writer, b" ")
            raise CannotStart(os.read(self._wake_reader, 1000).decode().strip() or error) from error

    def _prepare_child(self) -> None:
        """Runs between fork and exec, so it imports nothing and takes no lock."""
        command, limits = self.command, self.command.limits
        with suppress(OSError):  # if memory runs out, the submission goes before the grader
            os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
        # The watchdog enforces the limits and names them. These only cap what can happen between two looks.
        try:
            os.open(f"{self._register}/{os.getpid()}", os.O_CREAT | os.O_WRONLY)
            if self._guard:
                self._guard.enter(4 * limits.processes + 64)
        except OSError as error:
            os.write(self._wake_writer, (error.strerror or "").encode())
            raise
        megabytes = 2 * limits.memory_megabytes + _STACK_MEGABYTES * limits.processes + 1024
        _lower(resource.RLIMIT_DATA, megabytes << 20)
        _lower(resource.RLIMIT_FSIZE, command.workspace.max_bytes + 1)
        _lower(resource.RLIMIT_NOFILE, 1024)
        _lower(resource.RLIMIT_CORE, 0)
        try:
            os.chdir(f"{command.workspace.root}/{command.folder}")
        except OSError as error:  # the build removed its own folder
            os.write(2, os.fsencode(f"bash: cd: {command.folder or '.'}: {error.strerror}\n"))
            os._exit(1)

    def send(self, data: bytes) -> None:
        if self._stdin and not self._stdin.closed:
            self._unsent += data
            self._write()

    def close_stdin(self) -> None:
        if self._stdin and not self._unsent:
            self._stdin.close()

    def receive(self) -> list[tuple[int, bytes]]:
        output = []
        for descriptor, _ in self._events.poll(5 if self._exit_signal is None else None):
            if descriptor in self._streams:
                output += self._read(descriptor)
            elif descriptor == self._exit_signal:
                self.exited = True
            else:
                self._write()
        if self._exit_signal is None:
            self.exited = self.leader.poll() is not None
        return output

    def _read(self, descriptor: int) -> list[tuple[int, bytes]]:
        try:
            if data := os.read(descriptor, CHUNK):
                return [(self._streams[descriptor], data)]
        except BlockingIOError:
            return []
        self._events.unregister(descriptor)
        del self._streams[descriptor]
        return []

    def _write(self) -> None:
        assert self._stdin
        descriptor = self._stdin.fileno()
        try:
            del self._unsent[: os.write(descriptor, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # how the program ended tells more than this does
            self._unsent.clear()
        if self._unsent:
            self._events.register(descriptor, select.POLLOUT)
        elif self._pipe_was_full:
            self._events.unregister(descriptor)
        self._pipe_was_full = bool(self._unsent)

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(self.leader.pid, signal.SIGKILL)
        if not self._guard:  # nothing has kept them in the group
            for pid in usage.session_members(self.leader.pid):
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)

    def _reap(self) -> int:
        self.leader.wait()
        count = 1
        with suppress(ChildProcessError):
            while os.waitpid(-self.leader.pid, 0):
                count += 1
        (self._register / str(self.leader.pid)).unlink(missing_ok=True)
        return count

    def drain(self) -> list[tuple[int, bytes]]:
        output = []
        for descriptor in list(self._streams):
            for _ in range(16):  # as much as a pipe can hold; unconfined, a writer may have got away
                if not (more := self._read(descriptor)):
                    break
                output += more
        for stream in filter(None, (self._stdin, self.leader.stdout, self.leader.stderr)):
            stream.close()
        if self._exit_signal is not None:
            os.close(self._exit_signal)
        self._close_descriptors()
        return output

    def _close_descriptors(self) -> None:
        os.close(self._wake_reader)
        os.close(self._wake_writer)
        if self._guard:
            self._guard.close()

    def rest(self, seconds: float) -> bool:
        if self._guard:
            self._guard.attend()
        until = monotonic() + seconds
        while (left := until - monotonic()) > 0:
            for descriptor, event in self._resting.poll(ceil(1000 * left)):
                if descriptor == self._wake_reader:
                    return False
                if self._guard and event & select.POLLIN:
                    self._guard.answer()
                else:
                    self._resting.unregister(descriptor)
        return True

    def end_rest(self) -> None:
        os.write(self._wake_writer, b"\0")

    def measure(self) -> usage.Usage:
        return usage.measure(self.leader.pid, self.command.limits.processes)

    def own_bytes(self, now: usage.Usage) -> int:
        return usage.own_bytes(now.pids)

    def deleted_files(self, now: usage.Usage) -> list[os.stat_result]:
        return usage.deleted_files(now.pids)

    @property
    def sent_sigkill(self) -> bool:
        return bool(self._guard and self._guard.saw_sigkill)

    def require_features(self, ending: Ending) -> None:
        if self._guard:
            self._guard.require_features(ending)


def _lower(kind: int, value: int) -> None:
    with suppress(ValueError, OSError):  # it is lower already, or this system has no such limit
        resource.setrlimit(kind, (value, value))
