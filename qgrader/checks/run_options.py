"""How one submission is run, beyond what the assignment says."""

from pathlib import Path
from typing import NamedTuple


class RunOptions(NamedTuple):
    command: str | None = None
    isolate: bool = True
    # Kept unreadable even if they lie among the system's tools.
    hidden: tuple[Path, ...] = ()
