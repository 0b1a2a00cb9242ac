"""A thread that looks at one process group twenty times a second and ends it at the first limit."""

import math
import os
import select
import sys
import threading
from time import monotonic, thread_time
from typing import TYPE_CHECKING, Literal

from qgrader.sandbox import usage
from qgrader.sandbox.budget import Budget, Interval

if TYPE_CHECKING:
    from qgrader.sandbox.launch import Group

Reason = Literal["exit", "time", "idle", "memory", "output", "disk", "processes"]
_TICK = 0.05
_MAX_LOAD = 0.1  # of a processor, for looking at many processes or files
_LONGEST_GAP = 2.0  # beyond this it was the grader that stood still, as after Ctrl-Z


class Watchdog:
    def __init__(self, group: "Group") -> None:
        self.reason: Reason | None = None
        self.failure: Exception | None = None
        self.replies = 0
        # Seconds that the grader has waited, and when the present wait began. One tuple, so one update.
        self.clock: tuple[float, float | None] = 0.0, None
        self._group = group
        self._budget: Budget | None = None
        self._grader = ""
        self._last = usage.Usage([], {}, 0.0, 0, False)
        self._last_waited = self._last_queued = 0.0
        self._last_replies = 0
        self._next_disk_check = 0.0
        self._stop_reader, self._stop_writer = os.pipe()
        self._thread = threading.Thread(target=self._run, name="qgrade-watchdog", daemon=True)
        self._thread.start()

    def allow(self, seconds: float, idle_seconds: float | None) -> None:
        linux = sys.platform == "linux"  # elsewhere we cannot tell a busy program from an idle one
        self._grader = f"/proc/self/task/{threading.get_native_id()}"
        self._last_waited, self._last_queued = self.clock[0], usage.thread_time(self._grader).queued
        self._budget = Budget(
            seconds, idle_seconds if linux else None, len(os.sched_getaffinity(0)) if linux else 1
        )

    def stop(self) -> None:
        os.write(self._stop_writer, b"\0")
        self._thread.join()
        os.close(self._stop_writer)
        os.close(self._stop_reader)

    def _run(self) -> None:
        try:
            self.reason = self._watch()
        except Exception as error:  # a submission never runs on unwatched
            self.failure = error
        self._group.kill()

    def _watch(self) -> Reason | None:
        group = self._group
        events = select.poll()
        events.register(self._stop_reader, select.POLLIN)
        if group.workspace.owner is not None:
            from qgrader.sandbox.users import look_as

            look_as(group.workspace.owner)
        if group.listener is not None:
            from qgrader.sandbox.supervisor import Supervisor

            supervisor = Supervisor(group.listener, group.leader.pid, group.workspace.folder)
            events.register(group.listener, select.POLLIN)
        next_look = monotonic() + _TICK
        while True:
            for descriptor, event in events.poll(max(0, math.ceil(1000 * (next_look - monotonic())))):
                if descriptor == self._stop_reader:
                    return None
                if event & select.POLLIN:
                    supervisor.answer()
                else:
                    events.unregister(descriptor)
            if monotonic() >= next_look:
                began = thread_time()
                now = usage.measure(group.leader.pid, group.limits.processes)
                reason = self._check_size(now) or self._check_time(now)
                next_look = monotonic() + min(
                    max(_TICK, (thread_time() - began) / _MAX_LOAD), _LONGEST_GAP / 2
                )
                if reason := reason or self._check_disk(now):
                    return reason

    def _check_size(self, now: usage.Usage) -> Reason | None:
        limits = self._group.limits
        if len(now.threads) > limits.processes:
            return "processes"
        max_bytes = limits.memory_megabytes << 20
        return "memory" if now.resident_bytes > max_bytes and usage.own_bytes(now.pids) > max_bytes else None

    def _check_disk(self, now: usage.Usage) -> Reason | None:
        if monotonic() < self._next_disk_check:
            return None
        began = thread_time()
        over = self._group.workspace.over_limit(usage.deleted_files(now.pids))
        self._next_disk_check = monotonic() + (thread_time() - began) / _MAX_LOAD
        return "disk" if over else None

    def _check_time(self, now: usage.Usage) -> Reason | None:
        budget, replies, (waited, since) = self._budget, self.replies, self.clock
        waited += monotonic() - since if since is not None else 0.0
        grader_queued = usage.thread_time(self._grader).queued
        wall = min(waited - self._last_waited, _LONGEST_GAP)
        pairs = [
            (time, self._last.threads.get(thread, usage.ThreadTime())) for thread, time in now.threads.items()
        ]
        interval = Interval(
            waited=wall,
            cpu=now.cpu - self._last.cpu,
            busiest=max((new.ran - old.ran for new, old in pairs), default=0.0),
            queued=sum(max(0.0, new.queued - old.queued) for new, old in pairs)
            + grader_queued
            - self._last_queued,
            runnable=wall * now.runnable,
        )
        answered = replies != self._last_replies
        self._last, self._last_waited, self._last_queued, self._last_replies = (
            now,
            waited,
            grader_queued,
            replies,
        )
        return budget.charge(interval, answered=answered) if budget and wall > 0 else None
