"""Archives made on the fly, the honest and the odd."""

import io
import json
import stat
import struct
import tarfile
import tempfile
import warnings
import zipfile
import zlib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from qgrader.archives import unpack
from qgrader.assignment import ArchiveRules
from qgrader.cli.app import make_app
from qgrader.errors import SubmissionError, UsageError

PROJECT = {
    "src/build.bash": b'#!/bin/bash\necho "python3 main.py"\n',
    "src/main.py": b"print('hello')\n" * 50,
    "src/my data/modèle.json": b"[1.5, 2.5]",
    "src/empty.txt": b"",
}


def zip_bytes(entries, method=zipfile.ZIP_DEFLATED):
    """`entries` is a mapping, or pairs of a name or ZipInfo and its content."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in entries.items() if isinstance(entries, dict) else entries:
            archive.writestr(name if isinstance(name, zipfile.ZipInfo) else zip_entry(name), content, method)
    return buffer.getvalue()


def zip_entry(name, mode=stat.S_IFREG | 0o644):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = mode << 16
    return entry


def raw_zip(name, content=b"x", *, packed=None, method=0, flags=0, size=None, extra=b""):
    """A zip of one entry, with any name bytes, method and claimed size."""
    packed = content if packed is None else packed
    size = len(content) if size is None else size
    shared = struct.pack(
        "<5H3I2H", 20, flags, method, 0, 33, zlib.crc32(content), len(packed), size, len(name), len(extra)
    )
    local = b"PK\x03\x04" + shared + name + extra + packed
    index = b"PK\x01\x02\x14\x00" + shared + bytes(14) + name + extra
    return local + index + b"PK\x05\x06" + struct.pack("<4H2IH", 0, 0, 1, 1, len(index), len(local), 0)


def tar_entry(name, kind, target="", **fields):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, target
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry


def symlink(name, target):
    return tar_entry(name, tarfile.SYMTYPE, target)


def tar_bytes(files, *others, **options):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", **options) as archive:
        for name, content in files.items():
            archive.addfile(tar_entry(name, tarfile.REGTYPE, size=len(content)), io.BytesIO(content))
        for entry in others:
            archive.addfile(entry)
    return buffer.getvalue()


def seven_zip_bytes(files, **options):
    py7zr = pytest.importorskip("py7zr")
    buffer = io.BytesIO()
    with py7zr.SevenZipFile(buffer, "w", **options) as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return buffer.getvalue()


def unpacked(tmp_path, source, unwrap=True, bare_model=False, **rules):
    """Unpack bytes or a path into a fresh folder, two levels below tmp_path."""
    place = Path(tempfile.mkdtemp(dir=tmp_path))
    if isinstance(source, bytes):
        (place / "upload.tar-1.gz").write_bytes(source)
        source = place / "upload.tar-1.gz"
    return unpack(source, place / "out", ArchiveRules(**rules), unwrap=unwrap, bare_model=bare_model)


def refusal(tmp_path, source, **rules):
    with pytest.raises(SubmissionError) as caught:
        unpacked(tmp_path, source, **rules)
    return caught.value.finding


def contents(submission):
    """What is on the disk, which must be what the submission lists and hold no links."""
    paths = list(submission.root.rglob("*"))
    assert not any(path.is_symlink() for path in paths)
    found = {
        path.relative_to(submission.root).as_posix(): path.read_bytes() for path in paths if not path.is_dir()
    }
    assert sorted(found) == submission.files
    return found


def pack(folder, output, *options):
    """The exit code and the JSON of `qgrade pack`, run in this process."""
    done = CliRunner().invoke(
        make_app(["pack"]), list(map(str, ["pack", folder, "-o", output, "--json", *options]))
    )
    return (2, None) if isinstance(done.exception, UsageError) else (done.exit_code, json.loads(done.stdout))
