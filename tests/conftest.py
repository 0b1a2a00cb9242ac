import compileall
import os
import re
from pathlib import Path

from hypothesis import HealthCheck, settings

# As the command does: on matrices this small, BLAS threads only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Under PYTHONDONTWRITEBYTECODE, each of the hundreds of commands that the tests run would compile it all.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(__file__).parent.parent / "qgrader", quiet=1, rx=re.compile("overlays"))
