"""The reference as the files of a submission."""

from pathlib import Path
from tempfile import TemporaryDirectory

import qlearner

import qgrader.games
from qgrader.archives import digest, write_archive
from qgrader.errors import UsageError

# The same as reference/build.bash, which is outside the installed package.
_BUILD_SCRIPT = b"""\
#!/usr/bin/env bash
# There is nothing to compile: the program is Python with numpy.
echo "To run: python3 -m qlearner"
"""


def export_reference(target: Path, force: bool) -> list[str]:
    """Write the archive, and return the names in it. Exporting twice to one name is harmless."""
    files = _reference_files()
    if target.is_file() and target.stat().st_size and not force:
        with TemporaryDirectory() as scratch:
            write_archive(fresh := Path(scratch, target.name), files)
            if digest(fresh) != digest(target):
                raise UsageError(
                    f"{target} exists already.", "Choose another name, or replace it with --force."
                )
    write_archive(target, files)
    return sorted(files)


def _reference_files() -> dict[str, bytes]:
    """A submission cannot import qgrader, so the games travel with it, as qlearner.games."""
    files = {"build.bash": _BUILD_SCRIPT}
    for package, place in ((qlearner, "qlearner"), (qgrader.games, "qlearner/games")):
        folder = Path(package.__path__[0])
        for path in (*folder.glob("*.py"), *folder.glob("models/*.json")):
            content = path.read_bytes().replace(b"from qgrader.games", b"from qlearner.games")
            files[f"{place}/{path.relative_to(folder).as_posix()}"] = content
    return files
