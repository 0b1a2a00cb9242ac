"""Writing the requests that carry many numbers."""

import msgspec
import numpy as np


def spell(numbers: np.ndarray, whole: np.ndarray | None = None) -> bytes:
    """Numbers with 9 significant digits. `whole` marks the columns that are written as integers."""
    if numbers.dtype.kind == "f":
        # This is a check's hottest line. Rounding, and letting the JSON encoder write the shortest form,
        # gives the digits of %.9g in under half its time.
        numbers = numbers.astype(np.float64)
        scale = 10.0 ** (8 - np.floor(np.log10(np.maximum(np.abs(numbers), 1e-14))))
        numbers = np.rint(numbers * scale) / scale
    if whole is not None:
        integers, numbers = numbers[:, whole].astype(int), numbers.astype(object)
        numbers[:, whole] = integers
    return msgspec.json.encode(numbers.ravel().tolist())[1:-1].replace(b",", b" ")


def spell_table_moves(transitions: np.ndarray) -> bytes:
    """Rows of s, a, r, s2 and end, where states are numbered."""
    return spell(transitions, whole=np.array([0, 1, 3, 4]))


def spell_moves(transitions: np.ndarray) -> bytes:
    """Rows of x, a, r, x2 and end, where x is many numbers."""
    inputs = (transitions.shape[1] - 3) // 2
    return spell(transitions, whole=np.array([inputs, -1]))
