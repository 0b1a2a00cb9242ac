"""What every reader hands to the unpacker: one record for each entry."""

from collections.abc import Iterable, Iterator
from typing import IO, Literal, NamedTuple

CHUNK_BYTES = 1 << 18

Kind = Literal["file", "folder", "link", "hard link", "special"]


class Member(NamedTuple):
    """`chunks` is lazy, and good only until the next member is asked for."""

    name: str
    kind: Kind
    size: int = 0
    executable: bool = False
    chunks: Iterable[bytes] = ()
    target: str = ""


def read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(CHUNK_BYTES):
        yield chunk
