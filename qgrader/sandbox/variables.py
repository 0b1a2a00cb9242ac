"""The environment variables of a submission. None comes from the grader's own."""

import os
import sys

from qgrader.assignment import Limits
from qgrader.sandbox.python import Python
from qgrader.sandbox.tools import toolchains
from qgrader.sandbox.workspace import Workspace

_FIXED = {
    "QGRADE": "1",
    "USER": "student",
    "LOGNAME": "student",
    "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "TERM": "xterm",  # `clear` and `tput` fail on a dumb one
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    "QT_QPA_PLATFORM": "offscreen",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
}


def variables(workspace: Workspace, python: Python, limits: Limits) -> dict[str, str]:
    java_options = (
        # One processor gets the serial collector, without clashing with one that the student names.
        "-XX:ActiveProcessorCount=1 -XX:-UsePerfData -Djava.awt.headless=true "
        f"-Xmx{max(limits.memory_megabytes * 3 // 4, 16)}m "
        f'-Djava.io.tmpdir="{workspace.temp}" -Duser.home="{workspace.home}"'
    )
    return {
        **_FIXED,
        "PATH": os.pathsep.join([str(python.folder / "bin"), *toolchains().path]),
        "HOME": str(workspace.home),
        "TMPDIR": str(workspace.temp),
        "PYTHONUSERBASE": str(python.folder),  # for a script that begins with #!/usr/bin/python3
        "JAVA_TOOL_OPTIONS": java_options,
    }
