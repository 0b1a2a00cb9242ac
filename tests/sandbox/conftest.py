import shlex
import sys
import venv
from contextlib import ExitStack

import pytest

from qgrader.assignment import Environment, Limits
from qgrader.sandbox import box, open_sandbox
from tests.support import write_tree

if sys.platform == "linux":
    import landlockpy

    from qgrader.sandbox import jail
else:
    collect_ignore_glob = ["*"]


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


@pytest.fixture
def pretend(monkeypatch):
    """Changes the machine for one test, so that isolation is proved afresh."""
    box._proved_jail.cache_clear()
    yield monkeypatch.setattr
    box._proved_jail.cache_clear()


@pytest.fixture
def kernel(pretend):
    """Makes this kernel an older one, or one where something else already supervises."""

    def choose(abi, supervised=True):
        abi = min(abi, landlockpy.abi_version())
        policy = jail.policies()[0]._replace(landlock_abi=abi, supervised=supervised)
        pretend(landlockpy._syscall, "abi_version", lambda: abi)
        pretend(jail, "policies", lambda: [policy])

    return choose


@pytest.fixture
def course(tmp_path):
    """Gives an interpreter of the course's own that has these files, and promises these packages."""

    def install(files, *promised):
        venv.create(tmp_path / "course", symlinks=True)
        write_tree(next((tmp_path / "course").glob("lib/*/site-packages")), files)
        return Environment(promised, str(tmp_path / "course/bin/python"))

    return install
