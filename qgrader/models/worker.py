"""A process of its own for a library that a damaged file can crash, hang or swell."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, TypeVar

from qgrader.errors import GraderError
from qgrader.models.refusals import Damaged, Refusal, Unsupported, parsing

if sys.platform == "linux":
    import resource

T = TypeVar("T")

_MEMORY_BYTES = 1_000_000_000
_CALL_SECONDS = 5.0
_LIFE_SECONDS = 60
_READY = b"ready\n"
_START = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path[:] = sys.argv[2:]
from qgrader.models.worker import serve
serve(sys.argv[1], sys.stdin.buffer, sys.stdout.buffer)
"""


class Worker:
    """Runs functions of ours beside `library`, until it is dropped."""

    def __init__(self, library: str) -> None:
        # A new Python takes as long as the rest of `score`. A fork is safe only with no other thread.
        start = _fork if sys.platform == "linux" and threading.active_count() == 1 else _spawn
        try:
            self._requests, self._replies, end = start(library)
        except OSError as error:
            raise GraderError(f"Cannot start Python to read a model: {error}.", "Run again.") from error
        weakref.finalize(self, _stop, self._requests, self._replies, end, os.getpid())
        if self._replies.readline() != _READY:
            raise GraderError(f"{library}, which reads this model, does not load.", "Install qgrade again.")

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            pickle.dump((function, arguments), self._requests)
            self._requests.flush()
            reply: T | Refusal = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            reply = Damaged("its library crashed on it, or ran out of time")
        if isinstance(reply, Refusal):
            raise reply
        return reply


def _spawn(library: str) -> tuple[IO[bytes], IO[bytes], Callable[[], object]]:
    command = [sys.executable, "-P", "-c", _START, library, *sys.path]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    assert process.stdin and process.stdout

    def end() -> None:
        process.kill()
        process.wait()

    return process.stdin, process.stdout, end


def _fork(library: str) -> tuple[IO[bytes], IO[bytes], Callable[[], object]]:
    assert sys.platform == "linux"
    (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        try:
            gc.freeze()  # What the parent's objects would clean up is the parent's.
            signal.set_wakeup_fd(-1)
            for handled in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPROF):
                signal.signal(handled, signal.SIG_DFL)
            # A copy of one of the parent's pipes would keep it from ever closing.
            nothing = os.open(os.devnull, os.O_RDWR)
            for number in set(map(int, os.listdir("/proc/self/fd"))) - {their_requests, their_replies}:
                os.dup2(nothing, number)
            serve(library, os.fdopen(their_requests, "rb"), os.fdopen(their_replies, "wb"))
        finally:
            os._exit(0)
    os.close(their_requests)
    os.close(their_replies)

    def end() -> None:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)

    return os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), end


def _stop(requests: IO[bytes], replies: IO[bytes], end: Callable[[], object], owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), requests, replies:
            end()


def serve(library: str, requests: IO[bytes], replies: IO[bytes]) -> None:
    import_module(library)
    if sys.platform == "linux":
        held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        limits = {
            resource.RLIMIT_DATA: held + _MEMORY_BYTES,
            resource.RLIMIT_CPU: _LIFE_SECONDS,
            resource.RLIMIT_CORE: 0,
        }
        for kind, amount in limits.items():
            with suppress(ValueError):  # The limit is lower already.
                resource.setrlimit(kind, (amount, amount))
    replies.write(_READY)
    replies.flush()
    while True:  # until the requests end, with EOFError
        function, arguments = pickle.load(requests)
        if sys.platform != "win32":
            # Counts processor time, so a busy machine changes no result. The signal ends the process.
            signal.setitimer(signal.ITIMER_PROF, _CALL_SECONDS)
        try:
            with parsing():
                reply = function(*arguments)
        except MemoryError:
            reply = Unsupported("it needs too much memory")
        except Refusal as refusal:
            reply = refusal
        pickle.dump(reply, replies)
        replies.flush()
