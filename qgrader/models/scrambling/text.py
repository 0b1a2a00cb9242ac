"""Scrambling numbers that are written out: in a data file, or as literal arrays in source code."""

import base64
import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from qgrader.models.activations import Array
from qgrader.models.scrambling.floats import CHUNK, weights_among

_PATTERN = rb"(?<![\w.+-])([-+]?(?:0[xX][\da-fA-F.]+[pP][-+]?\d+|%s))(?![\d.]|[^\WfFdDL]|[fFdDL]\w)"
_POINTED = re.compile(_PATTERN % rb"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_COMMA_NUMBER = rb"(?<!\d,)\d+,\d+(?:[eE][-+]?\d+)?(?!,-?\d)"
_WITH_COMMAS = re.compile(_PATTERN % (_COMMA_NUMBER + rb"|\d+(?:[eE][-+]?\d+)?"))
# What lies between the numbers of one array.
_PUNCTUATION = re.compile(rb"""(?:[fFdDL]|np\.float\d\d\()?(?:[\s,;|()\[\]{}"'\\]|np\.float\d\d|array)*+""")
# Base64 or hexadecimal, perhaps wrapped, or a list of bytes as xxd writes it.
_ENCODED = re.compile(
    rb"(?<![\w+/])(?:[\w+/-]{40,}+(?:(?:\r?\n[\w+/-]{40,}+)++(?:\r?\n[\w+/-]++(?![^=\r\n]))?)?={0,2}"
    rb"|(?:0x[\da-fA-F]{2}\b[\s,]*+){32,}+)"
)
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_AS_BASE64 = re.sub(rb"[\w+/-]", b"a", bytes(range(256)))
_MIN_SOURCE_NUMBERS = 16
_MIN_DATA_NUMBERS = 8
_HEADER_NUMBERS = 8
_PLENTY = 32
_HASH_BYTES = 64


def is_text(data: bytes) -> bool:
    return len(data.translate(None, _CONTROLS)) == len(data) and (
        data.decode(errors="replace").count("\ufffd") <= len(data) // 20
    )


def holds_weights(text: bytes, is_source: bool) -> bool:
    # Most files are ruled out by counting, which is far quicker than matching.
    if b"a" * 60 in text.translate(_AS_BASE64) or text.count(b"0x") >= 32:
        for blob in _ENCODED.finditer(text):
            content = _decoded(blob[0])[0]
            if len(content) > _HASH_BYTES and (not is_text(content) or holds_weights(content, False)):
                return True
    shape = text.translate(_AS_ZEROS, b"fFdDL.)]}" if is_source else b"")
    if (shape.count(b"0,") + shape.count(b"00000") if is_source else shape.count(b"0")) < _MIN_DATA_NUMBERS:
        return False
    _, chosen, precise = _read(text, is_source)
    if is_source:
        return len(chosen) >= _MIN_SOURCE_NUMBERS
    return len(chosen) >= _MIN_DATA_NUMBERS or precise >= 4


def scramble_text(text: bytes, is_source: bool, rng: Generator, inner: Callable[[bytes], bytes]) -> bytes:
    """`inner` scrambles what the text holds in base64 or hexadecimal."""

    def recode(blob: re.Match[bytes]) -> bytes:
        content, encode = _decoded(blob[0])
        return blob[0] if (changed := inner(content)) == content else encode(changed)

    if (recoded := _ENCODED.sub(recode, text)) != text:
        return recoded
    return b"".join(_scramble_chunk(chunk, is_source, rng) for chunk in _chunks(text))


def _chunks(text: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        cut = re.compile(rb"[\s;\]]|,(?=-|\d+\.)").search(text, start + CHUNK)
        end = cut.end() if cut else start + 2 * CHUNK
        yield text[start:end]
        start = end


def _scramble_chunk(text: bytes, is_source: bool, rng: Generator) -> bytes:
    pieces, chosen, _ = _read(text, is_source)
    tokens = [pieces[2 * index + 1] for index in chosen.tolist()]
    # Unsigned integers may be actions or indexes, which a sign would make illegal.
    signed = not all(map(bytes.isdigit, tokens))
    signs = rng.integers(0, 1 + signed, len(tokens)).tolist()
    for index, other, sign in zip(chosen.tolist(), rng.permutation(len(tokens)).tolist(), signs, strict=True):
        pieces[2 * index + 1] = b"-" * sign + tokens[other].lstrip(b"+-")
    return b"".join(pieces)


def _read(text: bytes, is_source: bool) -> tuple[list[bytes], Array, int]:
    """The text cut so that odd pieces are numbers, which of those are weights, and how many are precise."""
    commas = not is_source and len(re.findall(rb"\b" + _COMMA_NUMBER, text)) > 2 * text.count(b".")
    pieces = (_WITH_COMMAS if commas else _POINTED).split(text)
    tokens = pieces[1::2]
    if not tokens:
        return pieces, np.zeros(0, int), 0
    values = np.array([_value(token) for token in tokens])
    pointed = np.array([not token.lstrip(b"+-").isdigit() for token in tokens])
    is_joint = {gap: bool(_PUNCTUATION.fullmatch(gap)) for gap in set(pieces[2:-1:2])}
    follows = np.array([False, *(is_joint[gap] for gap in pieces[2:-1:2])])
    run = np.cumsum(~follows)
    in_array = np.bincount(run)[run] >= (_MIN_DATA_NUMBERS if is_source else 2)
    with np.errstate(all="ignore"):
        digits = np.abs(values) / 10 ** np.floor(np.log10(np.abs(values)) - 2)
        precise = pointed & (np.abs(digits - np.round(digits)) > 1e-3) & (values != np.round(values))
    floats = pointed & in_array
    if not is_source or floats.sum() < _MIN_SOURCE_NUMBERS:
        floats |= precise
    if not is_source and pointed.sum() >= max(_PLENTY, 2 * floats.sum()):
        floats = pointed  # Rounded weights, each under a key of its own.
    floats[floats] = weights_among(values[floats])
    if precise.sum() >= max(_PLENTY, floats.sum() / 2):  # Then a short number after a word is a setting.
        floats &= precise | follows | (values < 0) | np.append(precise[1:], False)
    integers = ~pointed & (in_array | (not is_source and len(tokens) >= 2 * _PLENTY))
    # A size is never negative, nor more than the count of numbers. Failing that, only a header can be told.
    no_size = integers & ((values < 0) | ((values > len(tokens)) & follows))
    integers = (no_size if no_size.sum() >= _HEADER_NUMBERS else integers) & (
        np.cumsum(integers) > _HEADER_NUMBERS
    )
    if is_source and integers.sum() < 3 * _PLENTY:  # Ordinary code has short lists of integers.
        integers[:] = False
    has_floats = floats.sum() >= min(_PLENTY, integers.sum() / 4)
    return pieces, np.flatnonzero(floats if has_floats else integers), int(precise.sum())


def _value(token: bytes) -> float:
    try:
        return float.fromhex(token.decode()) if b"x" in token.lower() else float(token.replace(b",", b"."))
    except (ValueError, OverflowError):
        return 0.0


def _decoded(blob: bytes) -> tuple[bytes, Callable[[bytes], bytes]]:
    """The bytes that a blob spells, and how to spell others in the same way."""
    if listed := re.findall(rb"0x([\da-fA-F]{2})\b[\s,]", blob + b" "):
        tail = blob[len(blob.rstrip(b", \t\r\n")) :]
        return bytes.fromhex(
            b"".join(listed).decode()
        ), lambda new: b",".join(b"0x%02x" % n for n in new) + tail
    if re.fullmatch(rb"(?:\s*[\da-fA-F]{2})*+", blob):
        return bytes.fromhex(blob.decode()), lambda new: _fitted(new.hex().encode(), blob)
    alphabet = b"-_" if b"-" in blob or b"_" in blob else b"+/"
    letters = b"".join(blob.split())
    whole = len(letters) // 4 * 4
    try:
        content = base64.b64decode(letters[:whole], alphabet)
    except ValueError:
        content = b""
    if len(set(letters)) < 16:  # A rule of dashes.
        content = b""
    return content, lambda new: _fitted(base64.b64encode(new, alphabet) + letters[whole:], blob)


def _fitted(letters: bytes, original: bytes) -> bytes:
    """Break the letters into lines as long as the original's."""
    width = len(original.split()[0]) if b"\n" in original else len(letters)
    return b"\n".join(letters[start : start + width] for start in range(0, len(letters), width))
