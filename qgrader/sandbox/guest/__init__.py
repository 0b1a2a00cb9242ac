"""Copied into the submission's Python as `_qgrade` and imported as it starts. Keep to Python 3.8."""

import os
import sys


class _MultiprocessingHook:
    """An import finder that finds nothing. It lets only the programs that use multiprocessing pay for it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("multiprocessing.synchronize", "multiprocessing.resource_tracker"):
            from . import semaphores

            builtin = vars(__import__("_multiprocessing"))
            builtin.update(SemLock=semaphores.SemLock, sem_unlink=semaphores.unlink)


if __name__ == "_qgrade":
    sys.meta_path.insert(0, _MultiprocessingHook())
    if sys.argv[:1] == ["-m"]:
        # `python -m pip` and its like get stand-ins that need no network.
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "commands"))
