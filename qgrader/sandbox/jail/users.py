"""A user id of its own for each job, when the grader is root."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from qgrader.errors import GraderError
from qgrader.sandbox.jail import libc

_CHOWN, _DAC_OVERRIDE, _FOWNER, _KILL, _SETGID, _SETUID, _SETPCAP = 0, 1, 3, 5, 6, 7, 8
_NEEDED = sum(1 << bit for bit in (_CHOWN, _DAC_OVERRIDE, _FOWNER, _KILL, _SETGID, _SETUID, _SETPCAP))
_NO_SETUID_FIXUP, _AMBIENT_RAISE = 1 << 2, 2
_POOL = 2000


@cache
def user_ids() -> range:
    """Ids above those that accounts and directory services use. Empty if we cannot switch to them."""
    if os.geteuid() != 0 or libc.capabilities() & _NEEDED != _NEEDED:
        return range(0)
    # A rootless container has only some ids, usually 65,536, of which the last two are nobody's.
    table = Path("/proc/self/uid_map")
    first, _, count = map(int, table.read_text().split()[-3:]) if table.exists() else (0, 0, 2**32)
    end = min(first + count - 3, 2_100_000_000)
    return range(end - _POOL, end) if count > 2 * _POOL else range(0)


@contextmanager
def reserve_user() -> Iterator[int | None]:
    """An id that no other job on this machine has. The kernel frees the name however we end."""
    ids = user_ids()
    if not ids:
        yield None
        return
    with socket.socket(socket.AF_UNIX) as claim:
        for offset in range(len(ids)):
            user = ids[(os.getpid() * 8 + offset) % len(ids)]
            try:
                claim.bind(f"\0qgrade-user-{user}")
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            else:
                yield user
                return
    raise GraderError(f"All {_POOL} user ids for jobs are in use.", "Run fewer jobs at once.")


def become(user: int | None, *, pass_private_folders: bool) -> None:
    """Give up our privileges for good, in a process that is about to run a submission."""
    kept = 0
    if user is not None:
        if pass_private_folders:  # for an interpreter under /root; safe only under Landlock
            kept = 1 << _DAC_OVERRIDE
            libc.prctl(libc.SET_SECUREBITS, _NO_SETUID_FIXUP)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
    libc.set_capabilities(kept, inheritable=kept)
    if kept:
        libc.prctl(libc.CAP_AMBIENT, _AMBIENT_RAISE, _DAC_OVERRIDE)
    libc.prctl(libc.SET_NO_NEW_PRIVS, 1)


def look_as(user: int) -> None:
    """Let this thread see into a job's /proc entries. Root in a container has no CAP_SYS_PTRACE for that."""
    with suppress(OSError):  # gVisor has neither call; a job's memory and time show all the same
        libc.call("setfsgid", user)
        libc.call("setfsuid", user)
    libc.set_capabilities(libc.capabilities())
