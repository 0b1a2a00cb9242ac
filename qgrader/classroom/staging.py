"""From the files that one student uploaded to the one archive or folder that is graded."""

import os
import shutil
from pathlib import Path

from qgrader.archives import unpack
from qgrader.archives.submission import is_build_script
from qgrader.assignment import ArchiveRules
from qgrader.classroom.names import is_archive_name, is_document, is_project_file
from qgrader.errors import SubmissionError
from qgrader.filekinds import language_of
from qgrader.text import printable

_MAX_ARCHIVES_TRIED = 10


def stage(files: dict[str, Path], scratch: Path, rules: ArchiveRules) -> tuple[Path, str | None]:
    """What to grade, and any doubt that it is all that the student meant. Later files are the newer."""
    folder = scratch / "submission"
    if len(files) == 1 and (only := next(iter(files.values()))).is_dir():
        folder = only
        loose = _files_under(folder)
    else:
        folder.mkdir()
        for name, path in files.items():
            if path.is_dir():
                shutil.copytree(path, folder / name, symlinks=True)
            else:
                shutil.copy(path, folder / name)
        loose = [found for name in files for found in _files_under(folder / name)]
    if not loose:
        return folder, "No file was handed in, though a link or a comment may have been."
    has_script = any(is_build_script(path.name) for path in loose)
    if has_script and any(is_project_file(path.name) for path in loose):
        return folder, None
    if len(loose) == 1 and not has_script and not language_of(loose[0].name):
        return loose[0], None

    archives = [path for path in loose if is_archive_name(path.name)]
    tried = (archives or loose)[-_MAX_ARCHIVES_TRIED:]
    complete = [path for path in tried if _holds_build_script(path, scratch / "trial", rules)]
    if not complete and (has_script or not archives):
        return folder, None
    chosen = (complete or archives)[-1]
    left_out = [path.name for path in loose if path != chosen and not is_document(path.name)]
    if left_out and not complete and chosen.parent != folder:
        return folder, None  # a project with no build script, which happens to hold an archive
    shown = ", ".join(left_out[:5]) + (", …" if len(left_out) > 5 else "")
    return chosen, printable(f"Only {chosen.name} was graded, not {shown}.") if left_out else None


def _files_under(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        found += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    # A link may lead out of the student's folder.
    return [file for file in found if not file.is_symlink() and file.is_file()]


def _holds_build_script(path: Path, trial: Path, rules: ArchiveRules) -> bool:
    try:
        return unpack(path, trial, rules).build_script() is not None
    except SubmissionError:
        return False
    finally:
        shutil.rmtree(trial, ignore_errors=True)
