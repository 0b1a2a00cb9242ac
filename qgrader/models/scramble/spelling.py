"""How numbers are spelled in text, and what the words before one say about it."""

import re

# Each has two groups: the sign and the digits. Versions such as 1.2.3 and names such as fc1 do not match.
_START = r"(?=[-+.\d])(?<![\w.])([-+]?)"
_POWER = r"[eE][-+]?\d+"
FLOAT = re.compile(
    rf"{_START}(0[xX][\da-fA-F]++\.?[\da-fA-F]*+[pP][-+]?\d+|(?:\d++\.\d*+|\.\d++)(?:{_POWER})?+|\d++{_POWER})"
    r"(?=[fFdDL]?(?![\w.]))",
    re.ASCII,
)
DECIMAL_COMMA = re.compile(rf"{_START}(?<!\d,)(\d++,\d++(?:{_POWER})?+)(?![\w.]|,-?\d)", re.ASCII)
INTEGER = re.compile(rf"{_START}(?<![eEpP][-+])(\d++)(?![\w.])", re.ASCII)
ENCODED = re.compile(
    r"(?<![\w+/-])[\w+/-]{40,}+(?:\r?\n[\w+/-]{40,}+)*+(?:\r?\n[\w+/-]++(?==|\s*\Z))?={0,2}", re.ASCII
)
# A table with a character for each state, such as 0110 or LRRL.
PACKED = re.compile(r"\d{32,}|[LR]{32,}|[lr]{32,}|[TF]{32,}")

_SETTING = re.compile(
    r"(?:(?<![a-z])(?:lr|eps|tau|dt)|rate|epsilon|gamma|alpha|discount|dropout|momentum|decay|version|python)"
    r"(?:_[a-z]+)?[\"']?[ \t]*[:=>, ][ \t\"']*\Z",
    re.IGNORECASE,
)
_LITERAL = re.compile(r"(?:\A[fFdD]?|[\[{(,;:\"']|[\]\d]\s?=)\s*\Z")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def is_setting(before: str) -> bool:
    return bool(_SETTING.search(before[-32:]))


def is_literal(before: str) -> bool:
    """Whether a number in source code is an element of a table, and not a constant or part of a formula."""
    before = before.rstrip()
    return bool(_LITERAL.search(before[-4:]) or re.search(r"(?://|#).*\Z", before[-80:])) and not is_setting(
        before
    )


def is_text(data: bytes) -> bool:
    head = data[:4096]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) and head.count(0) > 0.4 * len(head):
        return True
    # A few floats may well hold no control byte, but they are not UTF-8.
    mostly_valid = head.isascii() or head.decode(errors="replace").count("\ufffd") * 10 < len(head)
    return mostly_valid and not _CONTROL.search(head) and b"\0" not in data
