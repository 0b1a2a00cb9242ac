"""A time limit that counts the time a program runs or sleeps, but not its wait for a busy machine."""

from typing import Literal, NamedTuple

_BACKSTOP_FACTOR = 20
_IDLE_SHARE = 0.05  # of a processor; a waiting JVM or a polling loop uses less
_CPU_RESOLUTION = 0.03


class Interval(NamedTuple):
    """Seconds between two looks at a program."""

    waited: float  # by the grader, for the program
    cpu: float = 0.0  # of all its threads
    busiest: float = 0.0  # of the thread that ran most
    queued: float = 0.0  # by its threads and by the grader, for a processor
    runnable: float = 0.0  # `waited`, if some thread was ready to run when we looked


class Budget:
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
