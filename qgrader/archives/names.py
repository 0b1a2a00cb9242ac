"""Entry names as different systems write them, turned into plain relative POSIX names."""

import posixpath
import re
import sys
import unicodedata
from collections.abc import Iterator

MAX_NAME_BYTES = 800
MAX_DEPTH = 64
_MAX_PART_BYTES = 255

_JUNK = re.compile(r"(?:^|/)(?:\._|(?:__MACOSX|\.DS_Store|\.git|\.hg|\.svn|Thumbs\.db|desktop\.ini)(?:/|\Z))")
# Windows takes these for a device or a stream, refuses them, or drops a last dot or space.
_NOT_ON_WINDOWS = re.compile(
    r'(?i)[<>:"|?*\x00-\x1f]|[. ](?:/|\Z)|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d|con(?:in|out)\$) *(?:[./]|\Z)'
)
_ANCHOR = re.compile(r"/*[A-Za-z]:/|/+|(?:\.\./)*")


def decode_name(raw: bytes, legacy: str) -> str:
    """Most tools write UTF-8 whether or not they say so; older ones write a code page."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode(legacy)


def tidy_name(name: str) -> str:
    """Forward slashes, composed accents, and text that can be saved and shown."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", decode_name(name.encode(errors="surrogateescape"), "latin-1"))
    return name.replace("\\", "/")


def split_name(written: str) -> tuple[str, str]:
    """The part that leads out of the tree (`../`, `/`, `C:/` or nothing), and a safe name below it."""
    rest = posixpath.normpath(tidy_name(written)) + "/"
    anchor = _ANCHOR.match(rest)
    assert anchor  # the pattern can match nothing
    return anchor[0], posixpath.normpath("/" + rest[anchor.end() :].lstrip("/"))[1:]


def is_junk(name: str) -> bool:
    """Whether a file manager or version control made it, not the student."""
    return _JUNK.search(name) is not None


def fits(name: str) -> bool:
    """Whether file systems can hold the name, with room for the work folder before it."""
    if sys.platform == "win32" and _NOT_ON_WINDOWS.search(name):
        return False
    raw = name.encode()
    parts = raw.split(b"/")
    short = len(raw) <= MAX_NAME_BYTES and max(map(len, parts)) <= _MAX_PART_BYTES
    return short and len(parts) <= MAX_DEPTH and b"\0" not in raw


def parents(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name
