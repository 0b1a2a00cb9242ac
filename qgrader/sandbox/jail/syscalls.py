"""The system calls that a submission may not make, as a seccomp filter compiled by libseccomp."""

import ctypes
import errno
import os
import signal
import struct
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from qgrader.sandbox.folders import home_folder
from qgrader.sandbox.jail import libc

# Actions, from linux/seccomp.h. An error number of 0 skips the call and reports success.
_ALLOW, _SUPERVISE, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_PRETEND = _ERRNO
_SET_MODE_FILTER, _NEW_LISTENER = 1, 1 << 3
_NOT_EQUAL, _EQUAL, _MASKED_EQUAL = 1, 4, 7
_NETLINK = 16

CHMOD_CALLS = {"chmod": 1, "fchmod": 1, "fchmodat": 2}  # and which argument is the mode
# With which argument is the signal.
SIGNAL_CALLS = {"kill": 1, "tkill": 1, "tgkill": 2, "rt_sigqueueinfo": 1, "rt_tgsigqueueinfo": 2}
MOVE_CALLS = ("rename", "renameat", "renameat2", "link", "linkat")
_REFUSED = {
    errno.EACCES: "connect bind",
    errno.EPERM: "ptrace process_vm_readv process_vm_writev kcmp migrate_pages move_pages unshare setns "
    "keyctl add_key request_key bpf perf_event_open userfaultfd syslog name_to_handle_at open_by_handle_at",
    # Things that outlive a process, or hold memory that no process is charged for, or watch other folders.
    errno.ENOSYS: "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open "
    "mq_unlink memfd_create inotify_init inotify_init1 fanotify_init",
    errno.EOPNOTSUPP: "fallocate setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr "
    "getxattr lgetxattr listxattr llistxattr",
    # Staying in one process group lets one signal end them all. Honest scripts call these, so they succeed.
    0: "setsid setpgid chown lchown fchown fchownat utime utimes futimesat setpriority ioprio_set "
    "sched_setaffinity sched_setscheduler sched_setparam sched_setattr",
}
# From 424 on, calls have one number on all processors. They include io_uring, clone3, openat2 and new
# forms of chmod, and more will come, so only close_range, faccessat2 and epoll_pwait2 exist here.
_NEWER_CALLS = sorted(set(range(424, 512)) - {436, 439, 441})
_NAMESPACE_FLAGS = (0x20000, *(1 << bit for bit in range(25, 31)))
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY = 8, 15, 1024, 1026
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_FILE_AND_SOCKET_IOCTLS = (0x6600, 0x5800, 0x9400, 0xF500, 0x8900)

Condition = tuple[int, int, int, int]  # libseccomp's scmp_arg_cmp
Rule = tuple[int, str | int, tuple[Condition, ...]]


class Policy(NamedTuple):
    landlock_abi: int  # 0 without Landlock
    own_user: bool
    supervised: bool  # the grader can be asked about single calls
    tensorflow: bool = False  # is promised, and must read its own command line in /proc


def _has(argument: int, value: int, mask: int = 0xFFFFFFFF) -> Condition:
    return argument, _MASKED_EQUAL, mask, value


def _rules(policy: Policy) -> Iterator[Rule]:
    refuse = _ERRNO | errno.EPERM
    yield from ((_ERRNO | code, name, ()) for code, names in _REFUSED.items() for name in names.split())
    yield from ((_ERRNO | errno.ENOSYS, number, ()) for number in _NEWER_CALLS)
    yield from ((refuse, "clone", (_has(0, flag, flag),)) for flag in _NAMESPACE_FLAGS)
    yield from (
        (refuse, "fcntl", (_has(1, command),))
        for command in (_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY)
    )
    yield from ((refuse, "ioctl", (_has(1, request),)) for request in (_TIOCSTI, _TIOCLINUX))
    yield from (
        (_ERRNO | errno.ENOTTY, "ioctl", (_has(1, kind, 0xFF00),)) for kind in _FILE_AND_SOCKET_IOCTLS
    )
    yield _ERRNO | errno.EACCES, "socket", ((0, _NOT_EQUAL, _NETLINK, 0),) if policy.supervised else ()
    if policy.supervised:
        yield _SUPERVISE, "socket", ((0, _EQUAL, _NETLINK, 0),)
    # Only a pair of Unix streams: a datagram socket can send to any address.
    yield refuse, "socketpair", ((0, _NOT_EQUAL, 1, 0),)
    yield from ((refuse, "socketpair", (_has(1, bit, bit),)) for bit in (2, 4, 8))
    yield refuse, "prlimit64", ((0, _NOT_EQUAL, 0, 0),)
    yield _PRETEND, "prctl", (_has(0, libc.SET_DUMPABLE),)  # it would hide a process's open files from us
    yield from _gaps_in_landlock(policy)


def _gaps_in_landlock(policy: Policy) -> Iterator[Rule]:
    refuse = _ERRNO | errno.EPERM
    if policy.landlock_abi:
        yield _SUPERVISE if policy.supervised else _PRETEND, "utimensat", ()
    if policy.supervised and policy.landlock_abi and policy.tensorflow:
        # A filter cannot see the path. Python, gcc and the loader pass other flags, so few calls come.
        yield _SUPERVISE, "openat", (_has(2, os.O_RDONLY),)
    if policy.supervised and policy.landlock_abi == 1:  # it lets no file change folders
        yield from ((_SUPERVISE, name, ()) for name in MOVE_CALLS)
    if 0 < policy.landlock_abi < 3:
        yield _SUPERVISE if policy.supervised else refuse, "truncate", ()
        for name, flags in (("open", 1), ("openat", 2)):  # O_TRUNC empties even a file opened for reading
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                yield refuse, name, (_has(flags, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE),)
    if not policy.own_user:
        for name, mode in CHMOD_CALLS.items():
            # With a umask of 077, mode 700 is all that a linker or `chmod +x` asks for.
            yield (
                (_SUPERVISE, name, ())
                if policy.supervised
                else (_PRETEND, name, ((mode, _NOT_EQUAL, 0o700, 0),))
            )
    if not policy.own_user and policy.landlock_abi < 6:
        yield from ((_SUPERVISE if policy.supervised else refuse, name, ()) for name in SIGNAL_CALLS)
    else:
        # `timeout` signals what it takes for its own group, which here is the whole build.
        yield _PRETEND, "kill", (_has(0, 0),)
        if policy.supervised:  # to tell its own SIGKILL from the machine's
            for name, which in SIGNAL_CALLS.items():
                yield _SUPERVISE, name, ((0, _NOT_EQUAL, 0, 0), _has(which, signal.SIGKILL))


@cache
def _libseccomp() -> ctypes.CDLL:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    return library


@cache
def number_of(name: str) -> int:
    """Negative for a call that this processor does not have."""
    number: int = _libseccomp().seccomp_syscall_resolve_name(name.encode())
    return number


class Filter:
    def __init__(self, policy: Policy) -> None:
        self._code = ctypes.create_string_buffer(code := _compile(policy))
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self._flags = _NEW_LISTENER if policy.supervised else 0
        self._seccomp = number_of("seccomp")

    def load(self) -> int:
        """Bind this process and all that it starts. Returns the supervisor's descriptor, if there is one."""
        return libc.call("syscall", self._seccomp, _SET_MODE_FILTER, self._flags, self._program)


def _compile(policy: Policy) -> bytes:
    library = _libseccomp()
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))
    try:
        for action, call, conditions in _rules(policy):
            number = call if isinstance(call, int) else number_of(call)
            packed = b"".join(struct.pack("IiQQ", *condition) for condition in conditions)
            _check(library.seccomp_rule_add_array(context, action, number, len(conditions), packed))
        with tempfile.TemporaryFile(dir=home_folder()) as file:
            _check(library.seccomp_export_bpf(context, file.fileno()))
            file.seek(0)
            return file.read()
    finally:
        library.seccomp_release(context)


def _check(result: int) -> None:
    if result < 0:
        raise OSError(-result, f"libseccomp: {os.strerror(-result)}")
