"""What many tests need: making submissions on the fly, and running the real command."""

import subprocess
import sys
from pathlib import Path

import pytest

from qgrader.assignment import FIRST_RUBRIC, Points
from qgrader.sandbox import find_tool

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "submissions_example"
QGRADE = str(Path(sys.executable).with_name("qgrade"))


def only(**points):
    """These checks, and no others."""
    return Points(**dict.fromkeys(Points.__struct_fields__, 0) | points)


FIVE_CHECKS = only(**FIRST_RUBRIC)
FIVE_CHECKS_TOML = "[points]\n" + "".join(
    f"{name} = {getattr(FIVE_CHECKS, name):g}\n" for name in Points.__struct_fields__
)


def needs(*tools):
    return pytest.mark.skipif(not all(map(find_tool, tools)), reason=f"needs {', '.join(tools)}")


def write_tree(folder, files):
    """Write {relative name: text or bytes} under a folder, and return the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def qgrade(*arguments, **options):
    command = [QGRADE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=150, **options)


def codes(result):
    """The finding codes of a report or of one check."""
    return [finding.code for finding in result.findings]
