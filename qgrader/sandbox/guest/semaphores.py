"""Locks for multiprocessing. Its own live in /dev/shm, which all jobs would share, so that stays closed."""

from __future__ import annotations

import fcntl
import os
import select
import sys
import tempfile
import termios
import threading
import time

RECURSIVE = 0


def _path(name: str) -> str:
    return os.path.join(tempfile.gettempdir(), "semaphore-" + name.lstrip("/"))


def unlink(name: str) -> None:
    os.unlink(_path(name))


class SemLock:
    """Like _multiprocessing.SemLock. Its value is the number of bytes in a named pipe."""

    SEM_VALUE_MAX = 32767

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink_now: bool) -> None:
        os.mkfifo(_path(name))
        self._open(kind, maxvalue, name)
        os.write(self.handle, bytes(value))
        if unlink_now:
            unlink(name)

    def _open(self, kind: int, maxvalue: int, name: str) -> None:
        self.kind, self.maxvalue, self._name = kind, maxvalue, name
        self._pipe = os.fdopen(os.open(_path(name), os.O_RDWR | os.O_NONBLOCK), "rb", 0)
        self.handle = self._pipe.fileno()
        self._held = self._holder = 0

    @property
    def name(self) -> str | None:
        return self._name if os.path.exists(_path(self._name)) else None

    @classmethod
    def _rebuild(cls, _handle: int, kind: int, maxvalue: int, name: str) -> SemLock:
        lock = cls.__new__(cls)
        lock._open(kind, maxvalue, name)
        return lock

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        if not (self.kind == RECURSIVE and self._is_mine()):
            deadline = None if block and timeout is None else time.monotonic() + ((block and timeout) or 0)
            while not self._pipe.read(1):
                left = None if deadline is None else deadline - time.monotonic()
                if left is not None and left <= 0:
                    return False
                select.select([self.handle], [], [], left)
        self._held += 1
        self._holder = threading.get_ident()
        return True

    def release(self) -> None:
        if self.kind == RECURSIVE and not self._is_mine():
            raise AssertionError("attempt to release recursive lock not owned by thread")
        if self.kind != RECURSIVE and self._get_value() >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self._held -= 1
        if self.kind != RECURSIVE or not self._held:
            os.write(self.handle, b"\0")

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._held

    def _is_mine(self) -> bool:
        return self._held > 0 and self._holder == threading.get_ident()

    def _get_value(self) -> int:
        return int.from_bytes(fcntl.ioctl(self.handle, termios.FIONREAD, bytes(4)), sys.byteorder)

    def _is_zero(self) -> bool:
        return self._get_value() == 0

    def _after_fork(self) -> None:
        self._held = 0
