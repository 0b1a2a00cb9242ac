"""What a file is: source code and its language, or compiled code. Also the tools that build such files."""

import re

HEAD_BYTES = 1024  # enough for is_compiled
SOURCE_BYTES = 1 << 20  # how much of a source file is searched

_EXTENSIONS = {
    "python": "py pyw pyx",
    "java": "java",
    "cpp": "c cc cpp cxx c++ h hh hpp hxx h++ ipp tpp cu",
    "other": "kt scala cs rs go js mjs ts jl",
    "shell": "sh bash",
    "batch": "bat",
    "make": "mk cmake",
}
_LANGUAGE_OF = {ending: language for language, endings in _EXTENSIONS.items() for ending in endings.split()}
_MAKEFILES = ("makefile", "gnumakefile", "cmakelists.txt")
_SCRIPT_LANGUAGES = ("shell", "batch", "make")

# Compilers, build tools and runtimes. One that the grader's machine lacks is not the student's fault.
TOOLCHAIN = (
    "bash", "java", "javac", "jar", "mvn", "ant", "gradle", "cc", "c++", "gcc", "g++", "clang", "clang++",
    "make", "cmake", "ninja",
)  # fmt: skip
# Other things that a run command may start with. A course need not have them.
RUNTIMES = (
    "node", "npm", "deno", "ruby", "perl", "lua", "luajit", "php", "julia", "Rscript", "octave", "go",
    "cargo", "dotnet", "mono", "kotlin", "scala", "pypy", "pypy3", "ipython", "jupyter",
)  # fmt: skip

_INSTALLED = re.compile(
    r"(?:^|/)(?:(?:site|dist)-packages|node_modules|CMakeFiles|\.?venv|\.ipynb_checkpoints)/"
)
_VENDORED = re.compile(r"(?i)(?:^|/)(?:third[-_]?party|vendor|eigen3?|nlohmann|boost)/")
# ELF, static libraries, Mach-O in either byte order, and the number that Java and universal Mach-O share.
_COMPILED = re.compile(rb"\x7fELF|!<arch>\n|\xfe\xed\xfa[\xce\xcf]|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe")


def language_of(name: str) -> str | None:
    """python, java, cpp (C too), other, shell, batch or make. None for what is not source."""
    base = name.rpartition("/")[2].lower()
    if base in _MAKEFILES:
        return "make"
    _, dot, ending = base.rpartition(".")
    return _LANGUAGE_OF.get(ending) if dot else None


def is_source(name: str) -> bool:
    """Program code, a script or a makefile, wherever it lies."""
    return language_of(name) is not None


def is_program_source(name: str) -> bool:
    """Source code other than scripts and makefiles."""
    return language_of(name) not in (None, *_SCRIPT_LANGUAGES)


def is_own_source(name: str) -> bool:
    """Source outside the folders that tools fill, such as a virtual environment."""
    return is_source(name) and not _INSTALLED.search(name)


def is_library(name: str) -> bool:
    """Whether it lies in a folder that tools fill, or in one named for other people's code."""
    return bool(_INSTALLED.search(name) or _VENDORED.search(name))


def is_compiled(name: str, head: bytes) -> bool:
    if head.startswith(b"MZ"):
        return head.startswith(b"PE\0\0", int.from_bytes(head[60:64], "little"))
    return name.lower().endswith((".class", ".pyc")) or _COMPILED.match(head) is not None
