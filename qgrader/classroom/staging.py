"""From the files that one student uploaded to the one that is graded, and to copies for staff."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from qgrader.archives import Submission, unpack
from qgrader.archives.budget import Budget
from qgrader.archives.formats import holds_files
from qgrader.archives.submission import is_build_script
from qgrader.assignment import ArchiveRules, Assignment
from qgrader.classroom.names import is_archive_name, is_document, is_project_file
from qgrader.classroom.rows import copy_name
from qgrader.errors import SubmissionError
from qgrader.filekinds import is_own_source, is_program_source
from qgrader.text import listed, printable

_MAX_ARCHIVES_TRIED = 10
_MAX_COPIES = 60
_MAX_SOURCE_BYTES = 2_000_000
_MAX_DOCUMENT_BYTES = 50_000_000
_NOT_WRITTEN_BY_HAND = re.compile(r"(?i)(^|/)(\.|licen[cs]e|requirements|(site-packages|node_modules|venv)/)")


def stage(files: dict[str, Path], scratch: Path, assignment: Assignment) -> tuple[Path, str | None]:
    """What to grade, and any doubt that it is all that the student meant. Later files are the newer."""
    rules = assignment.archive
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
    if len(loose) == 1 and not has_script and not is_program_source(loose[0].name):
        return loose[0], None

    archives = [path for path in loose if is_archive_name(path.name)]
    if not assignment.runs_code:
        # A model may be a zip. Loose models are left together, for the source or staff to choose from.
        archives = [path for path in archives if _is_packed_folder(path, rules)]
        if not archives:
            return folder, None
    tried = (archives or loose)[-_MAX_ARCHIVES_TRIED:]
    complete = [path for path in tried if _holds_build_script(path, scratch / "trial", rules)]
    if not complete and (has_script or not archives):
        return folder, None
    chosen = (complete or archives)[-1]
    left_out = [path.name for path in loose if path != chosen and not is_document(path.name)]
    if left_out and not complete and chosen.parent != folder:
        return folder, None  # a project with no build script, which happens to hold an archive
    return chosen, printable(f"Only {chosen.name} was graded, not {listed(left_out)}.") if left_out else None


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


def _is_packed_folder(path: Path, rules: ArchiveRules) -> bool:
    try:
        return holds_files(path, Budget(rules))
    except SubmissionError:
        return True  # a broken one, which the student should be told of


def unpack_layers(source: Path, scratch: Path, assignment: Assignment) -> list[Submission]:
    """The last is what was graded. Before it comes an archive around it, which may hold the report."""
    layers: list[Submission] = []
    opened = partial(unpack, source, rules=assignment.archive, bare_model=not assignment.runs_code)
    with suppress(SubmissionError):
        layers.append(opened(scratch / "outer", unwrap=False))
        if sum(not is_document(name) for name in layers[0].files) <= 1:
            layers.append(opened(scratch / "inner"))
    return layers


def copies_for_staff(
    files: dict[str, Path], unpacked: list[Submission], relevant: Collection[str]
) -> dict[str, bytes]:
    """The source and the documents, those beside an archive too. What findings name comes first."""
    found = {name: layer.root / name for layer in unpacked for name in layer.files}
    for name, path in files.items():
        for file in _files_under(path):
            inner = name if file == path else file.relative_to(path).as_posix()
            found.setdefault(inner, file)

    def is_source(name: str) -> bool:
        return is_own_source(name) or name.lower().endswith((".ipynb", ".tex"))

    def is_paper(name: str) -> bool:
        has_kind = "." in name.rpartition("/")[2] or name.lower().endswith("readme")
        return is_document(name) and has_kind and not _NOT_WRITTEN_BY_HAND.search(name)

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        is_report = name.lower().endswith((".pdf", ".doc", ".docx", ".odt", ".md", ".ipynb"))
        return name not in relevant, not is_report, not is_source(name), name.count("/")

    room = {True: _MAX_SOURCE_BYTES, False: _MAX_DOCUMENT_BYTES}
    wanted = {copy_name(name): name for name in reversed(found) if is_source(name) or is_paper(name)}
    copies = {}
    for name in sorted(sorted(wanted.values()), key=rank)[:_MAX_COPIES]:
        is_code, size = is_own_source(name) and not name.endswith(".ipynb"), found[name].stat().st_size
        if size <= room[is_code]:
            room[is_code] -= size
            copies[printable(name)] = found[name].read_bytes()
    return copies
