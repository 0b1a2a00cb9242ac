"""Answers the calls that honest work needs but that neither Landlock nor seccomp can confine.

We make such a call ourselves, through a descriptor that was checked, so that a submission gains nothing
by swapping a path meanwhile. A call that is let through still has to pass Landlock.
"""

import ctypes
import errno
import fcntl
import os
import select
import signal
import struct
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from qgrader.sandbox.jail import libc
from qgrader.sandbox.jail.syscalls import CHMOD_CALLS, MOVE_CALLS, SIGNAL_CALLS, number_of

# From linux/seccomp.h, linux/fcntl.h, linux/fs.h and linux/netlink.h.
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_REQUEST, _RESPONSE, _DESCRIPTOR = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI"), struct.Struct("QIIII")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _AT_SYMLINK_FOLLOW = -100, 0x100, 0x400
_NO_REPLACE_OR_EXCHANGE = 3
_NETLINK_UEVENT = 15
_CALLS = (*CHMOD_CALLS, *MOVE_CALLS, *SIGNAL_CALLS, "openat", "socket", "truncate", "utimensat")


class _Answer(NamedTuple):
    value: int = 0
    error: int = 0
    let_through: bool = False


class Supervisor:
    def __init__(self, listener: int, group: int, folder: Path, max_bytes: int) -> None:
        self.listener = listener
        self.saw_sigkill = False
        self._group, self._folder, self._max_bytes = group, folder, max_bytes

    def answer(self) -> None:
        """Deal with one waiting call."""
        with suppress(FileNotFoundError):  # the caller was killed or interrupted meanwhile
            request = bytearray(_REQUEST.size)
            fcntl.ioctl(self.listener, _RECEIVE, request)
            call_id, thread, _, number, _, _, *arguments = _REQUEST.unpack(request)
            name = next(name for name in _CALLS if number_of(name) == number)
            try:
                with _Caller(thread, self._folder) as caller:
                    answer = self._carry_out(call_id, caller, name, arguments)
            except OSError as refusal:
                answer = _Answer(error=-(refusal.errno or errno.EPERM))
            except (OverflowError, ValueError):
                answer = _Answer(error=-errno.EFAULT)
            fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(call_id, *answer))

    def _carry_out(self, call_id: int, caller: "_Caller", name: str, arguments: list[int]) -> _Answer:
        first, second, third, fourth = arguments[:4]
        if name in SIGNAL_CALLS:
            return self._judge_signal(_signed(first), _signed(arguments[SIGNAL_CALLS[name]]))
        if name == "openat":
            return self._open_command_line(call_id, caller, second)
        if name == "socket":
            return self._offer_no_devices(call_id, third)
        if name in MOVE_CALLS:
            _move(caller, name, arguments)
        elif name == "utimensat":
            times = caller.read(third, 32).ljust(32) if third else 0
            target = caller.file(first, second, follow=not fourth & _AT_SYMLINK_NOFOLLOW)
            libc.call("utimensat", _AT_FDCWD, target, times, 0)
        elif name == "truncate":
            if second > self._max_bytes:
                return _Answer(error=-errno.EFBIG)
            os.truncate(caller.file(_AT_FDCWD, first), second)
        else:
            folder, path, mode = {
                "chmod": (_AT_FDCWD, first, second),
                "fchmod": (first, 0, second),
                "fchmodat": (first, second, third),
            }[name]
            os.chmod(caller.file(folder, path), mode & 0o777)
        return _Answer()

    def _judge_signal(self, target: int, number: int) -> _Answer:
        if target == 0:  # `timeout` signals what it takes for its own group, which here is the whole build
            return _Answer()
        if (os.getpgid(target) if target > 0 else -target) != self._group:
            raise PermissionError
        self.saw_sigkill |= number == signal.SIGKILL
        return _Answer(let_through=True)

    def _open_command_line(self, call_id: int, caller: "_Caller", address: int) -> _Answer:
        """Landlock can open all of /proc or none of it, and other processes' arguments may hold a seed."""
        with suppress(OSError):
            if caller.text(address) == "/proc/self/cmdline":
                with open(f"/proc/{caller.thread}/cmdline", "rb", buffering=0) as file:
                    return self._hand_over(call_id, file.fileno())
        return _Answer(let_through=True)

    def _offer_no_devices(self, call_id: int, protocol: int) -> _Answer:
        """SDL_INIT_EVERYTHING fails without a socket that tells of new joysticks. This is no socket."""
        if protocol != _NETLINK_UEVENT:
            raise OSError(errno.EACCES, "no network")
        with select.epoll() as silent:
            return self._hand_over(call_id, silent.fileno())

    def _hand_over(self, call_id: int, descriptor: int) -> _Answer:
        """This fails if the caller has gone, so what we opened for its number was not another's."""
        request = bytearray(_DESCRIPTOR.pack(call_id, 0, descriptor, 0, 0))
        return _Answer(fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, request))


class _Caller(ExitStack):
    """The thread that is waiting for an answer, and the files that it means."""

    def __init__(self, thread: int, folder: Path) -> None:
        super().__init__()
        self.thread, self._inside = thread, f"{folder}/"

    def read(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def text(self, address: int) -> str:
        return os.fsdecode(self.read(address, 4096).partition(b"\0")[0])

    def file(self, folder: int, address: int, *, follow: bool = True) -> bytes:
        """A path that stays with the file, which is in the work folder."""
        path = self._path(folder, self.text(address) if address else "")
        return self._hold(path, 0 if follow or not address else os.O_NOFOLLOW)

    def entry(self, folder: int, address: int) -> bytes:
        """A name, which need not exist, in a folder that is held likewise."""
        parent, name = os.path.split(self.text(address).rstrip("/"))
        if name in ("", ".", ".."):
            raise OSError(errno.EINVAL, "not a name")
        return self._hold(self._path(folder, parent), os.O_DIRECTORY) + os.fsencode(f"/{name}")

    def _path(self, folder: int, name: str) -> str:
        own = f"/proc/{self.thread}/"
        start = own + ("cwd" if _signed(folder) == _AT_FDCWD else f"fd/{_signed(folder)}")
        return os.path.join(start, name.replace("/proc/self/", own)) if name else start

    def _hold(self, path: str, flags: int) -> bytes:
        handle = os.open(path, os.O_PATH | flags)
        self.callback(os.close, handle)
        held = f"/proc/self/fd/{handle}"
        if not f"{os.readlink(held)}/".startswith(self._inside):
            raise PermissionError
        return held.encode()


def _move(caller: _Caller, name: str, arguments: list[int]) -> None:
    if name in ("rename", "link"):
        arguments = [_AT_FDCWD, arguments[0], _AT_FDCWD, arguments[1]]
    flags = _signed(arguments[4]) if name in ("renameat2", "linkat") else 0
    new = caller.entry(*arguments[2:4])
    if name.startswith("link"):
        old = caller.file(*arguments[:2], follow=bool(flags & _AT_SYMLINK_FOLLOW))
        libc.call("linkat", _AT_FDCWD, old, _AT_FDCWD, new, _AT_SYMLINK_FOLLOW)
    elif flags & ~_NO_REPLACE_OR_EXCHANGE:
        raise OSError(errno.EINVAL, "a whiteout is a device")
    else:
        old = caller.entry(*arguments[:2])
        libc.call("syscall", number_of("renameat2"), _AT_FDCWD, old, _AT_FDCWD, new, flags)


def _signed(word: int) -> int:
    return ctypes.c_int(word).value
