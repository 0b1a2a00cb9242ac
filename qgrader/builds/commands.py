"""What a command that starts a program looks like, and what its author may have meant by it."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qgrader.filekinds import RUNTIMES, TOOLCHAIN

_PATH = r"""(?:"[^"]+"|'[^']+'|[^\s;,&|`"']+)"""
_FOLDER = r"(?:(?:[A-Z]:)?[\w.$~{}/-]*/)?"
_LAUNCHER = rf"""
      {_FOLDER}(?:[Pp]ython[\d.]*|py)(?:\.exe)?\s+(?:-[WX]\s+\S+\s+|-[\w.]+\s+)*?
        (?:-[mc]\s+\S|["']?[^\s"']+\.pyz?\b|["'][^"']+\.py\b|\.(?!\S))
    | {_FOLDER}java\s+(?:-(?!-?version)\S|(?:\w+\.)*[A-Z]\w*|\w+\.\w|\w+\s*$)
    | (?:ba)?sh\s+(?:-c\s|\S+\.(?:ba)?sh\b|\./)
    | make\s+(?:-\w+\s+(?:\S+\s+)?)*(?:run|play|start|demo)\b
    | mvn\s.*exec: | (?:gradle|ant)\s+(?:-q\s+)?run\b
    | (?:go|cargo|dotnet|npm)\s+(?:run|start)\b | (?:uv|poetry|pipenv)\s+run\s+\S+\.py\b
    | (?P<path>(?:\.{{1,2}}/|(?:[A-Z]:)?/(?=\w+/)|(?:bin|build|out|target|dist)/)[\w./-]*\w)
"""
# "node main.js" and "python3 src" have the form of plain words, so these need other evidence.
_INTERPRETERS = "|".join(name for name in RUNTIMES if name != "go")
_LOOSE_LAUNCHER = rf"""
      {_FOLDER}(?:python[\d.]*|(?:ba)?sh|{_INTERPRETERS})\s+(?:-\S+\s+)*(?P<operand>["']?[^\s\d;&|-][^\s;&|]*)
    | make(?:\s+[\w-]+)?$
"""
PLACING_STEP = rf"(?:cd\s+(?:/d\s+)?{_PATH}|export\s+\w+=\S+)"
_ACTIVATION = r"(?:(?:source|\.)\s+\S*activate|conda\s+activate\s+[\w.-]+)"
SETUP_STEP = f"(?:{PLACING_STEP}|{_ACTIVATION})"
_TOOLS = "|".join(re.escape(name) for name in TOOLCHAIN if name not in ("bash", "java"))
BUILD_STEP = rf"(?:{_TOOLS}|chmod|mkdir|cp|pip3?)(?:[ ][^;&]{{0,200}}+)?"
_THEN = r"\s*(?:;|&&)\s*"
_WRAPPER = (
    r"(?:(?:uv|poetry|pipenv)[ ]run|conda[ ]run(?:[ ]-n[ ]\S+)?|xvfb-run(?:[ ]-a)?|timeout[ ]\d+\w?)\s+"
)
_LEAD = (
    rf"(?<![\w./=-])(?>(?:{SETUP_STEP}|{BUILD_STEP}){_THEN}){{0,6}}"
    rf"(?:env\s+)?(?:[A-Z_][A-Z\d_]*=\S+\s+){{0,5}}(?:{_WRAPPER})?"
)
# These are slow to compile, and `lint` has no use for them.
COMMAND = rf"(?x){_LEAD}(?P<launcher>{_LAUNCHER})"
LOOSE_COMMAND = rf"(?x){_LEAD}(?P<launcher>{_LOOSE_LAUNCHER})"

NEVER_THE_PROGRAM = re.compile(r"-m\s+(?:pip|venv|py_compile|compileall|ensurepip)\b")
SIDE_JOB = re.compile(
    r"(?<!\bno[ -])(?<!without )(?<!nothing to )(?<!need to )"
    r"\b(?:(?:re-?)?train(?:ing)?|tests?|clean|plot|rebuild|(?:re)?compile|install|windows|help)\b",
    re.I,
)
# What works only on its author's computer: Windows' spelling, and an environment that was not handed in.
# Steps that build go too, since the script has built.
_PORTABLE = (
    (r"\.exe\b", ""),
    (r"\\(?=\S)", "/"),
    (r"\bcd /d ", "cd "),
    (rf"(?<![^\s;&])(?:(?:{_ACTIVATION}|{BUILD_STEP}){_THEN}|{_WRAPPER})", ""),
    (r"(?<!\S)\S*/python[\d.]*(?=\s)", "python3"),
    (r"(?:^|(?<=&& )|(?<=; ))(?=[\w./-]+\.py\b)", "python3 "),
)
_CLASS_PATH = re.compile(r"""(?:(?<=-cp )|(?<=-classpath ))["']?([^\s"']*[;:][^\s"']*)["']?""")
_OTHER_PYTHON = re.compile(r"(?:^|(?<=&& )|(?<=; ))(?:Python[\d.]*|py(?:thon)?\.exe|py(?: -3\S*)?)(?=\s)")
_HIDDEN = re.compile("\ua000([0-9a-f]+)\ua001")


class Reading(NamedTuple):
    """A command to try. It is a guess if its author may well have meant something else."""

    command: str
    is_guess: bool = False


def spellings(command: str) -> Iterator[str]:
    """The command as it stands, but for what could never work here. Then in its most portable form."""
    # bash would end a Windows class path at the semicolon, and start java with no class.
    separator = ";" if sys.platform == "win32" else ":"
    command = _CLASS_PATH.sub(
        lambda paths: '"' + paths[1].replace(";", separator) + '"' if ";" in paths[1] else paths[0], command
    )
    command = _OTHER_PYTHON.sub("python3", command)
    yield command
    for theirs, ours in _PORTABLE:
        command = re.sub(theirs, ours, command)
    yield command


def for_cmd(command: str) -> str:
    """A bash command as Windows' cmd spells it."""
    command = re.sub(r'("[^"]*")|\s*;\s*', lambda found: found[1] or " && ", command)
    command = re.sub(r"\bexport (\w+=\S+)", r'set "\1"', command)
    return re.sub(r"(?:^|(?<=&& ))(?:cd )?\S+", lambda word: word[0].replace("/", "\\"), command)


def hide_names(text: str, names: Iterable[str]) -> str:
    """Spell each real name like "Ann's work (2)" in letters alone, so that it reads as one word."""
    awkward = [name for name in names if re.search(r"[^\w.-]", name) and re.search(r"\w", name)]
    present = sorted((name for name in awkward if name.split()[0] in text), key=len, reverse=True)
    for name in present[:50]:
        written = re.sub(r"\\(\W)", r"\\\\?\\\1", re.escape(name))
        is_a_path = rf"(?:(?<=[/\\])|(?<=cd )){written}(?![\w-])|(?<!\w){written}(?=[/\\])"
        hidden = re.sub(r"[^\w.-]", lambda sign: f"\ua000{ord(sign[0]):x}\ua001", name)
        text = re.sub(rf"(?<!\w){written}(?!\w)" if "." in name else is_a_path, hidden, text)
    return text


def revealed(text: str) -> str:
    """With its hidden names as they are on the disk."""
    return _HIDDEN.sub(lambda sign: chr(int(sign[1][:5], 16) or 32), text)


def with_names_quoted(command: str) -> str:
    def quoted(part: re.Match[str]) -> str:
        if not _HIDDEN.search(part[0]):
            return part[0]
        if part[0].startswith("'"):
            return "'" + revealed(part[0][1:-1]).replace("'", r"'\''") + "'"
        escaped = _HIDDEN.sub(lambda sign: re.sub(r'["$`]', r"\\\g<0>", revealed(sign[0])), part[0])
        return escaped if escaped.startswith('"') else f'"{escaped}"'

    return re.sub(r""""[^"]*"|'[^']*'|[\w./-]+""", quoted, command)
