"""Worker processes on this machine. Unlike a ProcessPoolExecutor, they carry on when one of them dies."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

import msgspec

from qgrader.classroom.jobs import Job, Result, Results, Task, lost_job, run_job

TRIES = 3
_POLL_SECONDS = 1.0
_PR_SET_PDEATHSIG = 1


class _Worker:
    """Forked: it has the tasks and the imported grader already, and is sent only a task's position."""

    def __init__(self, tasks: Sequence[Task], siblings: list["_Worker"]) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        inherited = [self.pipe, *(sibling.pipe for sibling in siblings)]
        context = multiprocessing.get_context("fork")
        self.process = context.Process(target=_serve, args=(tasks, theirs, inherited, os.getpid()))
        self.process.start()
        theirs.close()

    def begin(self, position: int, job: Job) -> None:
        self.position, self.deadline = position, time.monotonic() + _patience(job)
        with suppress(OSError):  # if it has died, `finish` finds that out
            self.pipe.send(position)

    def is_done(self) -> bool:
        return self.pipe.poll() or not self.process.is_alive() or time.monotonic() > self.deadline

    def finish(self) -> Result | None:
        """None if it died or hung."""
        try:
            return msgspec.msgpack.decode(self.pipe.recv_bytes(), type=Result) if self.pipe.poll() else None
        except (EOFError, OSError):
            return None

    def end(self) -> None:
        self.pipe.close()
        self.process.kill()
        self.process.join()


def run_locally(tasks: Sequence[Task], jobs: int) -> Results:
    waiting = deque(range(len(tasks)))
    deaths: Counter[int] = Counter()
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < jobs:
                workers.append(_Worker(tasks, workers))
                position = waiting.popleft()
                workers[-1].begin(position, tasks[position].job)
            wait([worker.pipe for worker in workers], _POLL_SECONDS)
            for worker in [worker for worker in workers if worker.is_done()]:
                position, result = worker.position, worker.finish()
                if result and waiting:
                    following = waiting.popleft()
                    worker.begin(following, tasks[following].job)
                else:
                    workers.remove(worker)
                    worker.end()
                deaths[position] += not result
                if result or deaths[position] == TRIES:
                    yield position, result or lost_job(tasks[position].job)
                else:
                    waiting.append(position)
    finally:
        for worker in workers:
            worker.end()


def _patience(job: Job) -> float:
    """The sandbox stops a submission long before this. It is for a hang of our own."""
    limits = job.assignment.limits
    return 600 + 20 * (limits.build_seconds + limits.run_seconds * (job.assignment.chain.hidden + 2))


def _serve(tasks: Sequence[Task], pipe: Connection, inherited: list[Connection], coordinator: int) -> None:
    # Ctrl-C is for the coordinator. A handler, since submissions would inherit SIG_IGN.
    signal.signal(signal.SIGINT, lambda *_: None)
    for other in inherited:
        other.close()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    with suppress(EOFError, ConnectionError):
        while os.getppid() == coordinator:
            pipe.send_bytes(msgspec.msgpack.encode(run_job(*tasks[pipe.recv()])))
            # A student's episodes are megabytes in a few objects, too few to set the collector off.
            # What is left is frozen, so that the next collection looks at one student's objects only.
            gc.collect()
            gc.freeze()


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
