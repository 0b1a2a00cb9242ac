"""Turns the 7z on stdin into a line of JSON that lists the entries, then their contents end to end."""

import os
import signal
import sys
from typing import Any

import msgspec
import py7zr.compressor
from py7zr.io import NullIO, NullIOFactory

from qgrader.archives.members import Member
from qgrader.archives.seven_zip import DAMAGED, ENCRYPTED, TOO_LARGE, UNSUPPORTED

_MEMORY_BYTES = 400_000_000
_CPU_SECONDS = 120
_BLOCK_BYTES = 4096


class _Stdout(NullIO, NullIOFactory):
    def __init__(self) -> None:
        pass

    def create(self, filename: str) -> "_Stdout":
        return self

    def write(self, data: bytes | bytearray) -> int:
        return sys.stdout.buffer.write(data)


def _member(entry: Any) -> Member:
    if entry.is_directory or entry.is_socket:
        return Member(entry.filename, "folder" if entry.is_directory else "special")
    executable = bool((entry.posix_mode or 0) & 0o100)
    return Member(entry.filename, "link" if entry.is_symlink else "file", entry.uncompressed, executable)


def _convert() -> int:
    sys.stdin.buffer.seek(0)
    # py7zr reads a block for every file, however small, and holds on to what it has not used.
    vars(py7zr.compressor)["get_default_blocksize"] = lambda: _BLOCK_BYTES
    try:
        with py7zr.SevenZipFile(sys.stdin.buffer) as archive:
            if archive.needs_password():
                return ENCRYPTED
            sys.stdout.buffer.write(msgspec.json.encode(list(map(_member, archive.files))) + b"\n")
            sys.stdout.buffer.flush()
            archive.extractall(factory=_Stdout())
    except py7zr.PasswordRequired:
        return ENCRYPTED
    except py7zr.UnsupportedCompressionMethodError:
        return UNSUPPORTED
    except MemoryError:
        return TOO_LARGE
    except Exception:
        return DAMAGED
    return 0


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        signal.signal(signal.SIGXCPU, lambda *_: os._exit(TOO_LARGE))
        resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS + 10))
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    sys.exit(_convert())
