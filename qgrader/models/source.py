"""What a submission's source says about its saved model: which file it loads, and its activation."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qgrader.activations import Activation
from qgrader.filekinds import SOURCE_BYTES, is_library, is_source
from qgrader.text import decode

_NOTEBOOK_BYTES = 20_000_000  # most of a notebook is its pictures
_MAX_CODE = 5_000_000  # characters in all
_CALL_CHARACTERS = 200
# Short strings are matched so that a # or // inside one starts no comment.
_STRING = r"""(?<!\\)(?P<kept>"(?:\\.|[^"\\\n]){0,300}+"|'(?:\\.|[^'\\\n]){0,300}+')"""
_HASH_COMMENTS = re.compile(rf'"""(?s:.*?)(?:"""|\Z)|' rf"'''(?s:.*?)(?:'''|\Z)|{_STRING}|#.*")
_SLASH_COMMENTS = re.compile(rf"/\*(?s:.*?)(?:\*/|\Z)|{_STRING}|//.*")
# An import may name what is never used, and a sentence is not code.
_NOT_USE = re.compile(rf"^[ \t]*(?:from [\w.]+ )?import (?:\([^()]*\)|.*)|{_STRING}", re.M)

_OTHER_ACTIVATIONS = "prelu|rrelu|celu|hard_?(?:tanh|sigmoid|swish)|log_?sigmoid|tanhshrink"
_NAMES = f"leaky_?relu|lrelu|swish|{_OTHER_ACTIVATIONS}|{'|'.join(sorted(Activation, reverse=True))}"
_NAMED = re.compile(
    # A word, or a part of one as in applyTanh.
    rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?P<word>(?i:{_NAMES}))(?![a-z])"
    # These two are often written out.
    r"|(?P<relu>\b(?:maximum|fmax)\(\s*(?:0\.?0?\s*,|[^\n]{1,80}?,\s*0\.?0?\s*\)))"
    r"|(?P<sigmoid>\b1\.?0?\s*/\s*\(\s*1\.?0?\s*\+\s*[\w.:]*exp\()"
)
_SLOPE = re.compile(r"\((?:[^()]|\([^()]*\))*?(?<![\w.])(0?\.\d+)\s*(?:,\s*inplace\s*=\s*\w+\s*)?\)")
# torch.nn.LeakyReLU() and F.leaky_relu(x), with no slope given.
_TORCH_DEFAULT = re.compile(
    r"(?:\bnn\.LeakyReLU\(|\bF\.leaky_relu\((?:[^(),]|\([^()]*\))+,?)\s*(?:inplace\s*=\s*\w+)?\)"
)


class NamedActivation(NamedTuple):
    name: str
    path: str
    line: int | None  # None in a notebook


def named_activation(root: Path, files: list[str]) -> NamedActivation | None:
    """The activation that the source names, and where, if it names exactly one that we can play."""
    found: dict[str | None, NamedActivation] = {}
    for path, code in _sources(root, files):
        code = _NOT_USE.sub(lambda part: _blank(part[0]) if " " in part[0] else part[0], code)
        for number, line in enumerate(code.split("\n"), 1):
            for match in _NAMED.finditer(line):
                name = _activation(match, line)
                place = None if path.endswith(".ipynb") else number
                found.setdefault(name, NamedActivation(name or "", path, place))
    return next(iter(found.values())) if len(found) == 1 and None not in found else None


def named_files(root: Path, files: list[str]) -> set[str]:
    """Every word and string in the source that could be the name of a file."""
    words: set[str] = set()
    for _, code in _sources(root, files):
        words.update(re.findall(r"[\w.-]+", code), re.findall(r"""["']([^"'\n]{1,200})["']""", code))
        # Stable-Baselines3 and numpy add the extension themselves.
        for verb, stem in re.findall(r"""(load|savez?)\w*\(["'](?:[\w.]+/)*([\w-]+)["']""", code):
            words.add(stem + {"load": ".zip", "save": ".npy", "savez": ".npz"}[verb])
    return words


def _activation(match: re.Match[str], line: str) -> str | None:
    word = str(match["word"] or match.lastgroup).lower().replace("swish", "silu")
    if word not in ("leakyrelu", "leaky_relu", "lrelu"):
        return word if word in list(Activation) else None
    # Each library has its own default slope.
    end = match.end() + _CALL_CHARACTERS
    if slope := _SLOPE.match(line, match.end(), end):
        return f"leaky_relu({float(slope[1])})"
    return "leaky_relu(0.01)" if _TORCH_DEFAULT.search(line, max(match.start() - 3, 0), end) else None


def _sources(root: Path, files: list[str]) -> Iterator[tuple[str, str]]:
    """The student's own code, without its comments but with its lines in place."""
    room = _MAX_CODE
    for name in sorted(files, key=lambda name: name.count("/")):
        notebook = name.endswith(".ipynb")
        if room > 0 and (notebook or is_source(name)) and not is_library(name):
            with open(root / name, "rb") as file:
                text = decode(file.read(_NOTEBOOK_BYTES if notebook else SOURCE_BYTES))
            hashes = notebook or name.lower().endswith((".py", ".pyw", ".sh", ".bash", ".jl"))
            comments = _HASH_COMMENTS if hashes else _SLASH_COMMENTS
            code = _code_cells(text)[:SOURCE_BYTES] if notebook else text
            room -= len(code) + len(text) // 20
            yield name, comments.sub(lambda part: part["kept"] or _blank(part[0]), code)


def _code_cells(notebook: str) -> str:
    try:
        cells = json.loads(notebook)["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
