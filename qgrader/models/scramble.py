"""Other numbers in the same format, to see whether a program's actions depend on a file."""

from contextlib import suppress
from zlib import crc32

import numpy as np

from qgrader.models import hdf5
from qgrader.models.formats import keras, npz, onnx, pytorch, safetensors, stable_baselines
from qgrader.models.refusals import Refusal, parsing
from qgrader.models.scrambling import pickles
from qgrader.models.scrambling.candidates import SOURCE, UTF_16, find_number_files, holds_numbers
from qgrader.models.scrambling.containers import MAX_UNPACKED, Members, open_container
from qgrader.models.scrambling.floats import scramble_binary, scramble_stored, shuffle_words
from qgrader.models.scrambling.text import is_text, scramble_text

__all__ = ["find_number_files", "scramble"]

_MAX_DEPTH = 4
# These find the arrays in a file as views, which can be changed in place.
_ARRAY_FINDERS = (npz.stored_arrays, pytorch.stored_arrays, safetensors.stored_arrays, onnx.stored_arrays)


def scramble(data: bytes, name: str, seed: int) -> bytes:
    """Give the weights random signs and rearrange them. Sizes, headers and checksums stay valid."""
    rng = np.random.default_rng([seed, crc32(name.encode(errors="replace"))])
    changed = _Scrambler(rng).file(data, name, 0)
    if changed == data:
        return _Scrambler(rng, last_resort=True).file(data, name, 0)
    return changed


class _Scrambler:
    def __init__(self, rng: np.random.Generator, last_resort: bool = False) -> None:
        self.rng = rng
        self.last_resort = last_resort
        self.room = MAX_UNPACKED

    def file(self, data: bytes, name: str, depth: int) -> bytes:
        if depth > _MAX_DEPTH or not data:
            return data
        # A file that only begins like a known format is treated as any other.
        with suppress(Refusal), parsing():
            if (changed := self._known_format(data, name, depth + 1)) is not None:
                return changed
        if is_text(data):
            return scramble_text(
                data, bool(SOURCE.search(name)), self.rng, lambda blob: self._blob(blob, depth)
            )
        return (shuffle_words if self.last_resort else scramble_binary)(data, self.rng)

    def _blob(self, content: bytes, depth: int) -> bytes:
        return self.file(content, "", depth + 1)

    def _known_format(self, data: bytes, name: str, depth: int) -> bytes | None:
        if (encoding := UTF_16.get(data[:2])) and is_text(text := data.decode(encoding).encode()):
            return self.file(text, name, depth).decode().encode(encoding)
        if container := open_container(data, self.room):
            members, pack = container
            self.room -= sum(map(len, members.values()))
            changed = self._members(members, depth)
            return pack(members | changed) if any(members[key] != changed[key] for key in changed) else data
        if data.startswith(hdf5.MAGIC):
            return hdf5.scramble_datasets(data, int(self.rng.integers(2**32)))
        copy = bytearray(data)
        for find_arrays in _ARRAY_FINDERS:
            if arrays := find_arrays(memoryview(copy)):
                for stored in arrays:
                    scramble_stored(stored, self.rng)
                    if self.last_resort and len(stored.raw) >= 64:
                        self.rng.shuffle(np.frombuffer(stored.raw, stored.dtype))
                return bytes(copy)
        start = npz.pickle_offset(data)
        if not self.last_resort and pickles.START.match(data, start):
            return data[:start] + pickles.scramble_pickle(
                data[start:], self.rng, lambda rest: self._blob(rest, depth)
            )
        return None

    def _members(self, members: Members, depth: int) -> Members:
        """New contents for the members that hold weights."""
        # These archives also describe their model, in numbers that must stay.
        for weights in (keras.WEIGHTS, stable_baselines.WEIGHTS):
            if weights in members:
                return {weights: self.file(members[weights], weights, depth)}
        storages = {
            name: bytearray(members[name]) for name in members if pytorch.STORAGE_NAME.fullmatch(name)
        }
        if arrays := pytorch.stored_members(members, storages):
            for stored in arrays:
                scramble_stored(stored, self.rng)
            return {name: bytes(content) for name, content in storages.items()}
        return {
            name: self.file(content, name, depth)
            for name, content in members.items()
            if not name or holds_numbers(content, name)
        }
