"""Timing whole processes. Imports nothing heavy, because a child's peak memory starts at its parent's."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

QGRADE = Path(sys.executable).with_name("qgrade")
# As on a user's machine, Python may keep its compiled files.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest single process


def timed(*command, cwd=None, exit_code=0) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if os.waitstatus_to_exitcode(status) != exit_code:
        sys.exit(f"{command} did not end as expected, so its time means nothing:\n{output.decode()}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def typical(costs: list[Cost]) -> Cost:
    return Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
