"""Answers the calls that honest builds need but that neither Landlock nor seccomp can confine.

A file's mode or times are changed by us, through a descriptor that was checked, so that a submission
gains nothing by swapping a path meanwhile.
"""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qgrader.sandbox import libc
from qgrader.sandbox.syscalls import SIGNAL_CALLS, number_of

# From linux/seccomp.h and linux/fcntl.h.
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_REQUEST, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100


class Supervisor:
    def __init__(self, listener: int, group: int, folder: Path) -> None:
        self.listener = listener
        self._group = group
        self._inside = f"{folder}/"

    def answer(self) -> None:
        """Deal with one waiting call."""
        with suppress(FileNotFoundError):  # the caller was killed or interrupted meanwhile
            request = bytearray(_REQUEST.size)
            fcntl.ioctl(self.listener, _RECEIVE, request)
            call_id, thread, _, number, _, _, *arguments = _REQUEST.unpack(request)
            try:
                error, flags = 0, self._carry_out(thread, number, arguments)
            except OSError as refusal:
                error, flags = refusal.errno or errno.EPERM, 0
            except (OverflowError, ValueError):
                error, flags = errno.EFAULT, 0
            fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(call_id, 0, -error, flags))

    def _carry_out(self, thread: int, number: int, arguments: list[int]) -> int:
        first, second, third, fourth = arguments[:4]
        if number in map(number_of, SIGNAL_CALLS):
            return self._judge_signal(_signed(first))
        if number == number_of("utimensat"):
            times = _read(thread, third, 32).ljust(32) if third else 0
            with self._open(thread, first, second, follow=not fourth & _AT_SYMLINK_NOFOLLOW) as target:
                libc.call("utimensat", _AT_FDCWD, os.fsencode(target), times, 0)
            return 0
        folder, path, mode = {
            number_of("chmod"): (_AT_FDCWD, first, second),
            number_of("fchmod"): (first, 0, second),
            number_of("fchmodat"): (first, second, third),
        }[number]
        with self._open(thread, folder, path, follow=True) as target:
            os.chmod(target, mode & 0o777)
        return 0

    def _judge_signal(self, target: int) -> int:
        if target == 0:  # `timeout` signals what it takes for its own group, which here is the whole build
            return 0
        if (os.getpgid(target) if target > 0 else -target) != self._group:
            raise PermissionError
        return _CONTINUE

    @contextmanager
    def _open(self, thread: int, folder: int, address: int, *, follow: bool) -> Iterator[str]:
        """The file that the caller means by a descriptor and a path, if it is in the work folder."""
        start = (
            f"/proc/{thread}/cwd" if _signed(folder) == _AT_FDCWD else f"/proc/{thread}/fd/{_signed(folder)}"
        )
        path = start
        if address:
            name = os.fsdecode(_read(thread, address, 4096).partition(b"\0")[0])
            path = os.path.join(start, name.replace("/proc/self/", f"/proc/{thread}/"))
        handle = os.open(path, os.O_PATH | (0 if follow or not address else os.O_NOFOLLOW))
        try:
            target = f"/proc/self/fd/{handle}"
            if not f"{os.readlink(target)}/".startswith(self._inside):
                raise PermissionError
            yield target
        finally:
            os.close(handle)


def _signed(word: int) -> int:
    return ctypes.c_int(word).value


def _read(thread: int, address: int, size: int) -> bytes:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
