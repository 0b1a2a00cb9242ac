"""Text that comes from other people: decoding it, and making it safe to show."""

import re
from collections.abc import Sequence
from math import inf

_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(?[0-~])")
# Controls other than tab and newline, direction overrides, and the stand-ins for undecodable file names.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def encoding_of(data: bytes) -> str:
    """The codec that reads these bytes and gives them back the same. A byte order mark stays in the text."""
    from charset_normalizer import from_bytes  # a tenth of start-up, and `--help` decodes nothing

    # Code and tables are no prose to judge an encoding by. With so small a sample, the first that fits wins.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    assert match, "Latin-1 fits any bytes"
    if match.encoding in ("utf_16", "utf_32"):
        return match.encoding + ("_le" if data.startswith(b"\xff") else "_be")
    return match.encoding


def decode(data: bytes) -> str:
    """A file's text as an editor saved it: UTF-8, UTF-16 or -32 with its mark, or else Windows-1252."""
    return data.decode(encoding_of(data)).removeprefix("\ufeff")


def printable(text: str) -> str:
    """Drop what could steer a terminal, so that a student's text stays text."""
    return _UNPRINTABLE.sub("\ufffd", _ESCAPE_SEQUENCE.sub("", text).replace("\r", ""))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown(name: str) -> str:
    """A name cut to a length that suits a message."""
    return name if len(name) <= 160 else f"{name[:100]}…{name[-50:]}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, as in "a, b and 3 more"."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + rest
