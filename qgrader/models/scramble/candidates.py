"""Finding the files that could hold a model. One too many costs little; one too few costs a grade."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from qgrader.filekinds import is_compiled, is_program_source
from qgrader.models.refusals import MAX_BYTES
from qgrader.models.scramble.scrambler import FEWEST_WEIGHTS, MANY, SMALLEST_LAYER
from qgrader.models.scramble.spelling import (
    ENCODED,
    FLOAT,
    INTEGER,
    PACKED,
    is_literal,
    is_setting,
    is_text,
)
from qgrader.models.unpickling import PICKLE
from qgrader.text import decode

_HEAD_BYTES = 4096
_TEXT_BYTES = 1 << 20
_MEDIA = re.compile(
    rb"%PDF|\x89PNG|\xff\xd8\xff[\xdb-\xef]|GIF8[79]a|RIFF|II\*\0|MM\0\*|BM.{4}\0{4}|.{4}ftyp|\x1aE\xdf\xa3|OggS|ID3[\2-\4]"
    rb"|wOF[F2]|\xd0\xcf\x11\xe0",
    re.DOTALL,
)
_NEVER = re.compile(
    r"\.(?:svg|eps|ipynb|jar|whl|docx|pptx|od[tp]|ttf|otf|ico|lock|pem)\Z|tfevents", re.IGNORECASE
)
_PROSE_OR_BUILD = re.compile(
    r"(?:\A|/)(?:readme|licen[cs]e|requirements|makefile|cmakelists|dockerfile|pom\.xml|\.git)[^/]*\Z"
    r"|(?:pyproject\.toml|setup\.cfg|environment\.ya?ml|package(?:-lock)?\.json|pipfile)\Z"
    r"|\.(?:md|rst|tex|html?|css|bash|sh|bat|gradle|cmake)\Z",
    re.IGNORECASE,
)
_MODEL_NAME = re.compile(r"model|weight|net|dqn|polic|param|agent|table|best|layer", re.IGNORECASE)
_RECORD_NAME = re.compile(r"log|reward|score|loss|histor|result|metric|stat", re.IGNORECASE)
_ONLY_NUMBERS = re.compile(r"[-+\d\s.,;:|eE\[\](){}]*")
_TABLE = re.compile(rf"[\[{{(](?:[\s\[\]{{}}(),]*+-?\d[\d.]*+f?\s*+[,\]}}]){{{MANY}}}")


def find_number_files(root: Path, files: list[str]) -> list[str]:
    """Files in any format that could hold a model's numbers, likeliest first."""
    found = [name for name in files if not _NEVER.search(name) and _could_hold_weights(root, name)]
    return sorted(found, key=_unlikeliness)


def too_large_to_scramble(root: Path, files: list[str]) -> list[str]:
    """If one of these may be the model, nothing shows that the program does not use it."""
    return [name for name in files if (root / name).stat().st_size > MAX_BYTES]


def _unlikeliness(name: str) -> tuple[bool, bool, bool]:
    base = name.rpartition("/")[2]
    return is_program_source(name), bool(_RECORD_NAME.search(base)), not _MODEL_NAME.search(name)


def _could_hold_weights(root: Path, name: str) -> bool:
    with open(os.path.join(root, name), "rb", buffering=0) as file:
        data = file.read(_HEAD_BYTES)
        if _MEDIA.match(data) or is_compiled(name, data):
            return False
        if not is_text(data):
            return len(data) >= SMALLEST_LAYER and bool(data.strip(b"\0"))
        if len(data) == _HEAD_BYTES:
            if not is_program_source(name) and _is_numeric(decode(data)):
                return True
            data += file.read(_TEXT_BYTES)
    text = decode(data)
    if _PROSE_OR_BUILD.search(name):
        return _is_numeric(text)
    if is_program_source(name):
        return _has_table(text) or _has_encoded(text, 200)
    if not is_text(data):
        return True  # Binary data after a long text header.
    pickled = bool(PICKLE.match(data)) and data.endswith(b".")
    return pickled or _is_numeric(text) or _has_weights(text) or _has_encoded(text, 40)


def _is_numeric(text: str) -> bool:
    """Numbers and little else."""
    head = text[:_HEAD_BYTES]
    if _ONLY_NUMBERS.fullmatch(head):
        # A few small whole numbers are the sizes of layers.
        fewest = FEWEST_WEIGHTS if re.search(r"[-.]|\d{5}|\d,\d+[\s;]\d", head) else SMALLEST_LAYER
        return _at_least(fewest, re.finditer(r"\d[\d.]*", head)) or len(head.strip()) > 2 * MANY
    letters = len(re.sub(r"[^A-Za-z]+", "", head))
    return letters * 4 < len(head) and _at_least(SMALLEST_LAYER, INTEGER.finditer(head))


def _has_weights(text: str) -> bool:
    """A few long numbers, or more short ones, that are not named as settings."""
    evidence = 0
    for before, digits in _floats(text):
        if not is_setting(before):
            evidence += 4 if _is_long(digits) else 1 if re.search(r"[A-Za-z]", before) else 3
            if evidence >= 13:
                return True
    return bool(_TABLE.search(text) or PACKED.search(text))


def _has_table(source: str) -> bool:
    long = (digits for before, digits in _floats(source) if _is_long(digits) and is_literal(before))
    # Short numbers are weights only in bulk and with both signs.
    return _at_least(SMALLEST_LAYER, long) or any(
        table[0].count("-") >= FEWEST_WEIGHTS and len(set(re.findall(r"[\d.]+", table[0]))) > SMALLEST_LAYER
        for table in _TABLE.finditer(source)
    )


def _has_encoded(text: str, shortest: int) -> bool:
    blocks = (match[0] for match in ENCODED.finditer(text) if len(match[0]) >= shortest)
    # Neither a rule of dashes, a long name nor a checksum.
    return any(
        len(re.findall(r"\d|[a-z][A-Z]{2}", block[:400])) > 2
        and not re.fullmatch(r"[\da-f]{40}|[\da-f]{64}", block)
        for block in blocks
    )


def _floats(text: str) -> Iterator[tuple[str, str]]:
    end = 0
    for match in FLOAT.finditer(text):
        yield text[end : match.start()], match[2]
        end = match.end()


def _is_long(digits: str) -> bool:
    return len(digits.lower().partition("e-")[0].replace(".", "").strip("0")) > 3


def _at_least(count: int, items: Iterator[object]) -> bool:
    return len(list(islice(items, count))) == count
