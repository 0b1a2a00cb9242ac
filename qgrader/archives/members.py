"""What every reader hands to the unpacker: one record for each entry."""

from collections.abc import Iterable, Iterator
from typing import IO, Literal, NamedTuple

from qgrader.archives.names import MAX_NAME_BYTES, decode_name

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


def link_from_content(member: Member) -> Member:
    """Zip and 7z keep a link's target as its content."""
    if member.kind != "link":
        return member
    target = next(iter(member.chunks), b"") if member.size <= MAX_NAME_BYTES else b""
    return Member(member.name, "link", target=decode_name(target, "cp437"))
