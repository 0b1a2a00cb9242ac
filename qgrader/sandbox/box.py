"""A sandbox: one work folder, and the commands that run in it."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from qgrader.assignment import Environment, Limits
from qgrader.errors import GraderError
from qgrader.results import Isolation
from qgrader.sandbox.folders import home_folder, scratch_folder
from qgrader.sandbox.process import Process
from qgrader.sandbox.python import Python, prepare_python
from qgrader.sandbox.variables import variables
from qgrader.sandbox.workspace import Workspace

if TYPE_CHECKING:
    from qgrader.sandbox.jail import Jail

_WAYS_FORWARD = (
    "`qgrade lint` checks an archive without running it. To run it, use Linux 5.13 or later, in WSL or a "
    "container if need be. For code that you wrote yourself, --no-sandbox runs it unprotected."
)


class Sandbox:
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
        self._stack, self._limits, self._python = stack, limits, python
        self._started = False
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
        """Run a command through bash in root/folder, and return at once."""
        from qgrader.sandbox.launch import Group

        self._started = True
        environment = variables(self.workspace, self._python, self._limits)
        group = Group(command, folder, stdin, environment, self.workspace, self._limits, self._cell)
        try:
            return self._stack.enter_context(Process(group))
        except BaseException:  # nothing runs unwatched
            group.kill()
            group.reap()
            raise

    def tidy(self, text: str) -> str:
        """Take what differs from run to run out of a program's output: temporary paths and process ids."""
        python = self._python
        for path, name in (
            (f"{self.root}/", ""),
            (self.root, "."),
            (self.root.parent, ".."),
            (python.site, "site-packages"),
            (f"{python.folder}/bin/", ""),
            (python.folder, "python"),
        ):
            text = text.replace(str(path), name)
        text = re.sub(r"(?<=\.tmp/)cc\w{6}(?=\.)", "cc", text)  # in a linker's message
        return re.sub(r"(: line \d+:) +\d+ (?=[A-Z])", r"\1 ", text)  # in bash's report of a crash


@contextmanager
def open_sandbox(
    tree: Path, limits: Limits, environment: Environment, *, isolate: bool = True, hidden: Iterable[Path] = ()
) -> Iterator[Sandbox]:
    """Copy a tree into a fresh work folder. `hidden` stay unreadable even among the system's tools."""
    if sys.platform == "win32":
        raise GraderError(
            "qgrade cannot run submissions on Windows, with or without --no-sandbox.",
            "`qgrade lint` checks an archive without running it. To run it, use WSL or a container.",
        )
    if isolate and sys.platform != "linux":
        raise GraderError("qgrade can isolate a submission on Linux only.", _WAYS_FORWARD)
    with ExitStack() as stack:
        try:
            if os.statvfs(home_folder()).f_flag & getattr(os, "ST_NOEXEC", 0):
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
    from qgrader.sandbox.canary import find_fault
    from qgrader.sandbox.jail import Jail, policies

    fault: str | None = "the kernel offers no Landlock, and qgrade is not root"
    for policy in policies():
        try:
            jail = Jail(policy, python)
        except OSError as error:
            fault = f"{error} (is the package libseccomp2 installed?)"
            continue
        with ExitStack() as stack:
            if (fault := find_fault(Sandbox(stack, Limits(), python, jail), python)) is None:
                return jail
    raise GraderError(f"This machine cannot isolate a submission: {fault}.", _WAYS_FORWARD)
