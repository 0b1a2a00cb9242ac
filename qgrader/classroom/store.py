"""Finished results, kept so that a run can be killed and resumed, and a class re-scored."""

import hashlib
import os
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from qgrader.classroom.jobs import Options, Result, Verdict
from qgrader.classroom.output import OutputFolder, make_folder
from qgrader.classroom.rows import copy_name
from qgrader.classroom.works import Work


class Record(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """A result, and everything that it depends on."""

    verdict: Verdict
    work: str = ""  # its fingerprint
    rules: str = ""  # the assignment's mark
    total: float = 0
    options: Options = Options()
    sandbox: bool = True
    version: str = ""
    copies: str | None = None  # the folder
    stamp: str = ""  # of the report
    report_bytes: int = 0
    profile_bytes: int = 0
    # From 0.1.0: a hash of all that the result depends on, the page and the report, and the score shown.
    key: str = ""
    files: tuple[str, ...] = ()
    staff_score: float | None = None


class Kept(NamedTuple):
    """Our own copies, since people may edit those in students/."""

    report: bytes
    page: bytes


class ResultStore:
    def __init__(self, output: OutputFolder) -> None:
        self._output = output
        self._folder = os.path.join(output.state, "results-1")

    def folders(self) -> list[str]:
        return sorted(path.stem for path in Path(self._folder).glob("*.json"))

    def load(self, folder: str) -> Record | None:
        try:
            with open(self._path(folder, "json"), "rb") as file:
                record = msgspec.json.decode(file.read(), type=Record)
            # A power cut can leave a file empty.
            sizes = {"profile": record.profile_bytes, f"{record.stamp}.report": record.report_bytes}
            whole = all(
                os.stat(self._path(folder, kind)).st_size == size for kind, size in sizes.items() if size
            )
        except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            return None
        return record if whole else None

    def has_folder(self, name: str = "") -> bool:
        """Deleting a student's is how staff have them graded again, or dropped."""
        return os.path.isdir(f"{self._output.root}/students/{name}")

    def reserve(self, work: Work) -> None:
        make_folder(self._output.root / "students" / work.folder)

    def forget(self, folder: str) -> None:
        record = self.load(folder)
        for kind in ("json", "profile", f"{record.stamp if record else ''}.report"):
            Path(self._path(folder, kind)).unlink(missing_ok=True)

    def save(self, work: Work, record: Record, result: Result) -> Record:
        """A fresh result."""
        # The record goes first and comes back last, so that it never vouches for another result's files.
        self.forget(work.folder)
        self._output.publish(f"students/{work.folder}/report.json", result.report)
        self._output.store(Path(self._path(work.folder, "profile")), result.profile)
        record = self.with_copies(work, replace(record, profile_bytes=len(result.profile)), result.copies)
        return self.update(work, record, Kept(result.report, result.page))

    def with_copies(self, work: Work, record: Record, copies: dict[str, bytes]) -> Record:
        """Each submission has a folder of its own, so that none is lost, nor any remark written in it."""
        folder = f"students/{work.folder}/work-{work.fingerprint[1:9]}"
        for name, data in copies.items():
            if not (path := self._output.root / folder / copy_name(name)).exists():
                self._output.store(path, data)
        return replace(record, copies=folder, verdict=replace(record.verdict, files=list(copies)))

    def update(self, work: Work, record: Record, kept: Kept | None = None) -> Record:
        """The record changes in one step, so that a kill never costs a result that cannot be made again."""
        stale = record.stamp
        if kept:
            data = zlib.compress(msgspec.msgpack.encode(kept), 1)
            record = replace(record, stamp=hashlib.sha256(data).hexdigest()[:16], report_bytes=len(data))
            self._output.store(Path(self._path(work.folder, f"{record.stamp}.report")), data)
        self._output.store(Path(self._path(work.folder, "json")), msgspec.json.encode(record))
        if stale != record.stamp:
            Path(self._path(work.folder, f"{stale}.report")).unlink(missing_ok=True)
        return record

    def kept(self, work: Work, record: Record) -> Kept:
        data = Path(self._path(work.folder, f"{record.stamp}.report")).read_bytes()
        return msgspec.msgpack.decode(zlib.decompress(data), type=Kept)

    def profile(self, work: Work) -> bytes:
        return Path(self._path(work.folder, "profile")).read_bytes()

    def _path(self, folder: str, kind: str) -> str:
        return f"{self._folder}/{folder}.{kind}"
