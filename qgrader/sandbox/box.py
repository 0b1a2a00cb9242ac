"""A sandbox: one work folder, and the commands that run in it."""

import errno
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from qgrader.assignment import Environment, Limits
from qgrader.errors import GraderError
from qgrader.results import Isolation
from qgrader.sandbox.endings import Ending
from qgrader.sandbox.folders import home_folder, scratch_folder
from qgrader.sandbox.group import Command, Shell
from qgrader.sandbox.process import Process
from qgrader.sandbox.python import Python, prepare_python
from qgrader.sandbox.tools import toolchains
from qgrader.sandbox.workspace import Workspace

if sys.platform == "win32":
    from qgrader.sandbox.windows import WindowsGroup as SystemGroup
else:
    from qgrader.sandbox.posix import PosixGroup as SystemGroup

if TYPE_CHECKING:
    from qgrader.sandbox.jail import Jail

_WAYS_FORWARD = (
    "`qgrade lint` checks an archive without running it. To run it, use Linux 5.13 or later, in WSL or a "
    "container if need be. For code that you wrote yourself, --no-sandbox runs it unprotected."
)
_VARIABLES = {
    "QGRADE": "1",
    "USER": "student",
    "LOGNAME": "student",
    "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "TERM": "xterm",  # `clear` and `tput` fail on a dumb one
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    # No screen, no sound and no graphics card.
    "MPLBACKEND": "Agg",
    "QT_QPA_PLATFORM": "offscreen",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_RENDER_DRIVER": "software",  # even for a program that asks for an accelerated one
    "CUDA_VISIBLE_DEVICES": "-1",
    "JAX_PLATFORMS": "cpu",
    # One thread each, so that neither time nor the count of threads depends on the machine's cores.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "PJRT_NPROC": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    # Banners would bury the lines that matter.
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


class Sandbox:
    """Threads may start commands at once. Each has its own limits, but they share the folder's."""

    shell: Shell = "bash"  # set it to "cmd" for a batch file on Windows

    def __init__(
        self,
        stack: ExitStack,
        limits: Limits,
        python: Python,
        jail: "Jail | None",
        hidden: Iterable[Path] = (),
    ) -> None:
        """All that it makes is undone when the stack closes."""
        folder = stack.enter_context(scratch_folder())
        self._cell = stack.enter_context(jail.cell(folder, hidden)) if jail else None
        self._limits, self._python = limits, python
        self._running = stack.enter_context(ExitStack())
        self._lock = threading.Lock()
        self._started, self._closed = 0, False
        stack.callback(self._refuse_more)
        self.workspace = Workspace(
            folder, self._cell.user if self._cell else None, limits.disk_megabytes << 20
        )
        self.isolation: Isolation = jail.isolation if jail else "none"
        self.root = self.workspace.root

    def write(self, name: str, data: bytes) -> None:
        """Replace or add a file under root."""
        if self._started:
            raise RuntimeError("a submission has run here, and may have left links")
        self.workspace.write(name, data)

    def start(self, command: str, folder: str, *, stdin: bool) -> Process:
        """Run a command through `shell` in root/folder, and return at once."""
        with self._lock:
            if self._closed:
                raise GraderError("Grading was stopped.", "Run again.")
            self._started += 1
            notes = str(self.workspace.temp / f".qgrade-{self._started}-")
            variables = {**self._variables(), "QGRADE_NOTES": notes}
            line, workspace = command.replace("\0", ""), self.workspace
            group = SystemGroup(
                Command(
                    line, self.shell, folder, stdin, variables, notes, workspace, self._limits, self._python
                ),
                self._cell.guard(workspace) if self._cell else None,
            )
            try:
                return self._running.enter_context(Process(group))
            except BaseException:  # nothing runs unwatched
                group.kill()
                group.reap()
                raise

    def run(self, command: str) -> Ending:
        """For a short command of our own."""
        with self.start(command, "", stdin=False) as process:
            process.allow(30)
            return process.wait()

    def _refuse_more(self) -> None:
        with self._lock:
            self._closed = True

    def _variables(self) -> dict[str, str]:
        """None comes from the grader's own."""
        workspace = self.workspace
        java_options = (
            # One processor gets the serial collector, without clashing with one that the student names.
            "-XX:ActiveProcessorCount=1 -XX:-UsePerfData -Djava.awt.headless=true "
            f"-Xmx{max(self._limits.memory_megabytes * 3 // 4, 16)}m "
            f'-Djava.io.tmpdir="{workspace.temp}" -Duser.home="{workspace.home}"'
        )
        return {
            **_VARIABLES,
            **self._python.variables(),
            "PATH": os.pathsep.join([str(self._python.commands), *toolchains().path]),
            "HOME": str(workspace.home),
            "TMPDIR": str(workspace.temp),
            "JAVA_TOOL_OPTIONS": java_options,
        }

    def tidy(self, text: str) -> str:
        """Take what differs from run to run out of a program's output: temporary paths and process ids."""
        python = self._python
        if sys.platform == "win32":
            ours = re.escape(str(home_folder())) + r'[^"\n:]*'
            text = re.sub(ours, lambda path: path[0].replace("\\", "/"), text)
        for path, end, name in (
            (self.root, "/", ""),
            (self.root, "", "."),
            (self.root.parent, "", ".."),
            (python.site, "", "site-packages"),
            (python.commands, "/", ""),
            (python.folder, "", "python"),
        ):
            text = text.replace(path.as_posix() + end, name)
        text = re.sub(r"(?<=\.tmp/)cc\w{6}(?=\.)", "cc", text)  # in a linker's message
        return re.sub(r"(: line \d+:) +\d+ (?=[A-Z])", r"\1 ", text)  # in bash's report of a crash


@contextmanager
def open_sandbox(
    tree: Path, limits: Limits, environment: Environment, *, isolate: bool = True, hidden: Iterable[Path] = ()
) -> Iterator[Sandbox]:
    """Copy a tree into a fresh work folder. `hidden` stay unreadable even among the system's tools."""
    if isolate and sys.platform != "linux":
        raise GraderError(
            "qgrade can isolate a submission on Linux only.",
            "For code that you wrote yourself, add --no-sandbox. For other people's, use WSL or a "
            "container; `qgrade lint` checks an archive without running it.",
        )
    with ExitStack() as stack:
        try:
            if sys.platform == "linux" and os.statvfs(home_folder()).f_flag & os.ST_NOEXEC:
                raise OSError(0, "programs may not run from there")
            python = prepare_python(environment)
            sandbox = Sandbox(stack, limits, python, _proved_jail(python) if isolate else None, hidden)
            sandbox.workspace.copy(tree)
        except OSError as error:
            raise GraderError(
                f"Cannot make a work folder in the temporary folder: {error.strerror or error}.",
                "Make room there, or set TMPDIR to another folder, then run again.",
            ) from error
        yield sandbox


@cache
def _proved_jail(python: Python) -> "Jail":
    from qgrader.sandbox import jail  # Linux only, and `lint` has no use for it
    from qgrader.sandbox.jail.canary import find_fault

    fault: str | None = "the kernel offers no Landlock, and qgrade is not root"
    for policy in jail.policies():
        try:
            candidate = jail.Jail(policy, python)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            fault = error.strerror or f"{error} (is the package libseccomp2 installed?)"
            continue
        with ExitStack() as stack:
            if (fault := find_fault(Sandbox(stack, Limits(), python, candidate).run, python.needs)) is None:
                return candidate
    raise GraderError(f"This machine cannot isolate a submission: {fault}.", _WAYS_FORWARD)
