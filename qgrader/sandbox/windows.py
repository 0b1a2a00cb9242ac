"""On Windows, a command is a job object, which psutil measures. Nothing here isolates.

Parents alone would not give its processes: each command that Git's bash runs has lost its parent.
"""

import ctypes
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import psutil

from qgrader.errors import GraderError
from qgrader.sandbox.group import CHUNK, STDERR, STDOUT, CannotStart, Command, Group
from qgrader.sandbox.tools import gits_bash
from qgrader.sandbox.usage import ThreadTime, Usage

assert sys.platform == "win32"

# From winbase.h and winnt.h, for 64 bits.
_SUSPENDED = 4
_PROCESS_LIST, _EXTENDED_LIMITS = 3, 9
_KILL_ON_CLOSE, _NO_CRASH_DIALOG = 0x2000, 0x400
_MOST_LISTED = 4096
_EXITED = 0
# What Windows and its compilers need of the grader's own variables.
_INHERITED = (
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "OS", "PROGRAMDATA", "PROGRAMFILES",
    "PROGRAMFILES(X86)", "NUMBER_OF_PROCESSORS", "PROCESSOR_ARCHITECTURE", "JAVA_HOME", "INCLUDE", "LIB",
)  # fmt: skip

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = ctypes.c_void_p


class _Job:
    """Windows ends its processes when the grader ends, however that comes about."""

    def __init__(self) -> None:
        self._handle = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()
        limits[4] = _KILL_ON_CLOSE | _NO_CRASH_DIALOG
        self.call("SetInformationJobObject", _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))

    def call(self, name: str, *arguments: object) -> None:
        if not getattr(_kernel, name)(self._handle, *arguments):
            raise ctypes.WinError(ctypes.get_last_error())

    def processes(self) -> list[psutil.Process]:
        table = (ctypes.c_uint64 * (1 + _MOST_LISTED))()  # two counts, and then the ids
        with suppress(OSError):  # with more than fit, it is full all the same
            self.call("QueryInformationJobObject", _PROCESS_LIST, table, ctypes.sizeof(table), None)
        found = []
        for pid in table[1 : 1 + (table[0] >> 32)]:
            with suppress(psutil.Error):
                found.append(psutil.Process(pid))
        return found


class WindowsGroup(Group):
    """Its pipes cannot be polled, so each has a thread."""

    def __init__(self, command: Command, guard: object) -> None:
        super().__init__(command)
        line, variables = _launch(command)
        folder = command.workspace.root / command.folder
        self._job = _Job()
        try:
            self.leader = subprocess.Popen(
                line,
                bufsize=0,
                stdin=subprocess.PIPE if command.stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder if folder.is_dir() else command.workspace.temp,  # the build may have removed it
                env=variables,
                creationflags=_SUSPENDED | subprocess.CREATE_NO_WINDOW,  # until it is in the job
            )
        except OSError as error:
            self._job.call("CloseHandle")
            raise CannotStart(error.strerror) from error
        try:
            self._job.call("AssignProcessToJobObject", ctypes.c_void_p(self.leader._handle))  # type: ignore[attr-defined]
            psutil.Process(self.leader.pid).resume()
        except BaseException:
            self.leader.kill()
            raise
        self._output: queue.Queue[tuple[int, bytes]] = queue.Queue(16)
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._open = {STDOUT, STDERR, _EXITED}
        self._awake = threading.Event()
        self._cpu: dict[int, float] = {}  # of the processes that have ended too
        self._dying: list[psutil.Process] = []
        _in_background(self._read, STDOUT, self.leader.stdout)
        _in_background(self._read, STDERR, self.leader.stderr)
        _in_background(self._await_exit)
        if self.leader.stdin:
            _in_background(self._write, self.leader.stdin)

    def _read(self, stream: int, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while data := pipe.read(CHUNK):
                self._output.put((stream, data))
        self._output.put((stream, b""))

    def _await_exit(self) -> None:
        self.leader.wait()
        self._output.put((_EXITED, b""))

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # how the program ended tells more than a broken pipe does
            for data in iter(self._input.get, None):
                while data:
                    data = data[pipe.write(data) :]

    def send(self, data: bytes) -> None:
        self._input.put(data)

    def close_stdin(self) -> None:
        self._input.put(None)

    def receive(self) -> list[tuple[int, bytes]]:
        with suppress(queue.Empty):
            return self._take(0.1)  # Ctrl-C cannot end a wait that has no limit
        return []

    def _take(self, seconds: float) -> list[tuple[int, bytes]]:
        stream, data = self._output.get(timeout=seconds)
        if data:
            return [(stream, data)]
        self._open.discard(stream)
        self.exited = _EXITED not in self._open
        return []

    def _kill(self) -> None:
        self._dying = self._dying or self._job.processes()
        self._job.call("TerminateJobObject", 1)

    def _reap(self) -> int:
        self.leader.wait()
        with suppress(psutil.Error):
            psutil.wait_procs(self._dying, 5)  # a folder that is in use cannot be removed
        self._job.call("CloseHandle")
        return len(self._dying)

    def drain(self) -> list[tuple[int, bytes]]:
        self.close_stdin()
        output: list[tuple[int, bytes]] = []
        with suppress(queue.Empty):  # a writer may have got away
            while self._open and len(output) < 1000:
                output += self._take(2)
        return output

    def rest(self, seconds: float) -> bool:
        return not self._awake.wait(seconds)

    def end_rest(self) -> None:
        self._awake.set()

    def measure(self) -> Usage:
        processes = self._job.processes()
        threads: dict[str, ThreadTime] = {}
        resident = 0
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                self._cpu[process.pid] = sum(process.cpu_times()[:2])
                resident += process.memory_info().rss
                threads |= {f"{process.pid}.{index}": ThreadTime() for index in range(process.num_threads())}
        return Usage(
            [process.pid for process in processes], threads, sum(self._cpu.values()), resident, False
        )


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _launch(command: Command) -> tuple[str, dict[str, str]]:
    """The command line and the variables."""
    home, temp = str(command.workspace.home), str(command.workspace.temp)
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ} | command.variables
    variables |= dict.fromkeys(("USERPROFILE", "APPDATA", "LOCALAPPDATA"), home)
    variables |= {"TEMP": temp, "TMP": temp, "USERNAME": "student"}
    if command.shell == "cmd":
        return f'"{os.environ["COMSPEC"]}" /d /q /s /c "{command.line}"', variables
    if not (bash := gits_bash()):
        raise GraderError(
            "The build script needs bash, which this computer does not have.",
            "Install Git for Windows, which brings it, or write a build.bat instead.",
        )
    # Ahead of System32, whose bash.exe is WSL's and whose find and sort are not the ones meant.
    ours, _, others = variables["PATH"].partition(os.pathsep)
    variables["PATH"] = os.pathsep.join([ours, str(bash.parent), others])
    quoted = command.line.replace("\\", "\\\\").replace('"', '\\"')  # it has its own rules for this
    return f'"{bash}" -c "{quoted}"', variables
