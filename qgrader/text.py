"""Text that comes from other people: decoding it, and making it safe to show."""

import json
import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(?[0-~])")
# Controls other than tab and newline, direction overrides, and the stand-ins for undecodable file names.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Read a script or a settings file as any editor saves it: UTF-8, -16 or -32, with or without a mark.

    Their syntax is ASCII, so a legacy code page is not guessed at: a wrong guess could change what they do.
    """
    return data.decode(json.detect_encoding(data), errors="replace")


def printable(text: str) -> str:
    """Drop what could steer a terminal, so that a student's text stays text."""
    return _UNPRINTABLE.sub("\ufffd", _ESCAPE_SEQUENCE.sub("", text).replace("\r", ""))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
