"""Which files could hold a model's numbers, in any format at all."""

import os
import re
from pathlib import Path

from qgrader.models.scrambling import pickles
from qgrader.models.scrambling.text import holds_weights, is_text

_SAMPLE_BYTES = 1 << 18
_MIN_BINARY_BYTES = 16
SOURCE = re.compile(r"\.(py|java|kt|scala|[ch](pp|xx|\+\+)?|cc|hh|inl|cs|js|ts|rs|go|rb|(ba)?sh|bat)$", re.I)
UTF_16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_NEVER = re.compile(
    r"(^|/)((site-packages|node_modules|__pycache__|\.idea|\.vscode)/"
    r"|(readme|licen[sc]e|requirements|makefile|cmakelists|pom\.xml|package-lock|gradle-wrapper|events\.out)[^/]*$)"
    r"|\.(md|rst|tex|svg|html?|css|ipynb|lock|pyc|docx|pptx|odt|sln|vcxproj|iml)$",
    re.I,
)
# Pictures, sound, film, fonts, documents and compiled code.
_NOT_NUMBERS = re.compile(
    rb"\x89PNG|\xff\xd8\xff[\xdb\xe0-\xee]|GIF8[79]a|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF|OggS|ID3[\2-\4]|....ftyp"
    rb"|\x1aE\xdf\xa3|OTTO|wOF[F2]|\0\x01\0\0\0.{7}[A-Z][A-Za-z/]{2}|%PDF|\x7fELF|\xca\xfe\xba\xbe|\xcf\xfa\xed\xfe|MZ\x90\0",
    re.S,
)
_LIKELY = re.compile(r"model|weight|dqn|net|table|policy|param|checkpoint|agent|brain|layer", re.I)
_UNLIKELY = re.compile(r"log|reward|score|loss|history|curve|result|test|replay", re.I)


def find_number_files(root: Path, files: list[str]) -> list[str]:
    """Files in any format that could hold a model's numbers, likeliest first."""
    found = []
    for name in files:
        if not _NEVER.search(name):
            with open(os.path.join(root, name), "rb") as file:
                if holds_numbers(file.read(_SAMPLE_BYTES), name):
                    found.append(name)
    return sorted(found, key=_rank)


def holds_numbers(data: bytes, name: str) -> bool:
    sample = data[:_SAMPLE_BYTES]
    if _NEVER.search(name) or _NOT_NUMBERS.match(sample):
        return False
    if sample[:2] in UTF_16:
        sample = sample.decode("utf-16", "replace").encode()
    if not is_text(sample) or pickles.START.match(sample):
        return len(sample) >= _MIN_BINARY_BYTES
    # A big table may begin with nothing but zeros.
    mostly_zeros = len(data) >= _SAMPLE_BYTES and sample.count(b"0") > len(sample) // 8
    return mostly_zeros or holds_weights(sample, bool(SOURCE.search(name)))


def _rank(name: str) -> tuple[bool, bool, bool, int, str]:
    is_log = bool(_UNLIKELY.search(name.rpartition("/")[2]))
    return is_log, bool(SOURCE.search(name)), not _LIKELY.search(name), name.count("/"), name
