"""Archives and compressed files: scramble what they hold, and pack it again."""

import bz2
import copy
import gzip
import io
import lzma
import re
import zipfile
import zlib

from qgrader.models.scramble.raw import scramble_array
from qgrader.models.scramble.scrambler import Scrambler, TooLarge

# The rest of a Stable-Baselines3 or Keras archive is settings, which their loaders validate.
_WEIGHTS_BESIDE = {"_stable_baselines3_version": ".pth", "model.weights.h5": ".h5"}
_TORCH_STORAGE = re.compile(r"[^/]*/(?:data|constants)/\d+")
_TORCH_RECORD = re.compile(r"[^/]*/(?:\.|version|byteorder|code/)")


def scramble_zip(data: bytes, scrambler: Scrambler) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w") as new:
        names = old.namelist()
        ending = next((ending for mark, ending in _WEIGHTS_BESIDE.items() if mark in names), "")
        torch = any(name.endswith("/data.pkl") for name in names)
        for member in old.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise TooLarge  # zipfile expands the other methods without a bound.
            with old.open(member) as file:
                content = file.read(max(scrambler.room, 0) + 1)
            name = member.filename
            if name.endswith(ending) and not (
                torch and (_TORCH_RECORD.match(name) or _TORCH_STORAGE.match(name))
            ):
                content = scrambler.inside(content, name)
            else:
                scrambler.spend(len(content))
                content = scramble_array(content, scrambler) if _TORCH_STORAGE.match(name) else content
            entry = copy.copy(member)
            entry.extra = b""
            new.writestr(entry, content, compresslevel=1)
    return result.getvalue()


def scramble_gzip(data: bytes, scrambler: Scrambler) -> bytes:
    return gzip.compress(_expand(gzip.open(io.BytesIO(data)), scrambler), 1, mtime=0)


def scramble_bzip2(data: bytes, scrambler: Scrambler) -> bytes:
    return bz2.compress(_expand(bz2.open(io.BytesIO(data)), scrambler), 1)


def scramble_xz(data: bytes, scrambler: Scrambler) -> bytes:
    container = lzma.FORMAT_XZ if data.startswith(b"\xfd") else lzma.FORMAT_ALONE
    return lzma.compress(_expand(lzma.open(io.BytesIO(data)), scrambler), container, preset=0)


def scramble_zlib(data: bytes, scrambler: Scrambler) -> bytes:
    return zlib.compress(
        scrambler.inside(zlib.decompressobj().decompress(data, max(scrambler.room, 0) + 1)), 1
    )


def _expand(file: io.BufferedIOBase, scrambler: Scrambler) -> bytes:
    with file:
        return scrambler.inside(file.read(max(scrambler.room, 0) + 1))
