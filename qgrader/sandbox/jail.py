"""Puts the Linux safeguards together: a user id, Landlock and seccomp."""

import os
import resource
import socket
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import landlockpy

from qgrader.results import Isolation
from qgrader.sandbox import libc, users
from qgrader.sandbox.folders import home_folder
from qgrader.sandbox.paths import FileRules
from qgrader.sandbox.python import Python
from qgrader.sandbox.syscalls import Filter, Policy


def policies() -> list[Policy]:
    """What this machine may be able to enforce, best first."""
    try:
        abi = landlockpy.abi_version()
    except OSError:  # a container's own filter refuses the question
        abi = 0
    own_user = bool(users.user_ids())
    if abi:
        # A process can have one supervisor only, and some containers have taken that place.
        return [Policy(abi, own_user, supervised=True), Policy(abi, own_user, supervised=False)]
    return [Policy(0, own_user, supervised=False)] if own_user else []


class Cell(NamedTuple):
    """The confinement of one job."""

    user: int | None
    layers: tuple[landlockpy.Ruleset, ...]
    filter: Filter

    def enter(self, max_tasks: int, channel: socket.socket) -> None:
        """Runs between fork and exec. Sends the supervisor's descriptor through the channel."""
        if self.user is None:
            # The kernel counts all of a user's tasks, so other jobs must have room beside this one.
            max_tasks += int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2]) + 4096
        else:
            for stream in (1, 2):  # for `echo > /dev/stderr`
                os.fchown(stream, self.user, self.user)
        ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        max_tasks = max_tasks if ceiling == resource.RLIM_INFINITY else min(max_tasks, ceiling)
        resource.setrlimit(resource.RLIMIT_NPROC, (max_tasks, max_tasks))
        users.become(self.user, pass_private_folders=bool(self.layers))
        for layer in self.layers:
            layer.restrict()
        if listener := self.filter.load():
            socket.send_fds(channel, [b"\0"], [listener])


class Jail:
    """What all the jobs of one grader process share."""

    def __init__(self, policy: Policy, python: Python) -> None:
        self.isolation: Isolation = "full" if policy.landlock_abi else "reduced"
        self._filter = Filter(policy)
        self._files = FileRules(python, home_folder()) if policy.landlock_abi else None
        libc.prctl(libc.SET_CHILD_SUBREAPER, 1)  # orphans become ours, so we can wait until they are dead

    @contextmanager
    def cell(self, folder: Path, hidden: Iterable[Path]) -> Iterator[Cell]:
        with ExitStack() as stack:
            user = stack.enter_context(users.reserve_user())
            layers: tuple[landlockpy.Ruleset, ...] = ()
            if self._files:
                layers = self._files.shared_layer, stack.enter_context(self._files.job_layer(folder, hidden))
            yield Cell(user, layers, self._filter)
