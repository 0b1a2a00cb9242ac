"""Source code as tokens that keep its structure and drop what a disguise changes."""

import re
from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

# Every repeat is possessive and every quote may stay open, so that time is linear on any bytes.
_NAME = rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*+"
_NUMBER = rb"\.?\d(?:[\w.]++|(?<=[eE])[-+])*+"
_NUMBER_LIST = _NUMBER + rb"(?:[\s\])}]*+,[\s\[({+-]*+" + _NUMBER + rb")*+"
_STRING = rb""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_LONG_STRING = rb'""".*?(?:"""|\Z)' + rb"|'''.*?(?:'''|\Z)"
_IGNORED = {
    "python": rb"#[^\n]*+|(?:from [\w.]++ )?import\b(?: *+\([^)]*+|[^\n;]*+)",
    "java": rb"//[^\n]*+|/\*.*?(?:\*/|\Z)|(?:import|package) [^\n;]*+|@\w++|this\b\.?",
    "cpp": rb"//[^\n]*+|/\*.*?(?:\*/|\Z)|#[^\n]*+|std::|this->",
}
_KEYWORDS = {
    "python": b"and as assert break class continue def del elif else except False finally for if in is "
    b"lambda None not or raise return True try while with yield",
    "java": b"boolean break case catch char class continue do double else extends false float for if int "
    b"long new null return switch throw true try void while",
    "cpp": b"auto bool break case catch char class continue delete do double else false float for if int "
    b"long new nullptr return struct switch template throw true try void while",
}
# Formatters add and remove these marks, and the words can be sprinkled anywhere without changing a thing.
_NOISE = frozenset(b"( ) ] { } , ; \\ const constexpr final inline private protected public static".split())
_SKIP, _IDENTIFIER, _ATTRIBUTE, _CONSTANT, _TEXT, _CALL = range(6)


class Tokens(NamedTuple):
    kinds: NDArray[np.int64]  # equal for all identifiers, for all numbers and for all strings
    echoes: NDArray[np.int64]  # how many tokens back the same identifier last stood, or 0
    lines: NDArray[np.int64]


# In a class, each file is read for the reference and again for similarity.
@lru_cache(maxsize=8)
def tokenize(data: bytes, language: str) -> Tokens:
    words = _pattern(language).findall(b"\n".join(data.removeprefix(b"\xef\xbb\xbf").splitlines()))
    number_of = {word: number for number, word in enumerate(dict.fromkeys(words))}
    numbers = np.fromiter(map(number_of.__getitem__, words), np.int64, len(words))
    keywords = frozenset(_KEYWORDS[language].split())
    ignored = re.compile(_IGNORED[language], re.DOTALL)
    kinds = np.array([_kind(word, keywords, ignored) for word in number_of], np.int64)[numbers]
    line_ends = np.array([word.count(b"\n") for word in number_of], np.int64)[numbers]
    lines = 1 + line_ends.cumsum() - line_ends

    # A bracket counts only where it calls something.
    calls = (numbers[1:] == number_of.get(b"(", -1)) & (kinds[:-1] == _IDENTIFIER)
    kinds[1:][calls] = _CALL
    kept = kinds != _SKIP
    kinds, numbers, lines = kinds[kept], numbers[kept], lines[kept]

    # A variable can be renamed while an attribute of the same name stays.
    attributes = np.flatnonzero((numbers[:-1] == number_of.get(b".", -1)) & (kinds[1:] == _IDENTIFIER)) + 1
    kinds[attributes] = _ATTRIBUTE
    numbers[attributes] += len(number_of)
    kept = numbers != number_of.get(b".", -1)
    kinds, numbers, lines = kinds[kept], numbers[kept], lines[kept]
    return Tokens(kinds, _echoes(numbers) * (kinds <= _ATTRIBUTE), lines)


@cache
def _pattern(language: str) -> re.Pattern[bytes]:
    strings = rb"[rbfuRBFU]{0,2}+(?:%s|%s)" % (_LONG_STRING, _STRING)
    choices = b"|".join((_IGNORED[language], strings, _NAME, _NUMBER_LIST, rb"\n\s*+|\S"))
    return re.compile(rb"[ \t]*+(%s|.|\Z)" % choices, re.DOTALL)


def _kind(word: bytes, keywords: frozenset[bytes], ignored: re.Pattern[bytes]) -> int:
    if word in _NOISE or not word.strip() or ignored.fullmatch(word) or word.endswith((b'"""', b"'''")):
        return _SKIP
    if word.endswith((b'"', b"'")):
        return _TEXT
    if word.lstrip(b".")[:1].isdigit():
        return _CONSTANT
    is_name = word[:1].isalpha() or word[0] == ord("_") or not word.isascii()
    return _IDENTIFIER if is_name and word not in keywords else crc32(word)


def _echoes(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    order = np.argsort(numbers, kind="stable")
    echoes = np.zeros_like(numbers)
    echoes[order[1:]] = np.diff(order) * (np.diff(numbers[order]) == 0)
    return echoes
