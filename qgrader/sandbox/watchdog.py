"""A thread that looks at one command twenty times a second and ends it at the first limit."""

import os
import sys
import threading
from time import monotonic, thread_time
from typing import Literal, NamedTuple

from qgrader.sandbox.endings import Reason
from qgrader.sandbox.group import Group
from qgrader.sandbox.usage import ThreadTime, Usage, time_of_thread

_TICK = 0.05
_MAX_LOAD = 0.1  # of a processor, for looking at many processes or files
_LONGEST_GAP = 2.0  # beyond this it was the grader that stood still, as after Ctrl-Z
_BACKSTOP_FACTOR = 20
_IDLE_SHARE = 0.05  # of a processor; a waiting JVM or a polling loop uses less
_CPU_RESOLUTION = 0.03
# A program only claims to be importing a promised package, so there is an end to what that excuses.
_IMPORT_SECONDS = 60


class Interval(NamedTuple):
    """Seconds between two looks at a program."""

    waited: float  # by the grader, for the program
    cpu: float = 0.0  # of all its threads
    busiest: float = 0.0  # of the thread that ran most
    queued: float = 0.0  # by its threads and by the grader, for a processor
    runnable: float = 0.0  # `waited`, if some thread was ready to run when we looked


class Budget:
    """A time limit that counts the time a program runs or sleeps, but not its wait for a busy machine."""

    def __init__(self, seconds: float, idle_seconds: float | None, cores: int) -> None:
        self._seconds, self._idle_seconds, self._cores = seconds, idle_seconds, cores
        self._total = Interval(0.0)
        self._last_active = 0.0, 0.0  # `spent` and CPU time

    @property
    def spent(self) -> float:
        total = self._total
        # The kernel's count of time in the queue misses children that came and went between two looks.
        # Their CPU time reaches their parent, though, so being runnable without running shows their wait.
        delayed = max(total.queued, total.runnable - total.cpu)
        # Threads can queue behind each other. However they do, the work itself would have taken this long.
        least = max(total.busiest, total.cpu / self._cores)
        return min(total.waited, max(least, total.waited - delayed))

    def charge(self, interval: Interval, *, answered: bool) -> Literal["time", "idle"] | None:
        self._total = total = Interval(*(a + b for a, b in zip(self._total, interval, strict=True)))
        spent = self.spent
        idle, cpu = spent - self._last_active[0], total.cpu - self._last_active[1]
        if answered or cpu > _CPU_RESOLUTION + _IDLE_SHARE * idle:
            idle, self._last_active = 0.0, (spent, total.cpu)
        if self._idle_seconds is not None and idle >= self._idle_seconds:
            return "idle"
        if spent >= self._seconds or total.waited >= _BACKSTOP_FACTOR * self._seconds:
            # With equal limits, a program that starts up and then sits idle runs out of time first.
            return "idle" if self._idle_seconds is not None and idle >= self._seconds / 2 else "time"
        return None


class Watchdog:
    def __init__(self, group: Group) -> None:
        self.reason: Reason | None = None
        self.failure: Exception | None = None
        self.replies = 0
        # Seconds that the grader has waited, and when the present wait began. One tuple, so one update.
        self.clock: tuple[float, float | None] = 0.0, None
        self._group = group
        self._cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._budget: Budget | None = None
        self._import_budget: Budget | None = Budget(_IMPORT_SECONDS, None, self._cores)
        self._grader = 0  # the thread that waits
        self._last = Usage([], {}, 0.0, 0, False)
        self._last_waited = self._last_queued = 0.0
        self._last_replies = 0
        self._next_disk_check = 0.0
        self._thread = threading.Thread(target=self._run, name="qgrade-watchdog", daemon=True)
        self._thread.start()

    def allow(self, seconds: float, idle_seconds: float | None) -> None:
        self._grader = threading.get_native_id()
        self._last_waited, self._last_queued = self.clock[0], time_of_thread(self._grader).queued
        self._budget = Budget(seconds, idle_seconds if self._group.sees_load else None, self._cores)

    def stop(self) -> None:
        self._group.end_rest()
        self._thread.join()

    def _run(self) -> None:
        try:
            self.reason = self._watch()
        except Exception as error:  # a submission never runs on unwatched
            self.failure = error
        self._group.kill()

    def _watch(self) -> Reason | None:
        pause = _TICK
        while self._group.rest(pause):
            began = thread_time()
            now = self._group.measure()
            reason = self._check_size(now) or self._check_time(now)
            pause = min(max(_TICK, (thread_time() - began) / _MAX_LOAD), _LONGEST_GAP / 2)
            if reason := reason or self._check_disk(now):
                return reason
        return None

    def _check_size(self, now: Usage) -> Reason | None:
        limits = self._group.command.limits
        if len(now.threads) > limits.processes:
            return "processes"
        max_bytes = limits.memory_megabytes << 20
        return "memory" if now.resident_bytes > max_bytes and self._group.own_bytes(now) > max_bytes else None

    def _check_disk(self, now: Usage) -> Reason | None:
        if monotonic() < self._next_disk_check:
            return None
        began, workspace = thread_time(), self._group.command.workspace
        if workspace.over_limit(self._group.deleted_files(now)):
            return "disk"
        workspace.require_room()  # by the end, a command that ran out of room may have made some
        self._next_disk_check = monotonic() + (thread_time() - began) / _MAX_LOAD
        return None

    def _check_time(self, now: Usage) -> Reason | None:
        budget, replies = self._budget, self.replies
        answered, self._last_replies = replies != self._last_replies, replies
        interval = self._interval(now)
        if not budget or interval.waited <= 0:
            return None
        if self._import_budget and os.path.lexists(f"{self._group.command.notes}importing"):
            if self._import_budget.charge(interval, answered=True):
                self._import_budget = None
            return None
        return budget.charge(interval, answered=answered)

    def _interval(self, now: Usage) -> Interval:
        """What happened since the last look."""
        waited, since = self.clock
        waited += monotonic() - since if since is not None else 0.0
        grader_queued = time_of_thread(self._grader).queued
        wall = min(waited - self._last_waited, _LONGEST_GAP)
        pairs = [(time, self._last.threads.get(thread, ThreadTime())) for thread, time in now.threads.items()]
        queued = sum(max(0.0, new.queued - old.queued) for new, old in pairs)
        interval = Interval(
            waited=wall,
            cpu=now.cpu - self._last.cpu,
            busiest=max((new.ran - old.ran for new, old in pairs), default=0.0),
            queued=queued + grader_queued - self._last_queued,
            runnable=wall * now.runnable,
        )
        self._last, self._last_waited, self._last_queued = now, waited, grader_queued
        return interval
