"""What a session of processes is using, read from /proc. Any of them may end while it is read."""

import os
import re
import stat
from contextlib import suppress
from typing import NamedTuple

from qgrader.sandbox.folders import listing


class ThreadTime(NamedTuple):
    ran: float = 0.0
    queued: float = 0.0  # ready to run, while the processors did other work


class Usage(NamedTuple):
    pids: list[int]
    threads: dict[str, ThreadTime]
    cpu: float  # with that of children which have ended
    resident_bytes: int
    runnable: bool


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(4096)
    return b""


def _stat_fields(folder: str) -> list[bytes]:
    """From the third on. The second is the program's name, which may hold anything."""
    return _read(f"{folder}/stat").rpartition(b") ")[2].split()


def session_members(session: int) -> list[int]:
    members = []
    for name in filter(str.isdigit, listing("/proc")):
        try:
            if os.getsid(int(name)) == session:
                members.append(int(name))
        except OSError:
            continue
    return members


def _thread_time(folder: str) -> ThreadTime:
    return ThreadTime(*(int(nanoseconds) / 1e9 for nanoseconds in _read(f"{folder}/schedstat").split()[:2]))


def time_of_thread(native_id: int) -> ThreadTime:
    """One of the grader's own."""
    return _thread_time(f"/proc/self/task/{native_id}")


def measure(session: int, max_threads: int) -> Usage:
    """Stops early once there are more threads than that."""
    pids = session_members(session)
    threads: dict[str, ThreadTime] = {}
    ticks = pages = 0
    runnable = False
    for pid in pids:
        if len(threads) > max_threads or not (fields := _stat_fields(f"/proc/{pid}")):
            continue
        ticks += sum(map(int, fields[11:15]))
        resident = 0
        for thread in listing(f"/proc/{pid}/task")[: max_threads + 1]:
            folder = f"/proc/{pid}/task/{thread}"
            threads[thread] = _thread_time(folder)
            # A process whose first thread has ended shows its memory in the others only.
            if own := fields if thread == str(pid) else _stat_fields(folder):
                runnable |= own[0] in (b"R", b"D")
                resident = max(resident, int(own[21]))
        pages += resident
    return Usage(
        pids, threads, ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE"), runnable
    )


def _live_thread(pid: int) -> str:
    return f"/proc/{pid}/task/{(listing(f'/proc/{pid}/task') or [str(pid)])[-1]}"


def own_bytes(pids: list[int]) -> int:
    """Memory with shared pages counted once and libraries left out. It is slow to find."""
    kilobytes = 0
    for folder in map(_live_thread, pids):
        sizes = re.findall(rb"(?:Pss_Anon|Pss_Shmem|SwapPss): *(\d+)", _read(f"{folder}/smaps_rollup"))
        kilobytes += sum(
            map(int, sizes if len(sizes) > 1 else re.findall(rb"VmRSS:\s*(\d+)", _read(f"{folder}/status")))
        )
    return kilobytes * 1024


def deleted_files(pids: list[int]) -> list[os.stat_result]:
    """Files without a name that still take up room, because they are open."""
    files = {}
    for folder in map(_live_thread, pids):
        for descriptor in listing(f"{folder}/fd"):
            with suppress(OSError):
                status = os.stat(f"{folder}/fd/{descriptor}")
                if status.st_nlink == 0 and stat.S_ISREG(status.st_mode):
                    files[status.st_ino] = status
    return list(files.values())
