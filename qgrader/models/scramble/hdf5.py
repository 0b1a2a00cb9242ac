"""HDF5 files. The library can crash or hang on a damaged one, so it runs only in a child process."""

import io

from qgrader.models.scramble.raw import scramble_unknown
from qgrader.models.scramble.scrambler import Scrambler
from qgrader.models.worker import Worker

_FILTERS = (b"deflate", b"lzf", b"shuffle", b"fletcher32")


def scramble_hdf5(data: bytes, scrambler: Scrambler) -> bytes:
    # Keras stores its arrays as they are, so most files need no library at all.
    plain = data[8] == 0 and not any(name in data for name in _FILTERS)
    if plain and not scrambler.eager:
        return scramble_unknown(data, scrambler)
    seed = int(scrambler.random.integers(1 << 32))
    found, result = Worker("h5py").call(_rewrite, data, seed, scrambler.eager)
    scrambler.found += found
    return result


def _rewrite(data: bytes, seed: int, eager: bool) -> tuple[int, bytes]:
    """How many numbers changed, and the new file."""
    import h5py

    scrambler = Scrambler([seed], lambda data, *_: data, eager=eager)

    def visit(_: str, item: object) -> None:
        # External and virtual datasets live in other files, which are not ours to touch.
        if isinstance(item, h5py.Dataset) and item.shape and not (item.external or item.is_virtual):
            scrambler.spend(item.nbytes)
            if item.dtype.kind in "fiu":
                item[...] = scrambler.array(item[...].ravel()).reshape(item.shape)

    stream = io.BytesIO(data)
    with h5py.File(stream, "r+") as file:
        file.visititems(visit)
    return scrambler.found, stream.getvalue()
