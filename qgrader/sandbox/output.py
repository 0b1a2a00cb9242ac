"""A program's output, kept within bounds however much there is."""

import os

_END_BYTES = 32_000
_MAX_REPLY_BYTES = 1_000_000


class Excerpt:
    """The head and the tail of a stream."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = False

    def add(self, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > 2 * _END_BYTES:
            del self._kept[_END_BYTES:-_END_BYTES]
            self._cut = True

    def text(self) -> str:
        kept = self._kept[:_END_BYTES] + b"\n[...]\n" + self._kept[_END_BYTES:] if self._cut else self._kept
        return kept.decode(errors="replace").replace(os.linesep, "\n")


class Replies:
    """Picks the marked lines out of a stream. All else goes to the excerpt."""

    def __init__(self) -> None:
        self._excerpt = Excerpt()
        self._unread = b""

    def add(self, data: bytes) -> None:
        self._unread += data

    def take(self, marker: bytes, *, ended: bool = False) -> bytes | None:
        """What follows the marker on the next line that has it. An endless line is cut short."""
        if not (unread := self._unread):
            return None
        start = unread.find(marker)
        if start < 0:
            self._skip(len(unread) - len(marker))  # what stays may be the beginning of a marker
            return None
        self._skip(start)
        line, newline, rest = self._unread.partition(b"\n")
        if not (newline or ended or len(line) > _MAX_REPLY_BYTES):
            return None
        self._unread = rest
        return line[len(marker) :]

    def skip_all(self) -> None:
        self._skip(len(self._unread))

    def _skip(self, count: int) -> None:
        if count > 0:
            self._excerpt.add(self._unread[:count])
            self._unread = self._unread[count:]

    def text(self) -> str:
        self.skip_all()
        return self._excerpt.text()
