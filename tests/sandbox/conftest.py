import shlex
import sys
from contextlib import ExitStack

import pytest

from qgrader.assignment import Environment, Limits
from qgrader.sandbox import open_sandbox
from tests.support import write_tree

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]


@pytest.fixture
def sandbox(tmp_path):
    """Opens sandboxes of the given files, with limits as keywords."""
    with ExitStack() as stack:

        def opener(files=None, environment=None, isolate=True, hidden=(), **limits):
            (tmp_path / "tree").mkdir(exist_ok=True)
            tree = write_tree(tmp_path / "tree", files or {})
            opened = open_sandbox(
                tree, Limits(**limits), environment or Environment(), isolate=isolate, hidden=hidden
            )
            return stack.enter_context(opened)

        yield opener


@pytest.fixture
def run(sandbox):
    """Runs a command, or Python code, to its end in a fresh sandbox."""

    def runner(command=None, *, code=None, seconds=20, idle=None, **options):
        box = sandbox(**options)
        with box.start(command or f"python -c {shlex.quote(code)}", "", stdin=False) as process:
            process.allow(seconds, idle)
            return process.wait()

    return runner
