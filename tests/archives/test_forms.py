"""Every way of handing in the same files gives the same files, or a refusal that names the cause."""

import bz2
import gzip
import lzma
import os
import stat
import struct
import sys
import tarfile
import zipfile
import zlib

import inflate64
import pytest

from qgrader.archives import Submission, digest, unpack
from qgrader.archives.writing import write_archive
from qgrader.assignment import ArchiveRules
from qgrader.errors import GraderError, UsageError
from tests.archives.making import (
    PROJECT,
    contents,
    raw_zip,
    refusal,
    seven_zip_bytes,
    tar_bytes,
    tar_entry,
    unpacked,
    zip_bytes,
)
from tests.support import write_tree

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TAR = tar_bytes(PROJECT)
ZIP = zip_bytes(PROJECT)
JUNK = ["__MACOSX/src/._main.py", "src/._main.py", ".DS_Store", ".git/objects/x.o", "src/.git/build.bash"]

FORMS = {
    "zip": lambda: ZIP,
    "stored zip": lambda: zip_bytes(PROJECT, zipfile.ZIP_STORED),
    "bzip2 zip": lambda: zip_bytes(PROJECT, zipfile.ZIP_BZIP2),
    "lzma zip": lambda: zip_bytes(PROJECT, zipfile.ZIP_LZMA),
    "backslashes": lambda: zip_bytes({"src\\": b""} | {k.replace("/", "\\"): v for k, v in PROJECT.items()}),
    "decomposed accents": lambda: zip_bytes({k.replace("è", "e\u0300"): v for k, v in PROJECT.items()}),
    "zip with a root entry": lambda: zip_bytes({"/": b""} | PROJECT),
    "folder stored as an empty file": lambda: zip_bytes({"src": b""} | PROJECT | {"src/my data": b""}),
    "zip with junk": lambda: zip_bytes(PROJECT | dict.fromkeys(JUNK, b"junk")),
    "tar": lambda: TAR,
    "tar with junk": lambda: tar_bytes(dict.fromkeys(JUNK, b"junk") | PROJECT),
    "tar of dot": lambda: tar_bytes(
        {"./" + k: v for k, v in PROJECT.items()}, tar_entry(".", tarfile.DIRTYPE)
    ),
    "git archive": lambda: tar_bytes(PROJECT, pax_headers={"comment": "0123abcd" * 5}),
    "latin-1 tar": lambda: tar_bytes(PROJECT, format=tarfile.GNU_FORMAT, encoding="latin-1"),
    "tar.gz": lambda: gzip.compress(TAR),
    "padded tar.gz": lambda: gzip.compress(TAR) + bytes(5000),
    "tar.bz2": lambda: bz2.compress(TAR),
    "tar.bz2 in two streams": lambda: bz2.compress(TAR[:700]) + bz2.compress(TAR[700:]),
    "tar.xz": lambda: lzma.compress(TAR),
    "tar.lzma": lambda: lzma.compress(TAR, lzma.FORMAT_ALONE),
    "tar.zst": lambda: zstd.compress(TAR),
    "7z": lambda: seven_zip_bytes(dict.fromkeys(JUNK, b"junk") | PROJECT),
    "compressed twice": lambda: gzip.compress(gzip.compress(TAR)),
    "compressed zip": lambda: gzip.compress(ZIP),
    "zip in a zip": lambda: zip_bytes({"src/work.zip": ZIP, "__MACOSX/._work.zip": b"junk"}),
    "tar in a zip in a tar": lambda: tar_bytes({"src": zip_bytes({"a.tar": TAR})}),
    "zip beside a report": lambda: zip_bytes({"code.zip": ZIP, "Report.PDF": b"%PDF-1.7"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_files(tmp_path, form):
    submission = unpacked(tmp_path, FORMS[form]())
    assert contents(submission) == PROJECT
    assert submission.warnings == []


def test_zip64(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 20)
        data = zip_bytes(PROJECT)
    assert b"PK\x06\x06" in data
    assert contents(unpacked(tmp_path, data)) == PROJECT


def deflate64(data):
    deflater = inflate64.Deflater()
    return deflater.deflate(data) + deflater.flush()


@pytest.mark.parametrize(("method", "compress"), [(9, deflate64), (93, zstd.compress), (95, lzma.compress)])
def test_zip_methods_that_zipfile_lacks(tmp_path, method, compress):
    content = os.urandom(40_000) * 10  # repeats further back than plain Deflate can reach
    data = raw_zip(b"a", content, packed=compress(content), method=method)
    assert contents(unpacked(tmp_path, data)) == {"a": content}
    wrong = raw_zip(b"a", content[::-1], packed=compress(content), method=method)
    assert refusal(tmp_path, wrong).code == "damaged-archive"


def test_a_tar_from_before_the_ustar_mark(tmp_path):
    header = bytearray(tar_entry("a", tarfile.AREGTYPE).tobuf(tarfile.USTAR_FORMAT))
    header[257:] = bytes(255)
    header[148:156] = b"%06o\0 " % (sum(header[:148] + header[156:]) + 256)
    assert unpacked(tmp_path, bytes(header) + bytes(1024)).files == ["a"]


def test_a_tar_that_ends_in_a_zip_is_a_tar(tmp_path):
    files = PROJECT | {"src/model.zip": zip_bytes({"policy.pth": b"1"})}
    assert contents(unpacked(tmp_path, tar_bytes(files))) == files


def test_a_sparse_file_is_filled_in(tmp_path):
    headers = {"GNU.sparse.size": "10", "GNU.sparse.map": "8,2"}
    entry = tar_entry("holes", tarfile.REGTYPE, size=2, pax_headers=headers)
    data = entry.tobuf() + b"ab".ljust(2048, b"\0")
    assert contents(unpacked(tmp_path, data)) == {"holes": bytes(8) + b"ab"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_the_utf8_flag(tmp_path, encoding):
    assert unpacked(tmp_path, raw_zip("modèle".encode(encoding))).files == ["modèle"]


def test_a_name_in_another_code_page_comes_from_the_unicode_field(tmp_path):
    legacy, true = "модель".encode("cp866"), "модель".encode()
    extra = struct.pack("<HHBI", 0x7075, 5 + len(true), 1, zlib.crc32(legacy)) + true
    assert unpacked(tmp_path, raw_zip(legacy, extra=extra)).files == ["модель"]
    assert len(unpacked(tmp_path, raw_zip(legacy)).files) == 1


def test_the_later_of_two_entries_with_one_name_counts(tmp_path):
    assert contents(unpacked(tmp_path, zip_bytes([("a", b"old text"), ("./a", b"new")]))) == {"a": b"new"}


@pytest.mark.parametrize(
    "model",
    [
        {"archive/data.pkl": b"1", "archive/data/0": b"2"},
        {"config.json": b"{}", "model.weights.h5": b"1"},
        {"data": b"{}", "policy.pth": b"1"},
        {"W1.npy": b"1", "b1.npy": b"2"},
    ],
)
def test_a_model_is_not_a_wrapper(tmp_path, model):
    assert unpacked(tmp_path, zip_bytes({"model.zip": zip_bytes(model)})).files == ["model.zip"]
    with_script = zip_bytes({"all.zip": zip_bytes(model | {"build.bash": b""})})
    assert "build.bash" in unpacked(tmp_path, with_script).files


def test_an_archive_beside_code_or_with_unwrap_off_stays_closed(tmp_path):
    assert unpacked(tmp_path, zip_bytes({"a.zip": ZIP, "main.py": b""})).files == ["a.zip", "main.py"]
    assert unpacked(tmp_path, zip_bytes({"a.zip": ZIP}), unwrap=False).files == ["a.zip"]


def test_a_folder_is_copied_through_a_link_and_left_unchanged(tmp_path):
    folder = write_tree(tmp_path / "work", PROJECT | dict.fromkeys(JUNK, b"junk"))
    (tmp_path / "link").symlink_to(folder)
    assert contents(unpacked(tmp_path, tmp_path / "link")) == PROJECT
    wrapper = write_tree(tmp_path / "wrapper", {"work.zip": ZIP})
    assert contents(unpacked(tmp_path, wrapper)) == PROJECT
    assert os.listdir(wrapper) == ["work.zip"]


def test_a_folder_that_holds_the_destination(tmp_path):
    assert contents(unpacked(tmp_path, write_tree(tmp_path, PROJECT))) == PROJECT


REFUSED = {
    "rar 4": (b"Rar!\x1a\x07\x00" + bytes(40), "rar-archive", "RAR"),
    "rar 5 in a zip": (zip_bytes({"a.zip": b"Rar!\x1a\x07\x01\x00"}), "rar-archive", "RAR"),
    "empty": (b"", "not-an-archive", "empty"),
    "pdf": (b"%PDF-1.7\n" + ZIP, "not-an-archive", "PDF"),
    "source": (b"print(1)\n", "not-an-archive", "text"),
    "compressed source": (gzip.compress(b"print(1)\n"), "not-an-archive", "one compressed file"),
    "ppmd": (raw_zip(b"a", method=98), "not-an-archive", "compression method"),
    "password": (raw_zip(b"a", flags=1), "encrypted-archive", "password"),
    "half a zip": (ZIP[: len(ZIP) // 2], "damaged-archive", "cut short"),
    "tar cut in a file": (TAR[:1700], "damaged-archive", "src/main.py"),
    "tar cut between files": (TAR[:1024], "damaged-archive", "cut short"),
    "tar with a bad header": (TAR[:1024] + b"?" + TAR[1025:], "damaged-archive", "corrupted"),
    "tar.gz with a bad checksum": (gzip.compress(TAR)[:-8] + bytes(8), "damaged-archive", "corrupted"),
    "overstated size": (raw_zip(b"a", b"abc", size=9), "damaged-archive", "cut short"),
    "file, then folder": (zip_bytes({"a": b"1", "a/b": b"2"}), "damaged-archive", "both a file and a folder"),
    "folder, then file": (zip_bytes({"a/b": b"2", "a": b"1"}), "damaged-archive", "both a file and a folder"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refusals_name_the_cause(tmp_path, form):
    data, code, words = REFUSED[form]
    finding = refusal(tmp_path, data)
    assert (finding.code, finding.severity) == (code, "error")
    assert words in finding.message


def test_a_missing_path_and_a_pipe_are_not_archives(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("missing", "pipe"):
        assert refusal(tmp_path, tmp_path / name).code == "not-an-archive"
        assert digest(tmp_path / name) == ""


def test_bad_7z_archives(tmp_path):
    assert refusal(tmp_path, seven_zip_bytes(PROJECT, password="secret")).code == "encrypted-archive"
    data = seven_zip_bytes(PROJECT)
    assert refusal(tmp_path, data[:40] + b"????" + data[44:]).code == "damaged-archive"
    assert refusal(tmp_path, data, max_files=2).code == "archive-too-large"


def test_7z_is_read_the_same_beside_the_folder_that_it_was_made_from(tmp_path, monkeypatch):
    (tmp_path / "python").symlink_to(sys.executable)
    monkeypatch.chdir(tmp_path)
    assert unpacked(tmp_path, seven_zip_bytes({"python": b"x"})).files == ["python"]


def test_7z_without_the_extra_is_the_graders_fault(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "py7zr", None)
    with pytest.raises(GraderError, match="py7zr"):
        unpacked(tmp_path, b"7z\xbc\xaf\x27\x1c" + bytes(40))


def test_a_full_disk_is_the_graders_fault(tmp_path, monkeypatch):
    real_open = os.open
    monkeypatch.setattr(os, "open", lambda *_: real_open("/dev/full", os.O_WRONLY))
    (tmp_path / "a.zip").write_bytes(ZIP)
    with pytest.raises(GraderError, match="No space"):
        unpack(tmp_path / "a.zip", tmp_path / "out", ArchiveRules())


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["a/b/build.bash", "z/build.bash"], "z/build.bash"),
        (["build.bat", "build.bash"], "build.bash"),
        (["a/build.bash", "build.bat"], "build.bat"),
        (["BUILD.BASH", "build.bat"], "BUILD.BASH"),
        (["Src/Build.bash", "Src/build.bash"], "Src/build.bash"),
        (["rebuild.bash", "build.bash/notes"], None),
    ],
)
def test_which_build_script_counts(tmp_path, names, chosen):
    assert Submission(tmp_path, names).build_script() == chosen


@pytest.mark.parametrize("extension", ["zip", "tar", "tgz", "TAR.GZ", "tar.bz2", "tar.xz"])
def test_written_archives_are_reproducible_and_keep_run_bits_and_empty_folders(tmp_path, extension):
    folder = write_tree(tmp_path / "work", PROJECT)
    (folder / "src/build.bash").chmod(0o700)
    write_archive(tmp_path / f"a.{extension}", PROJECT | {"bin/": b""})
    write_archive(tmp_path / f"b.{extension}", {"bin/": folder} | {name: folder / name for name in PROJECT})
    assert digest(tmp_path / f"a.{extension}") == digest(tmp_path / f"b.{extension}") != ""
    submission = unpacked(tmp_path, tmp_path / f"a.{extension}")
    assert contents(submission) == PROJECT
    assert (submission.root / "bin").is_dir()
    runnable = [name for name in PROJECT if (submission.root / name).stat().st_mode & stat.S_IXUSR]
    assert runnable == ["src/build.bash"]


def test_a_failed_write_leaves_the_old_archive(tmp_path):
    (tmp_path / "a.zip").write_bytes(ZIP)
    with pytest.raises(FileNotFoundError):
        write_archive(tmp_path / "a.zip", {"a": tmp_path / "missing"})
    with pytest.raises(UsageError, match=r"\.zip"):
        write_archive(tmp_path / "a.rar", PROJECT)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [ZIP]


def test_a_folders_digest_follows_names_and_contents_but_not_junk(tmp_path):
    variants = [{"a": "1"}, {"a": "1", ".DS_Store": "x"}, {"a": "2"}, {"b": "1"}, {"a": "1", "b": ""}]
    first, with_junk, *others = (
        digest(write_tree(tmp_path / str(n), files)) for n, files in enumerate(variants)
    )
    assert first == with_junk
    assert len({first, *others}) == 4


@pytest.mark.parametrize(
    ("page", "name"),
    [("gbk", "数据/模型.json"), ("cp932", "モデル.json"), ("cp866", "модель.json"), ("cp850", "nø.json")],
)
@pytest.mark.parametrize("is_named", [True, False])
def test_the_source_shows_which_code_page_the_names_are_in(tmp_path, page, name, is_named):
    raw = name.encode(page)
    source = f"open('{name if is_named else 'é'}')".encode()
    data = zip_bytes({"main.py": source, "?" * len(raw): b"1"}).replace(b"?" * len(raw), raw)
    assert contents(unpacked(tmp_path, data)) == {
        "main.py": source,
        name if is_named else raw.decode("cp437"): b"1",
    }
