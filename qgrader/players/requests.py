"""Writing the requests that carry many numbers."""

import msgspec
import numpy as np


def act_request(observations: np.ndarray) -> bytes:
    # This is a check's hottest line. Rounding to 9 significant digits and letting the JSON encoder write
    # the shortest form gives the digits of %.9g in under half its time.
    numbers = observations.astype(np.float64).ravel()
    scale = 10.0 ** (8 - np.floor(np.log10(np.maximum(np.abs(numbers), 1e-14))))
    return b"act " + msgspec.json.encode((np.rint(numbers * scale) / scale).tolist())[1:-1].replace(
        b",", b" "
    )


def learn_request(transitions: np.ndarray) -> bytes:
    return b"learn" + b" %d %d %.9g %d %d" * len(transitions) % tuple(transitions.ravel().tolist())
