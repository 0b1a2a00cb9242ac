"""Linux calls that the standard library lacks. The numbers are from linux/prctl.h and linux/capability.h."""

import ctypes
import os
import struct

SET_DUMPABLE, SET_SECUREBITS, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS, CAP_AMBIENT = 4, 28, 36, 38, 47
_CAPABILITY_VERSION = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | ctypes.Array[ctypes.c_char]) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, name)(*words)
    if result == -1:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, first: int, second: int = 0) -> None:
    try:
        call("prctl", option, first, second, 0, 0)
    except OSError as error:
        raise OSError(error.errno, f"option {option} of {error.strerror}") from None


def capabilities() -> int:
    """Which of the first 32 capabilities this thread may use, as bits."""
    sets = ctypes.create_string_buffer(24)
    call("capget", struct.pack("Ii", _CAPABILITY_VERSION, 0), sets)
    permitted: int = struct.unpack("6I", sets)[1]
    return permitted


def set_capabilities(bits: int, *, inheritable: int = 0) -> None:
    call(
        "capset",
        struct.pack("Ii", _CAPABILITY_VERSION, 0),
        struct.pack("6I", bits, bits, inheritable, 0, 0, 0),
    )
