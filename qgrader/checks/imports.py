"""Python imports that will fail where the submission is graded."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from qgrader.assignment import Environment
from qgrader.results import Finding
from qgrader.sandbox.packages import import_names, package_files

_MOST_PACKAGES = 10
# A syntax tree takes some hundred times the memory of its source, and it is slow to make.
_BYTES_A_FILE = 200_000
_BYTES_IN_ALL = 5_000_000

_STATEMENT = re.compile(rb"(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]*)")
_CATCHES = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


class ImportScan:
    """Give it each Python file. `warnings` then names each missing package where it is first imported."""

    def __init__(self, files: list[str], environment: Environment) -> None:
        self._packages = environment.packages
        self._promised = {name for package in self._packages for name in import_names(package)}
        # A script can put any of its folders on the path, and a build can compile a module from C.
        sources = (name for name in files if name.endswith((".py", ".pyc", ".pyx", ".c", ".cpp")))
        local = {part.partition(".")[0] for name in sources for part in name.split("/")}
        self._settled = {"", "__main__", *sys.stdlib_module_names, *local}
        self._bytes_left = _BYTES_IN_ALL
        self.warnings: list[Finding] = []

    def read(self, name: str, source: bytes) -> None:
        if len(source) > min(_BYTES_A_FILE, self._bytes_left):
            return
        self._bytes_left -= len(source)
        if not any(map(self._is_missing, _mentioned_modules(source))):
            return
        for line, module in sorted(_unguarded_imports(source)):
            if self._is_missing(module) and len(self.warnings) < _MOST_PACKAGES:
                self._settled.add(module)
                self.warnings.append(self._warning(module, name, line))

    def _is_missing(self, module: str) -> bool:
        return not (module in self._settled or module.lower() in self._promised or module in self._installed)

    @cached_property
    def _installed(self) -> set[str]:
        """What the promised packages bring with them, as far as they are on this machine."""
        files = package_files(self._packages, [Path(folder) for folder in sys.path if folder])
        return {path.name.partition(".")[0] for path in files}

    def _warning(self, module: str, path: str, line: int) -> Finding:
        provided = ", ".join(("the standard library", *self._packages))
        return Finding(
            "missing-package",
            "warning",
            f"`{module[:80]}` is imported, but is neither in your submission nor provided by the course.",
            f"The course provides: {provided}. If this line runs during grading, your program will stop. "
            "Do without the package, or import it only in code that trains or draws.",
            path,
            line,
        )


def _mentioned_modules(source: bytes) -> Iterator[str]:
    """A quick look that errs towards too many, so that most files need no parsing."""
    for line in source.splitlines():
        if b"import" in line:
            for package, modules in _STATEMENT.findall(line):
                for module in [package] if package else modules.split(b","):
                    yield re.split(rb"[. \t]", module.strip())[0].decode()


def _unguarded_imports(source: bytes) -> Iterator[tuple[int, str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Running it will show Python's own message.
    while pending:
        match node := pending.pop():
            case ast.Import():
                yield from ((node.lineno, alias.name.partition(".")[0]) for alias in node.names)
            case ast.ImportFrom(module=str(module), level=0):
                yield node.lineno, module.partition(".")[0]
            case ast.Try() if any(
                not handler.type or _names(handler.type) & _CATCHES for handler in node.handlers
            ):
                # A handler's import is a second choice, which runs only if the first one is missing.
                pending += node.finalbody
            case ast.With() if any(_names(item) & _CATCHES for item in node.items):
                pass
            case ast.If() if "TYPE_CHECKING" in _names(node.test):
                pending += node.orelse
            case _:
                pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))


def _names(node: ast.AST) -> set[str]:
    return {getattr(part, "id", None) or getattr(part, "attr", "") for part in ast.walk(node)}
