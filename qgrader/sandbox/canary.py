"""Proves a sandbox before any student's code runs, by trying to get out of it."""

import socket
from contextlib import suppress
from shlex import quote
from typing import TYPE_CHECKING

from qgrader.errors import GraderError
from qgrader.sandbox.folders import scratch_folder
from qgrader.sandbox.python import Python

if TYPE_CHECKING:
    from qgrader.sandbox.box import Sandbox


def find_fault(sandbox: "Sandbox", python: Python) -> str | None:
    """What is wrong with this sandbox, if anything. It aims only at things made for the purpose."""
    with scratch_folder() as outside, socket.socket(type=socket.SOCK_DGRAM) as listener:
        (outside / "secret").touch()
        with suppress(OSError):  # a machine may have no loopback at all
            listener.bind(("127.0.0.1", 0))
        folder = quote(str(outside))
        faults = {
            f"true < {folder}/secret": "a test program could read a private file",
            f"true > {folder}/new": "a test program could write outside its folder",
            f"true > /dev/udp/127.0.0.1/{listener.getsockname()[1]}": "a test program could use the network",
            "kill -0 $PPID": "a test program could signal the grader",
            "! true > $TMPDIR/new": "a test program could not write in its own folder",
            "! touch -c $TMPDIR/new": "a test program could not change its own file",
        }
        for path in python.needs:
            faults[f"! test -r {quote(str(path))}"] = (
                f"a job's own user cannot read {path}; install Python and its packages where every user can"
            )
        script = "".join(f"{attempt} && echo {quote(fault)} && exit\n" for attempt, fault in faults.items())
        try:
            with sandbox.start(f"{script}echo proved", "", stdin=False) as process:
                process.allow(30)
                ending = process.wait()
        except GraderError as error:
            return error.message.rstrip(".")
    verdict = ending.stdout.strip()
    return None if verdict == "proved" else verdict or f"a test program did not run: {ending.stderr.strip()}"
