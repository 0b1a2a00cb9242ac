"""The compilers and other tools that a submission may use, and where they are installed."""

import os
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qgrader.filekinds import RUNTIMES, TOOLCHAIN
from qgrader.sandbox.folders import listing

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_PARTS = (
    "bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "conf", "jmods", "jre", "boot",
    "release",
)  # fmt: skip


class Toolchains(NamedTuple):
    path: tuple[str, ...]
    prefixes: tuple[Path, ...]


@cache
def _toolchains(grader_path: str) -> Toolchains:
    if sys.platform == "win32":  # a tool's libraries may be anywhere on it, and nothing is isolated
        return Toolchains(tuple(grader_path.split(os.pathsep)), ())
    path, prefixes = [], [Path("/"), Path("/usr"), Path("/usr/local")]
    for folder in dict.fromkeys([*grader_path.split(os.pathsep), *_SYSTEM_PATH]):
        # A version manager's shims need the user's own settings, which the sandbox does not have.
        if not os.path.isabs(folder) or os.path.basename(folder) == "shims":
            continue
        # A folder that holds a known tool is a toolchain. Others may hold anything.
        tools = [tool for name in (*TOOLCHAIN, *RUNTIMES) if os.access(tool := f"{folder}/{name}", os.X_OK)]
        if tools or folder in _SYSTEM_PATH:
            path.append(folder)
            places = {folder, *(os.path.dirname(real_path(tool) or tool) for tool in tools)}
            prefixes += [Path(place).parent for place in places]
    return Toolchains(tuple(path), tuple(dict.fromkeys(prefixes)))


def real_path(path: Path | str) -> str | None:
    """None if nothing is there. On Linux the kernel finds it, in a tenth of Python's time."""
    if sys.platform != "linux":
        return os.path.realpath(path) if os.path.exists(path) else None
    try:
        handle = os.open(path, os.O_PATH)
    except OSError:
        return None
    try:
        return os.readlink(f"/proc/self/fd/{handle}")
    finally:
        os.close(handle)


def toolchains() -> Toolchains:
    return _toolchains(os.environ.get("PATH", ""))


def locate_tool(name: str) -> str | None:
    return shutil.which(name, path=os.pathsep.join(toolchains().path))


def gits_bash() -> Path | None:
    """On Windows. Git's installer puts only git on PATH, and the `bash` there may be WSL's."""
    git = shutil.which("git")
    homes = [
        *(Path(git).resolve().parents[1:3] if git else ()),
        Path(os.path.expandvars("%PROGRAMFILES%/Git")),
        Path(os.path.expandvars("%LOCALAPPDATA%/Programs/Git")),
    ]
    for folder in (*(home / "usr" / "bin" for home in homes), *map(Path, toolchains().path)):
        if (folder / "bash.exe").exists() and (folder / "msys-2.0.dll").exists():
            return folder / "bash.exe"
    return None


def find_tool(name: str) -> bool:
    """Whether a command is on the sandbox's PATH."""
    return name in ("python", "python3", "pip", "pip3") or locate_tool(name) is not None


def installed_parts(prefix: Path) -> list[Path]:
    """What an installation needs of its prefix. The rest may be anything, as in /usr/src or a home folder."""
    personal = prefix.name == ".local" or prefix == Path(os.path.expanduser("~"))
    wanted = [
        name for name in listing(prefix) if name in _PARTS or "-linux-" in name or name.startswith("cuda")
    ]
    return [prefix / name for name in wanted if not (personal and name == "share")]
