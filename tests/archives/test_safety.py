"""Nothing is read or written outside the destination, and nothing gets past the limits."""

import bz2
import gzip
import os
import stat
import struct
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qgrader.errors import SubmissionError
from tests.archives.making import (
    PROJECT,
    contents,
    raw_zip,
    refusal,
    symlink,
    tar_bytes,
    tar_entry,
    unpacked,
    zip_bytes,
    zip_entry,
)
from tests.archives.test_forms import FORMS, deflate64, zstd
from tests.support import write_tree

MEGABYTE = 1 << 20


def warnings_of(submission):
    assert all((w.code, w.severity) == ("unsafe-path", "warning") for w in submission.warnings)
    return " ".join(warning.message for warning in submission.warnings)


@pytest.mark.parametrize("make", [zip_bytes, tar_bytes])
@pytest.mark.parametrize("name", ["../stray", "src/../../stray", "..\\stray", "{tmp}/stray", "C:\\stray"])
def test_a_name_that_leads_out_is_refused(tmp_path, make, name):
    stray = {name.format(tmp=tmp_path): b"x"}
    for files in (PROJECT | stray, stray | PROJECT):
        finding = refusal(tmp_path, make(files))
        assert finding.code == "unsafe-path"
        assert "stray" in finding.message
    assert all("out" in path.parts for path in tmp_path.rglob("stray"))


@pytest.mark.parametrize("start", ["../", "../../", "/", "C:/"])
def test_a_start_that_every_name_shares_is_dropped(tmp_path, start):
    submission = unpacked(tmp_path, tar_bytes({start + name: data for name, data in PROJECT.items()}))
    assert contents(submission) == PROJECT
    assert start in warnings_of(submission)


def test_links_inside_the_tree_become_copies(tmp_path):
    links = [
        symlink("first", "second"),
        symlink("second", "view/../real/a"),
        symlink("view", "real"),
        symlink("real/alias", "./a"),
        tar_entry("other/hard", tarfile.LNKTYPE, "real/a"),
        tar_entry("real/a", tarfile.LNKTYPE, "real/a"),
    ]
    submission = unpacked(tmp_path, tar_bytes({"real/a": b"1"}, *links))
    names = ["first", "second", "real/a", "real/alias", "view/a", "view/alias", "other/hard"]
    assert contents(submission) == dict.fromkeys(names, b"1")
    assert submission.warnings == []


def test_a_link_in_a_zip_keeps_the_run_bit(tmp_path):
    entries = [(zip_entry("run", stat.S_IFLNK), b"tool"), (zip_entry("tool", stat.S_IFREG | 0o4755), b"1")]
    submission = unpacked(tmp_path, zip_bytes(entries))
    assert contents(submission) == {"run": b"1", "tool": b"1"}
    assert (submission.root / "run").stat().st_mode & 0o7700 == 0o700


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
@pytest.mark.parametrize("target", ["{tmp}/private", "../../../private", "missing", ".", "", "src"])
def test_a_stray_link_is_skipped(tmp_path, kind, target):
    (tmp_path / "private").write_text("private")
    target = ".." if (kind, target) == (tarfile.SYMTYPE, "src") else target.format(tmp=tmp_path)
    submission = unpacked(tmp_path, tar_bytes(PROJECT, tar_entry("src/stray", kind, target)))
    assert contents(submission) == PROJECT
    assert "src/stray" in warnings_of(submission)


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "private").mkdir()
    entries = [(zip_entry("door", stat.S_IFLNK), str(tmp_path / "private")), ("door/note", b"x")]
    assert contents(unpacked(tmp_path, zip_bytes(entries))) == {"door/note": b"x"}
    assert not os.listdir(tmp_path / "private")


def test_links_in_a_circle_end(tmp_path):
    links = [symlink("x", "y"), symlink("y", "x"), symlink("a/b", "../b"), symlink("b/a", "../a")]
    submission = unpacked(tmp_path, tar_bytes({"a/1": b"", "b/2": b""}, *links))
    assert submission.files == ["a/1", "a/b/2", "b/2", "b/a/1"]
    assert "4 links" in warnings_of(submission)


def test_a_folders_pipes_and_stray_links_are_skipped(tmp_path):
    folder = write_tree(tmp_path / "work", {"a": "1"})
    os.mkfifo(folder / "pipe")
    (folder / "out").symlink_to(write_tree(tmp_path / "private", {"key": "private"}))
    (folder / "in").symlink_to(folder / "a")
    submission = unpacked(tmp_path, folder)
    assert contents(submission) == {"a": b"1", "in": b"1"}
    assert sorted(warning.path for warning in submission.warnings) == ["out", "pipe"]


@pytest.mark.parametrize(
    "entry",
    [
        tar_entry("device", tarfile.CHRTYPE),
        tar_entry("n" * 300, tarfile.REGTYPE),
        tar_entry("d/" * 3000 + "file", tarfile.REGTYPE),
    ],
)
def test_what_cannot_be_saved_is_skipped(tmp_path, entry):
    submission = unpacked(tmp_path, tar_bytes(PROJECT, entry))
    assert contents(submission) == PROJECT
    assert 0 < len(warnings_of(submission)) < 300


@pytest.mark.parametrize("form", ["zip", "tar", "folder"])
def test_the_limits_are_exact_and_junk_is_free(tmp_path, form):
    def make(files):
        files = files | {".git/pack": bytes(2 * MEGABYTE), "._a": b"junk"}
        if form == "folder":
            return write_tree(tmp_path / str(len(os.listdir(tmp_path))), files)
        return zip_bytes(files) if form == "zip" else tar_bytes(files)

    rules = {"max_files": 2, "max_megabytes": 1}
    assert unpacked(tmp_path, make({"a": bytes(MEGABYTE), "b": b""}), **rules).files == ["a", "b"]
    assert "1 MB" in refusal(tmp_path, make({"a": bytes(MEGABYTE), "b": b"1"}), **rules).message
    assert "2 files" in refusal(tmp_path, make(dict.fromkeys("abc", b"")), **rules).message


def pax(records, claimed=None):
    header = tar_entry("pax", tarfile.XHDTYPE, size=claimed or len(records)).tobuf()
    return header + records + bytes(-len(records) % 512) + tar_bytes(PROJECT)


def understated(method, compress):
    return raw_zip(b"a", packed=compress(bytes(30 * MEGABYTE)), method=method)


def wrapped(data, times):
    return wrapped(zip_bytes({"inner.zip": data}), times - 1) if times else data


def doubling_links():
    links = [symlink(f"d{level}/{side}", f"../d{level - 1}") for level in range(1, 30) for side in "ab"]
    return tar_bytes({"d0/x": b""}, *(tar_entry(f"d{n}", tarfile.DIRTYPE) for n in range(30)), *links)


HUGE_SPARSE = {"GNU.sparse.size": str(10**15), "GNU.sparse.map": "0,0"}
HUGE_WINDOW = b"\x5d" + struct.pack("<Iq", 1 << 30, -1) + bytes(20)
TOO_LARGE, DAMAGED = "archive-too-large", "damaged-archive"
PAST_THE_LIMITS = {
    "understated bzip2": (lambda: understated(12, bz2.compress), TOO_LARGE),
    "understated zstd": (lambda: understated(93, zstd.compress), TOO_LARGE),
    "understated deflate64": (lambda: understated(9, deflate64), TOO_LARGE),
    "long index": (
        lambda: zip_bytes([(f".git/{n}", b"") for n in range(11_000)], zipfile.ZIP_STORED),
        TOO_LARGE,
    ),
    "many folders": (lambda: zip_bytes({f"{n}/" + "d/" * 50: b"" for n in range(30)}), TOO_LARGE),
    "huge junk": (lambda: tar_entry(".git/x", tarfile.REGTYPE, size=10**12).tobuf() + bytes(512), TOO_LARGE),
    "sparse": (lambda: tar_bytes({}, tar_entry("a", tarfile.REGTYPE, pax_headers=HUGE_SPARSE)), TOO_LARGE),
    "huge name": (lambda: tar_entry("a", tarfile.GNUTYPE_LONGNAME, size=10**9).tobuf(), TOO_LARGE),
    "many pax records": (lambda: pax(b"6 a=b\n" * 100_000), TOO_LARGE),
    "overlapping pax records": (lambda: pax(b"2 " * 100_000 + b"="), DAMAGED),
    "pax of digits": (lambda: pax(b"500010 a=" + b"1" * 500_000 + b"\n"), DAMAGED),
    "negative size": (lambda: pax(b"14 size=-1024\n"), DAMAGED),
    "endless pax headers": (lambda: pax(b"6 a=b\n")[:1024] * 1500, DAMAGED),
    "huge window": (lambda: HUGE_WINDOW, "not-an-archive"),
    "copies of links": (lambda: tar_bytes({"a": bytes(MEGABYTE // 2 + 1)}, symlink("b", "a")), TOO_LARGE),
    "doubling links": (doubling_links, TOO_LARGE),
    "wrappers share a limit": (lambda: zip_bytes({"a.tar": tar_bytes({"a": bytes(600_000)})}), TOO_LARGE),
    "many wrappers": (lambda: wrapped(zip_bytes(PROJECT), 5), TOO_LARGE),
    "compressed zip of no stated size": (
        lambda: gzip.compress(b"PK\x03\x04" + bytes(2 * MEGABYTE)),
        TOO_LARGE,
    ),
}


@pytest.mark.parametrize("trick", PAST_THE_LIMITS)
def test_refused_in_little_memory_whatever_the_headers_claim(tmp_path, trick):
    make, code = PAST_THE_LIMITS[trick]
    data = make()
    tracemalloc.start()
    try:
        assert refusal(tmp_path, data, max_files=100, max_megabytes=1).code == code
        assert tracemalloc.get_traced_memory()[1] < 25 * MEGABYTE
    finally:
        tracemalloc.stop()
    assert sum(path.stat().st_size for path in tmp_path.glob("*/out/**/*") if path.is_file()) <= MEGABYTE


@st.composite
def damaged(draw, data):
    data = bytearray(data)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data.rstrip(b"\0"))))
        new = draw(st.binary(max_size=4) | st.just(b"\xff" * 4))
        data[start : start + draw(st.sampled_from([len(new), len(new), 0, 50, len(data)]))] = new
    return bytes(data)


@pytest.mark.parametrize(
    "form", ["zip", "bzip2 zip", "lzma zip", "tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst"]
)
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_archive_gives_a_finding_or_files(tmp_path, form, data):
    try:
        found = contents(unpacked(tmp_path, data.draw(damaged(FORMS[form]()))))
    except SubmissionError as error:
        assert error.finding.code in {
            DAMAGED,
            TOO_LARGE,
            "not-an-archive",
            "encrypted-archive",
            "unsafe-path",
        }
    else:
        # These formats have checksums, so what comes out is what went in.
        assert form in ("tar", "tar.zst") or set(found.values()) <= set(PROJECT.values())


NAMES = st.lists(
    st.sampled_from(["a", "b", "..", ".", "", "C:", "\\", "é", ".git"]), min_size=1, max_size=4
).map("/".join)
KINDS = st.sampled_from([tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE])


@settings(max_examples=150)
@given(entries=st.lists(st.builds(tar_entry, NAMES, KINDS, NAMES), max_size=6))
def test_any_names_and_links_stay_inside(tmp_path_factory, entries):
    place = tmp_path_factory.mktemp("names")
    try:
        contents(unpacked(place, tar_bytes({"a/b/b": b"1"}, *entries)))
    except SubmissionError as error:
        assert error.finding.code in {DAMAGED, "unsafe-path"}
    assert sorted(path.name for path in place.glob("*/*")) == ["out", "upload.tar-1.gz"]
    assert len(os.listdir(place)) == 1


@pytest.mark.parametrize("name", ["src/aux.py", "NUL", "a/b:stream", "what?", "a/.. /b", "dot./x"])
def test_a_name_that_windows_would_misread_is_skipped_there(tmp_path, monkeypatch, name):
    data = zip_bytes({"auxiliary.py": b"1", name: b"2"})
    assert name in unpacked(tmp_path, data).files
    monkeypatch.setattr("qgrader.archives.names.sys", type("sys", (), {"platform": "win32"}))
    submission = unpacked(tmp_path, data)
    assert (submission.files, submission.warnings[0].code) == (["auxiliary.py"], "unsafe-path")
