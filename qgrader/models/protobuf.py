"""Protocol Buffers' wire format, as much of it as finds the tensors in an ONNX file."""

from collections.abc import Iterator

_INTEGER, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def read_fields(data: memoryview, start: int, end: int) -> Iterator[tuple[int, int | slice]]:
    """Each field's number, with its integer or the place of its bytes."""
    position = start
    while position < end:
        tag, position = _varint(data, position)
        number, kind = tag >> 3, tag & 7
        size, position = (
            _varint(data, position) if kind in (_INTEGER, _SIZED) else (_FIXED_SIZES[kind], position)
        )
        after = position if kind == _INTEGER else position + size
        if after > end:
            raise EOFError
        yield number, size if kind == _INTEGER else slice(position, after)
        position = after


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (data[position + index] & 127) << 7 * index
        if data[position + index] < 128:
            return value, position + index + 1
    raise ValueError("an integer runs on")
