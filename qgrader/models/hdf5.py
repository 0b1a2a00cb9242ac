"""HDF5 files, opened only in a worker process, and never past their own bytes."""

import io
from typing import Any, NamedTuple

import numpy as np

from qgrader.models.activations import Array
from qgrader.models.refusals import MAX_ARRAYS, MAX_BYTES, Unsupported, require_at_most

MAGIC = b"\x89HDF\r\n\x1a\n"
# Deflate, shuffle, Fletcher-32 and LZF. Any other filter would send the library looking for a plugin.
_BUILT_IN_FILTERS = {1, 2, 3, 32000}


class Contents(NamedTuple):
    arrays: dict[str, Array]
    # By "group@attribute".
    texts: dict[str, list[str]]
    groups: list[str]


def read_contents(data: bytes, attributes: tuple[str, ...]) -> Contents:
    from qgrader.models.worker import Worker

    return Worker("h5py").call(_contents, data, attributes)


def _contents(data: bytes, attributes: tuple[str, ...]) -> Contents:
    import h5py

    with h5py.File(io.BytesIO(data), "r") as file:
        groups, datasets = _walk(file)
        texts = {
            f"{name}@{key}": [
                item.decode() if isinstance(item, bytes) else str(item)
                for item in np.atleast_1d(group.attrs[key]).tolist()
            ]
            for name, group in groups.items()
            for key in attributes
            if key in group.attrs
        }
        arrays = {name: np.asarray(dataset[()]) for name, dataset in datasets.items()}
        return Contents(arrays, texts, list(groups))


def _walk(file: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The groups and the numeric datasets. `visit` follows neither soft nor external links."""
    import h5py

    names: list[str] = []
    file.visit(names.append)
    require_at_most(len(names), MAX_ARRAYS, "arrays")
    groups, datasets = {"": file}, {}
    for name in names:
        item = file[name]
        if isinstance(item, h5py.Group):
            groups[name] = item
        elif isinstance(item, h5py.Dataset):
            storage = item.id.get_create_plist()
            filters = {storage.get_filter(index)[0] for index in range(storage.get_nfilters())}
            if item.is_virtual or item.external or filters - _BUILT_IN_FILTERS:
                raise Unsupported("its numbers need another file or a plugin")
            if item.dtype.kind in "fiu":
                datasets[name] = item
    for group in groups.values():
        if not all(isinstance(group.get(key, getlink=True), h5py.HardLink) for key in group):
            raise Unsupported("it holds links, which qgrade does not follow")
    require_at_most(sum(dataset.nbytes for dataset in datasets.values()), MAX_BYTES, "bytes")
    return groups, datasets
