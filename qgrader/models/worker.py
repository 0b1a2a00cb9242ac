"""A process of its own for a C library, which a damaged file can crash, hang or swell."""

import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from qgrader.errors import GraderError
from qgrader.models.refusals import Damaged, Refusal, Unsupported, parsing

T = TypeVar("T")

_MEMORY_BYTES = 1_000_000_000
_CALL_SECONDS = 5.0
_LIFE_SECONDS = 60
_READY = b"ready\n"
_START = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path[:] = sys.argv[2:]
__import__(sys.argv[1])
from qgrader.models.worker import serve
serve()
"""


class Worker:
    """Runs functions of ours beside `library`, until it is dropped."""

    def __init__(self, library: str) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, library, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            raise GraderError(f"Cannot start Python to read a model: {error}.", "Run again.") from error
        weakref.finalize(self, _stop, self._process)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        if self._replies.readline() != _READY:
            raise GraderError(
                f"{library}, which reads this model, does not load.", "Install it again with pip."
            )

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


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    if sys.platform == "linux":
        import resource

        limits = {
            resource.RLIMIT_DATA: _MEMORY_BYTES,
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
