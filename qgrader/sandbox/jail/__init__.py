"""Puts the Linux safeguards together: a user id, Landlock and seccomp."""

import os
import re
import resource
import socket
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import landlockpy

from qgrader.errors import GraderError
from qgrader.results import Isolation
from qgrader.sandbox.endings import Ending
from qgrader.sandbox.folders import home_folder
from qgrader.sandbox.jail import libc, users
from qgrader.sandbox.jail.paths import FileRules
from qgrader.sandbox.jail.supervisor import Supervisor
from qgrader.sandbox.jail.syscalls import Filter, Policy
from qgrader.sandbox.python import Python
from qgrader.sandbox.workspace import Workspace


def policies() -> list[Policy]:
    """What this machine may be able to enforce, best first."""
    try:
        abi = landlockpy.abi_version()
    except OSError:  # a container's own filter refuses the question
        abi = 0
    own_user = bool(users.user_ids())
    # A process can have one supervisor only. Some containers have taken that place, and gVisor has none.
    return [Policy(abi, own_user, supervised) for supervised in (True, False) if abi or own_user]


class Cell(NamedTuple):
    """The confinement of one job."""

    user: int | None
    layers: tuple[landlockpy.Ruleset, ...]
    filter: Filter
    policy: Policy

    def guard(self, workspace: Workspace) -> "Guard":
        return Guard(self, workspace)


class Jail:
    """What all the jobs of one grader process share."""

    def __init__(self, policy: Policy, python: Python) -> None:
        self.isolation: Isolation = "full" if policy.landlock_abi else "reduced"
        self._policy = policy._replace(tensorflow="tensorflow" in python.modules)
        self._filter = Filter(self._policy)
        self._files = FileRules(python, home_folder()) if policy.landlock_abi else None
        # Orphans become ours, so we can wait until they are dead. Under gVisor they die unobserved.
        with suppress(OSError):
            libc.prctl(libc.SET_CHILD_SUBREAPER, 1)

    @contextmanager
    def cell(self, folder: Path, hidden: Iterable[Path]) -> Iterator[Cell]:
        with ExitStack() as stack:
            user = stack.enter_context(users.reserve_user())
            layers: tuple[landlockpy.Ruleset, ...] = ()
            if self._files:
                layers = self._files.shared_layer, stack.enter_context(self._files.job_layer(folder, hidden))
            yield Cell(user, layers, self._filter, self._policy)


class Guard:
    """Takes one command into a cell, and answers for it afterwards."""

    def __init__(self, cell: Cell, workspace: Workspace) -> None:
        self._cell, self._workspace = cell, workspace
        self._ours, self._theirs = socket.socketpair()  # for the supervisor's descriptor
        self._supervisor: Supervisor | None = None
        self._attending = False

    def enter(self, max_tasks: int) -> None:
        """Runs in the child, between fork and exec."""
        cell = self._cell
        if cell.user is None:
            # The kernel counts all of a user's tasks, so other jobs must have room beside this one.
            max_tasks += int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2]) + 4096
        else:
            for stream in (0, 1, 2):  # for those who open /dev/stdin or /dev/stderr; gVisor may refuse
                with suppress(OSError):
                    if stat.S_ISFIFO(os.fstat(stream).st_mode):
                        os.fchmod(stream, 0o666)
        ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        max_tasks = max_tasks if ceiling == resource.RLIM_INFINITY else min(max_tasks, ceiling)
        resource.setrlimit(resource.RLIMIT_NPROC, (max_tasks, max_tasks))
        users.become(cell.user, pass_private_folders=bool(cell.layers))
        for layer in cell.layers:
            layer.restrict()
        if listener := cell.filter.load():
            socket.send_fds(self._theirs, [b"\0"], [listener])

    def supervise(self, group: int) -> int | None:
        """After exec: the descriptor that is ready when a call waits for `answer`, if calls can."""
        self._ours.setblocking(False)
        with suppress(BlockingIOError):
            for listener in socket.recv_fds(self._ours, 1, 1)[1]:
                os.set_inheritable(listener, False)
                self._supervisor = Supervisor(
                    listener, group, self._workspace.folder, self._workspace.max_bytes
                )
        return self._supervisor.listener if self._supervisor else None

    def attend(self) -> None:
        """In the thread that will watch and answer."""
        if self._cell.user is not None and not self._attending:
            self._attending = True
            users.look_as(self._cell.user)

    def answer(self) -> None:
        assert self._supervisor
        self._supervisor.answer()

    @property
    def saw_sigkill(self) -> bool:
        return bool(self._supervisor and self._supervisor.saw_sigkill)

    def require_features(self, ending: Ending) -> None:
        """Without a supervisor, some honest calls are refused. That is the machine's failure."""
        policy = self._cell.policy
        if policy.supervised:
            return
        abi, refused = policy.landlock_abi, ending.says("Operation not permitted")
        streams = "in|out|err" if ending.exit_code else "in|out"  # a lost warning harms nobody
        closed = rf"/dev/std({streams})\W+Permission denied|denied: '/dev/std({streams})"
        needs = {
            "move a file to another folder": abi == 1 and ending.says("cross-device link"),
            "shorten a file by its name": abi in (1, 2) and refused and ending.says("truncate"),
            "send a signal": abi < 6 and not policy.own_user and refused and ending.says("kill"),
            "load TensorFlow": abi and policy.tensorflow and ending.says("Check failed: -1 != fd"),
            "open a standard stream by its name": re.search(closed, ending.stdout + ending.stderr),
            "start SDL's joysticks": ending.exit_code and ending.says("Could not initialize UDEV"),
        }
        for need in filter(needs.get, needs):
            raise GraderError(
                f"The submission needs to {need}. The sandbox cannot allow that here, "
                "because this machine or container lacks some system calls.",
                "Grade it outside this container. For code that you wrote yourself, use --no-sandbox.",
            )

    def close(self) -> None:
        self._ours.close()
        self._theirs.close()
        if self._supervisor:
            os.close(self._supervisor.listener)
