"""Source code and compiled code, as both the hygiene check and `pack` tell them apart."""

import re

HEAD_BYTES = 1024
SOURCE_BYTES = 1 << 20

_SOURCE = re.compile(
    r"(?i)(?:\.(?:pyw?|java|kt|scala|c|cc|cpp|cxx|h|hh|hpp|cs|rs|go|js|ts|jl|sh|bash|bat|mk|cmake)"
    r"|(?:^|/)(?:(?:gnu)?makefile|cmakelists\.txt))\Z"
)
_NOT_THE_STUDENTS = re.compile(
    r"(?:^|/)(?:site-packages|node_modules|CMakeFiles|\.?venv|\.ipynb_checkpoints)/"
)
# ELF, static libraries, Mach-O in either byte order, and the number that Java and universal Mach-O share.
_COMPILED = re.compile(rb"\x7fELF|!<arch>\n|\xfe\xed\xfa[\xce\xcf]|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe")


def is_source(name: str) -> bool:
    return bool(_SOURCE.search(name)) and not _NOT_THE_STUDENTS.search(name)


def is_compiled(name: str, head: bytes) -> bool:
    if head.startswith(b"MZ"):
        return head.startswith(b"PE\0\0", int.from_bytes(head[60:64], "little"))
    return name.lower().endswith((".class", ".pyc")) or _COMPILED.match(head) is not None
