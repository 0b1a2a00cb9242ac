"""HDF5 files, opened only in a worker process, and never past their own bytes."""

import io
from typing import NamedTuple

import numpy as np

from qgrader.models.activations import Array
from qgrader.models.refusals import MAX_ARRAYS, MAX_BYTES, Unsupported, require_at_most
from qgrader.models.worker import Worker

MAGIC = b"\x89HDF\r\n\x1a\n"


class Contents(NamedTuple):
    arrays: dict[str, Array]
    # By "group@attribute".
    texts: dict[str, list[str]]
    groups: list[str]


def read_contents(data: bytes, attributes: tuple[str, ...]) -> Contents:
    return Worker("pyfive").call(_contents, data, attributes)


def _contents(data: bytes, attributes: tuple[str, ...]) -> Contents:
    import pyfive

    contents, size = Contents({}, {}, []), 0
    waiting = [("", pyfive.File(io.BytesIO(data)))]
    for name, item in waiting:
        require_at_most(len(waiting), MAX_ARRAYS, "arrays")
        if isinstance(item, pyfive.Group):
            contents.groups.append(name)
            waiting += [(f"{name}/{key}".lstrip("/"), item[key]) for key in sorted(item)]
            for key in set(attributes).intersection(item.attrs):
                texts = np.atleast_1d(item.attrs[key]).tolist()
                contents.texts[f"{name}@{key}"] = [
                    text.decode() if isinstance(text, bytes) else str(text) for text in texts
                ]
        elif isinstance(item, pyfive.Dataset) and item.dtype.kind in "fiu":
            size += item.size * item.dtype.itemsize
            require_at_most(size, MAX_BYTES, "bytes")
            # pyfive would give zeros for an array that is stored elsewhere.
            if item.size and item.chunks is None and getattr(item.id, "data_offset", 0) > len(data):
                raise Unsupported("its numbers are in another file")
            contents.arrays[name] = np.array(item[()])
    return contents
