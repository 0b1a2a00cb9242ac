"""numpy's .npz: arrays named W1, b1, ... or arr_0, arr_1, ..., either way round."""

import re
from pathlib import Path

from qgrader.models.activations import Array
from qgrader.models.network import Network
from qgrader.models.refusals import MAX_ARRAYS, MaybeAModel, NotAModel, Unsupported, require_at_most
from qgrader.models.stacking import INPUT_SCALING, ROLE, stack_loose_arrays
from qgrader.models.stored import ZipMembers, npy_values

_RECORD = re.compile(
    r"reward|return|loss|score|histor|episode|memory|buffer|replay|states|actions|dones", re.I
)


def recognises(sample: bytes) -> bool:
    return sample.startswith(b"PK") and b".npy" in sample


def read(path: Path) -> Network:
    return stack_loose_arrays(read_arrays(path.read_bytes(), _RECORD), ordered=True)


def read_arrays(data: bytes, skipped: re.Pattern[str] | None = None) -> dict[str, Array]:
    """The numeric arrays, by name. One that is named as part of a network is never skipped."""
    archive = ZipMembers(data)
    if not all(name.endswith(".npy") for name in archive.names):
        raise NotAModel("it is a zip of other files")
    require_at_most(len(archive.names), MAX_ARRAYS, "arrays")
    arrays = {}
    for member in archive.names:
        name = member.removesuffix(".npy")
        if ROLE.search(name) or INPUT_SCALING.match(name) or not (skipped and skipped.search(name)):
            content = archive.read(member)
            if b"'|O'" in content[:40]:
                raise (Unsupported if ROLE.search(name) else MaybeAModel)(f"{name} holds pickled objects")
            if (values := npy_values(content)) is not None:
                arrays[name] = values
    return arrays
