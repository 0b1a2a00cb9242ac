"""Copied into the submission's Python as `_qgrade` and imported as it starts. Keep to Python 3.8."""

import os
import sys

if __name__ == "_qgrade" and sys.argv[:1] == ["-m"]:
    # `python -m pip` and its like get stand-ins that need no network.
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "commands"))
