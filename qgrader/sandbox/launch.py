"""Starts one command as a process group, confined and limited, and ends that group."""

import os
import resource
import signal
import socket
import subprocess
from contextlib import suppress
from typing import TYPE_CHECKING

from qgrader.assignment import Limits
from qgrader.errors import GraderError
from qgrader.sandbox.folders import group_register
from qgrader.sandbox.tools import locate_tool
from qgrader.sandbox.usage import session_members
from qgrader.sandbox.workspace import Workspace

if TYPE_CHECKING:
    from qgrader.sandbox.jail import Cell

_STACK_MEGABYTES = 8


class Group:
    """A command and all that it starts. Its number is the command's process id."""

    def __init__(
        self, command: str, folder: str, stdin: bool, variables: dict[str, str],
        workspace: Workspace, limits: Limits, cell: "Cell | None",
    ) -> None:  # fmt: skip
        self.workspace, self.limits, self._cell = workspace, limits, cell
        self._register = group_register()
        ours, theirs = socket.socketpair()
        with ours, theirs:
            try:
                self.leader = subprocess.Popen(
                    ["bash", "-c", command.replace("\0", "")],
                    executable=locate_tool("bash"),
                    bufsize=0,
                    stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env=variables,
                    umask=0o077,
                    start_new_session=True,
                    preexec_fn=lambda: self._prepare_child(folder, theirs),
                )
            except (OSError, subprocess.SubprocessError) as error:
                raise GraderError(
                    f"This machine could not start bash in the sandbox: {error}",
                    "Check that bash is installed and that memory and processes have not run out.",
                ) from error
            theirs.close()
            ours.setblocking(False)
            self.listener: int | None = None
            with suppress(BlockingIOError):
                for self.listener in socket.recv_fds(ours, 1, 1)[1]:
                    os.set_inheritable(self.listener, False)

    def _prepare_child(self, folder: str, channel: socket.socket) -> None:
        """Runs between fork and exec, so it imports nothing and takes no lock."""
        os.close(os.open(f"{self._register}/{os.getpid()}", os.O_CREAT | os.O_WRONLY))
        with suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as file:
            file.write(b"1000")  # if memory runs out, the submission goes before the grader
        # The watchdog enforces the limits and names them. These only cap what can happen between two looks.
        limits = self.limits
        if self._cell:
            self._cell.enter(4 * limits.processes + 64, channel)
        megabytes = 2 * limits.memory_megabytes + _STACK_MEGABYTES * limits.processes + 1024
        _lower(resource.RLIMIT_DATA, megabytes << 20)
        _lower(resource.RLIMIT_FSIZE, self.workspace.max_bytes + 1)
        _lower(resource.RLIMIT_NOFILE, 1024)
        _lower(resource.RLIMIT_CORE, 0)
        try:
            os.chdir(f"{self.workspace.root}/{folder}")
        except OSError as error:  # the build removed its own folder
            os.write(2, os.fsencode(f"bash: cd: {folder or '.'}: {error.strerror}\n"))
            os._exit(1)

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(self.leader.pid, signal.SIGKILL)
        if not self._cell:  # nothing has kept them in the group
            for pid in session_members(self.leader.pid):
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)

    def reap(self) -> int:
        """Wait until all are dead, and say how many there were."""
        self.leader.wait()
        count = 1
        with suppress(ChildProcessError):
            while os.waitpid(-self.leader.pid, 0):
                count += 1
        (self._register / str(self.leader.pid)).unlink(missing_ok=True)
        if self.listener is not None:
            os.close(self.listener)
        return count


def _lower(kind: int, value: int) -> None:
    with suppress(ValueError, OSError):  # it is lower already, or this system has no such limit
        resource.setrlimit(kind, (value, value))
