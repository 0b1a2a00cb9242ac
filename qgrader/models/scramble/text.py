"""Numbers written out in data files and in source code."""

import base64
import contextlib
import re
from collections.abc import Callable

import numpy as np

from qgrader.filekinds import is_program_source
from qgrader.models.scramble.scrambler import FEWEST_WEIGHTS, MANY, Scrambler, run_lengths
from qgrader.models.scramble.spelling import (
    DECIMAL_COMMA,
    ENCODED,
    FLOAT,
    INTEGER,
    PACKED,
    is_literal,
    is_setting,
)

_HEADER_NUMBERS = 8
_LARGEST_SIZE = 1024
_VERSION = re.compile(r"[A-Za-z][ -]\d\.\d\Z")


def scramble_text(text: str, name: str, scrambler: Scrambler) -> str:
    text = ENCODED.sub(lambda match: _encoded(match[0], scrambler), text)
    if scrambler.eager:
        text = PACKED.sub(lambda run: "".join(run[0][at] for at in scrambler.draw(len(run[0]))[0]), text)
    source = is_program_source(name)
    pieces = FLOAT.split(text)
    if not source and "," in text and len(commas := DECIMAL_COMMA.split(text)) > 2 * len(pieces):
        pieces = commas
    floats = len(pieces) // 3
    text = _floats(pieces, is_literal if source else lambda before: not is_setting(before), scrambler)
    if floats < FEWEST_WEIGHTS or text.count("-") > 4 * floats:
        text = _integers(text, source, scrambler)
    return text


def _floats(pieces: list[str], may_change: Callable[[str], bool], scrambler: Scrambler) -> str:
    """`pieces` holds, over and over: what comes before a number, its sign, and its digits."""
    allowed = {before: may_change(before) for before in set(pieces[:-1:3])}
    places = 3 * np.flatnonzero([allowed[before] for before in pieces[:-1:3]]) + 2
    if len(places) and places[0] == 2 and _VERSION.search("".join(pieces[:3])[-8:]):
        places = places[1:]
    values = np.array([_value(pieces[at - 1] + pieces[at]) for at in places.tolist()])
    return _trade(pieces, places[scrambler.weights(values)].tolist(), scrambler, signed=True)


def _value(number: str) -> float:
    with contextlib.suppress(OverflowError):
        return float.fromhex(number) if "x" in number.lower() else float(number.replace(",", "."))
    return 0.0


def _integers(text: str, source: bool, scrambler: Scrambler) -> str:
    """Fixed-point weights, or a table of actions. Sizes come first, after a name, or on a short line."""
    pieces = INTEGER.split(text)
    signed = pieces[1::3].count("-") >= (MANY if source else 2)
    if not (signed and pieces[1::3].count("-") >= MANY) and not (scrambler.eager and signed >= source):
        return text
    befores = pieces[:-1:3]
    lines = np.cumsum(["\n" in before for before in befores], dtype=int)
    widths = np.bincount(lines)[lines]
    small = np.array([len(n) < 5 and int(n) <= _LARGEST_SIZE for n in pieces[2::3]], bool)
    small &= np.array([sign != "-" for sign in pieces[1::3]], bool)
    named = np.array([bool(re.search(r"[A-Za-z]", before)) for before in befores], bool)
    sizes = small & (named | ((widths <= 3) & (widths < widths.max(initial=0))))
    first_line = lines == lines[:1]
    if 2 * first_line.sum() < widths.max(initial=0):
        sizes |= first_line
    header = min(_HEADER_NUMBERS, len(small) // 4)
    sizes[:header] |= np.logical_and.accumulate(small[:header])
    if source:
        sizes |= np.array([not re.fullmatch(r"[\s{}\[\]]*,[\s{}\[\]]*", before) for before in befores], bool)
        sizes |= run_lengths(~sizes) < MANY
    return _trade(pieces, (3 * np.flatnonzero(~sizes) + 2).tolist(), scrambler, signed=signed)


def _trade(pieces: list[str], places: list[int], scrambler: Scrambler, *, signed: bool) -> str:
    """Numbers trade their digits as written, so each is still in the notation that its loader reads."""
    order, negative = scrambler.draw(len(places))
    digits = [pieces[at] for at in places]
    for at, other, minus in zip(places, order.tolist(), negative.tolist(), strict=True):
        pieces[at] = digits[other]
        if signed:
            pieces[at - 1] = "-" if minus else pieces[at - 1].strip("-")
    return "".join(pieces)


def _encoded(block: str, scrambler: Scrambler) -> str:
    """Base64 or hex, perhaps wrapped over lines. A checksum looks the same but holds no floats."""
    letters = "".join(block.split())
    is_hex = re.fullmatch(r"(?:[0-9a-fA-F]{2})+", letters)
    alphabet = b"-_" if "-" in letters or "_" in letters else None
    found = scrambler.found
    with contextlib.suppress(ValueError):
        data = bytes.fromhex(letters) if is_hex else base64.b64decode(letters, alphabet, validate=True)
        data = scrambler.inside(data)
        if scrambler.found - found >= max(FEWEST_WEIGHTS, len(data) // 200) and not scrambler.eager:
            letters = data.hex() if is_hex else base64.b64encode(data, alphabet).decode()
            width = len(block.split()[0])
            if gap := re.search(r"\s+", block):
                return gap[0].join(letters[at : at + width] for at in range(0, len(letters), width))
            return letters
    scrambler.found = found
    return block
