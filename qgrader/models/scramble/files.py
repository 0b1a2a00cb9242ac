"""Scrambling one file, in the format that its content shows."""

import contextlib
import re
import zlib

from qgrader.models.scramble import containers, tensors
from qgrader.models.scramble.hdf5 import scramble_hdf5
from qgrader.models.scramble.pickles import PICKLE, scramble_pickle
from qgrader.models.scramble.raw import scramble_unknown, shuffle_bytes
from qgrader.models.scramble.scrambler import FEWEST_WEIGHTS, Scrambler, TooLarge
from qgrader.models.scramble.spelling import encoding_of
from qgrader.models.scramble.text import scramble_text

_FORMATS = (
    (rb"PK\x03\x04", containers.scramble_zip),
    (rb"\x1f\x8b\x08", containers.scramble_gzip),
    (rb"BZh\d", containers.scramble_bzip2),
    (rb"\xfd7zXZ|\]\0\0", containers.scramble_xz),
    (rb"\x78[\x01\x5e\x9c\xda]", containers.scramble_zlib),
    (rb"\x93NUMPY", tensors.scramble_npy),
    (rb"\x89HDF", scramble_hdf5),
    (rb"(?s).{4}\0{4}\{", tensors.scramble_safetensors),
    (rb"\x08[\x01-\x20]", tensors.scramble_onnx),
    (PICKLE.pattern, scramble_pickle),
)


def scramble(data: bytes, name: str, seed: int) -> bytes:
    """The same file with other weights, such that whatever loaded it before still does."""
    for eager in (False, True):
        scrambler = Scrambler([seed, zlib.crc32(data)], _by_content, eager=eager)
        try:
            result = scrambler.inside(data, name)
        except TooLarge:
            break
        if scrambler.found >= FEWEST_WEIGHTS or eager:
            return result
    return shuffle_bytes(data, scrambler)


def _by_content(data: bytes, name: str, scrambler: Scrambler) -> bytes:
    for mark, rewrite in _FORMATS:
        if re.match(mark, data):
            found = scrambler.found
            try:
                return rewrite(data, scrambler)
            except TooLarge:
                raise
            except Exception:  # Damaged, or a format of its own that starts alike. Parsers raise anything.
                scrambler.found = found
    if encoding := encoding_of(data):
        with contextlib.suppress(UnicodeError):
            return scramble_text(data.decode(encoding), name, scrambler).encode(encoding)
    return scramble_unknown(data, scrambler)
