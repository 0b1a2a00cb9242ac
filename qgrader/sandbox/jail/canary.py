"""Proves a jail before any student's code runs, by trying to get out of it."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from shlex import quote

from qgrader.sandbox.endings import Ending
from qgrader.sandbox.folders import scratch_folder
from qgrader.sandbox.group import CannotStart


def find_fault(run: Callable[[str], Ending], needs: Iterable[Path]) -> str | None:
    """What is wrong with the jail that `run` uses, if anything. It aims only at things made for it."""
    with scratch_folder() as outside, socket.socket(type=socket.SOCK_DGRAM) as listener:
        (outside / "secret").touch()
        with suppress(OSError):  # a machine may have no loopback at all
            listener.bind(("127.0.0.1", 0))
        folder = quote(str(outside))
        faults = {
            f"true < {folder}/secret": "a test program could read a private file",
            f"true > {folder}/new": "a test program could write outside its folder",
            f"true > /dev/udp/127.0.0.1/{listener.getsockname()[1]}": "a test program could use the network",
            "kill -0 $PPID 2>&-": "a test program could signal the grader",
            "! true > ~/.canary": "a test program could not write in its own folder",
            "! touch -c ~/.canary": "a test program could not change its own file",
        }
        for path in needs:
            faults[f"! test -r {quote(str(path))}"] = (
                f"a job's own user cannot read {path}; install Python and its packages where every user can"
            )
        script = "".join(f"{attempt} && echo {quote(fault)} && exit\n" for attempt, fault in faults.items())
        try:
            ending = run(f"{script}echo proved")
        except CannotStart as error:
            return error.cause
    verdict = ending.stdout.strip()
    return None if verdict == "proved" else verdict or f"a test program did not run: {ending.stderr.strip()}"
