"""What a build or a program needed and this machine lacks, and whose fault that is."""

import posixpath
import re
import shutil
import subprocess

from qgrader.assignment import Environment
from qgrader.errors import GraderError
from qgrader.filekinds import RUNTIMES, TOOLCHAIN
from qgrader.players.messages import first_error
from qgrader.results import Finding
from qgrader.sandbox import find_tool
from qgrader.text import listed

# Only a failure needs these, so they are not compiled at start-up.
_NO_COMMAND = (
    r"([\w+.-]{1,40})(?:: (?:[Cc]ommand )?(?:not found|No such file or directory)|' is not recognized as)"
    r"|Can't recognize '([\w+.-]{1,40})"  # Wine's cmd
)
_NO_MODULE = r"No module named '?([\w.]{1,100})"
_NO_DISTRIBUTION = r"No matching distribution found for (\w[\w.-]{0,100})"
_NO_HEADER = (
    r"fatal error: '?([\w./+-]{1,100})(?:: No such file or directory|' file not found)(?:\n.*include\s*(.))?"
)
# As the linker, the loader, pkg-config, CMake and javac say it.
_NO_LIBRARY = (
    r"(?:cannot find|library not found for) (-l[\w.+-]+)|ld: library '([\w.+-]+)' not found"
    r"|: (lib[\w+.-]+\.so[\d.]*): cannot open shared object"
    r"|Package '?([\w.+-]+)'?(?:, required by '[^']*',| was)? not found"
    r"|\b([\w+]+-config): (?:command )?not found"
    r"|(?:Could NOT find |Could not find a package configuration file provided by \")([\w.+-]+)"
    r"|error: package ((?:javafx|org|com)\.[\w.]+) does not exist"
)
# Often included in quotes, as if they were the student's own.
_WELL_KNOWN_HEADER = r"(?i)(?:.*/)?(?:SDL|raylib|glfw|glut|curses)|(?:SFML|Eigen3?|boost|GL)/"
_WELL_KNOWN_MODULE = (
    r"torch\w*|tensor(?:flow|board)\w*|keras|jax|flax|gym|gymnasium|pygame|matplotlib|numpy|scipy|pandas"
    r"|sklearn|tqdm|seaborn|stable_baselines3|cv2|PIL|_?tkinter"
)


def require_toolchain(output: str) -> None:
    """A compiler that this machine lacks is not the student's failure."""
    if tool := _absent_tool(output, TOOLCHAIN):
        raise GraderError(
            f"The submission needs `{tool}`, which this machine does not have.",
            f"Install {tool}, put it on PATH and run again.",
        )


def missing_module(output: str, files: list[str], environment: Environment) -> Finding | None:
    """The Python package that the output says is missing, unless it is promised or the student's own."""
    names = re.findall(_NO_MODULE, output)[-1:] or re.findall(_NO_DISTRIBUTION, output)[:1]
    if not names:
        return None
    name, promised = names[0].partition(".")[0], environment.packages
    is_own = any(f"/{name}.py" in f"/{file}" or f"/{name}/" in f"/{file}" for file in files)
    is_imported = bool(re.search(_NO_MODULE, output))
    if name in (*promised, "qgrader", "qlearner") or (is_imported and is_own):
        return None
    hint = f"The course provides {listed(['the standard library', *promised], 20)}. "
    if is_imported and not re.fullmatch(_WELL_KNOWN_MODULE, name):
        hint += (
            f"If `{name}` is your own code, put it in the archive. If not, do without it when QGRADE is set."
        )
    else:
        hint += f"Do without `{name}` when QGRADE is set, or ask the course to provide it."
    message = f"`{name}` is not in your submission, and is not a package that the course provides."
    return Finding("missing-package", "review", message, hint)


def missing_library(output: str, files: list[str], environment: Environment) -> Finding | None:
    """The system's header, library or interpreter that the output says is missing."""
    output = first_error(output)  # A build may do without a library, and then fail for another reason.
    name = _absent_header(output, files) or _absent_library(output, files) or _absent_tool(output, RUNTIMES)
    if not name:
        return None
    for package in environment.system_packages:
        if _may_provide(package, name) and not _is_installed(package):
            raise GraderError(
                f"The submission needs `{name}`. The assignment promises {package}, which is not installed.",
                f"Install it, as with `apt-get install {package}`, and run again.",
            )
    provided = listed(environment.system_packages, 20) or "no system packages"
    return Finding(
        "missing-package",
        "review",
        f"`{name}` was not found, in your submission or on the grading machine.",
        f"The course provides {provided}. Check the name. If it is right, make grading work without it, "
        "or ask the course to provide it.",
    )


def _absent_tool(output: str, tools: tuple[str, ...]) -> str | None:
    names = map("".join, re.findall(_NO_COMMAND, output))
    return next((name for name in names if name in tools and not find_tool(name)), None)


def _absent_header(output: str, files: list[str]) -> str | None:
    found = re.search(_NO_HEADER, output)
    if not found:
        return None
    name, base = found[1], posixpath.basename(found[1]).lower()
    if any(posixpath.basename(file).lower() == base for file in files):
        return None  # It is there, under another path.
    # One in quotes is the student's own, and a bare word is a misspelled standard header.
    is_system = found[2] != '"' and ("/" in name or "." in name)
    return name if is_system or re.match(_WELL_KNOWN_HEADER, name) else None


def _absent_library(output: str, files: list[str]) -> str | None:
    found = re.search(_NO_LIBRARY, output)
    if not found:
        return None
    name = next(filter(None, found.groups()))[:100]
    own = name.replace(".", "/") + "/", f"lib{name.removeprefix('-l')}."
    return None if any(part in file for file in files for part in own) else name


def _may_provide(package: str, name: str) -> bool:
    """Whether the two names share a word, as libsdl2-dev does with SDL2/SDL.h and -lSDL2."""
    words = re.split(r"[/._-]", re.sub(r"^(?:-l|lib)|-config$|\.(?:h\w*|so[\d.]*)$", "", name.lower()))
    aliases = {"javafx": "jfx", "opengl": "libgl", "gl": "libgl", "z": "zlib"}
    return any(len(alias := aliases.get(word, word)) > 2 and alias in package for word in words)


def _is_installed(package: str) -> bool:
    """Packages go by their Debian names, so on another system none can be shown to be there."""
    if not shutil.which("dpkg-query"):
        return False
    status = subprocess.run(["dpkg-query", "-W", "-f", "${Status}", package], capture_output=True)
    return b"ok installed" in status.stdout
