"""Finding the run command in what a build script printed, however its author worded it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qgrader.text import printable

_LONGEST_LINE = 2000
_PATH = r"""(?:"[^"]+"|'[^']+'|[^\s;,&|`"']+)"""
_FOLDER = r"(?:[\w.$~{}/-]*/)?"
_LAUNCHER = rf"""(?:
      {_FOLDER}(?:[Pp]ython[\d.]*|py)(?:\.exe)?\s+(?:-[WX]\s+\S+\s+|-[\w.]+\s+)*?
        (?:-[mc]\s+\S|["']?[^\s"']+\.pyz?\b|["'][^"']+\.py\b|\.(?!\S))
    | {_FOLDER}java\s+(?:-(?!-?version)\S|(?:\w+\.)*[A-Z]\w*|\w+\.\w|\w+\s*$)
    | (?:ba)?sh\s+(?:-c\s|\S+\.(?:ba)?sh\b|\./)
    | make\s+(?:-\w+\s+(?:\S+\s+)?)*(?:run|play|start|demo)\b
    | mvn\s.*exec: | (?:gradle|ant)\s+(?:-q\s+)?run\b
    | (?P<path>(?:\.{{1,2}}/|/(?=\w+/)|(?:bin|build|out|target|dist)/)[\w./-]*\w)
)"""
_SETUP = rf"(?:cd\s+{_PATH}|(?:source|\.)\s+\S*activate|export\s+\w+=\S+)"
_COMMAND = re.compile(
    rf"(?<![\w./=-])(?:{_SETUP}\s*(?:;|&&)\s*){{0,5}}(?:env\s+)?(?:[A-Z_][A-Z\d_]*=\S+\s+){{0,5}}{_LAUNCHER}",
    re.VERBOSE,
)
_SETUP_LINE = re.compile(rf"(?:^|:\s+)({_SETUP})\s*(?:;|&&)?\s*$")
_SETUP_IN_PROSE = re.compile(rf"\b({_SETUP})[`'\"]?,?\s+(?:and|then)\b")
_PLACE_IN_PROSE = re.compile(r"\b(?:to|in|into|from|inside) (?:the )?[`'\"]?([\w./-]*\w)", re.I)
_FILE_ALONE = re.compile(r"""(?:^|:\s*|\b(?:run|type|execute) )[`'"]?([\w./-]*\w)[`'".]*$""", re.I)
# Arrows, box drawing, dingbats and emoji.
_SYMBOL = re.compile("[\u2022\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")
_DECORATION = re.compile(r"^(?:[\s$>%#*=|-]|\d[.)]\s|[\w.-]+@\S+[$#]\s)+|(?:\s[*=|#<-]{2,}|\s[*|])\s*$")
# The echo of sh and zsh expands these where bash's prints them as typed.
_UNEXPANDED = {r"\\n": "\n", r"\\t": " ", r"\\(?:033|e|x1[bB])": "\x1b"}
_NOT_A_PROGRAM = re.compile(
    r"\.(?:json|txt|md|csv|log|npz|npy|pth|pt|h5|java|class|cpp|h|o|bin|pkl)$"
    r"|/(?:activate|configure|build\.(?:bash|bat))$|^/(?:usr/)?bin/"
)
_PROSE = re.compile(
    r"""("[^"]*"|'[^']*')|(?<=[\w"'])[.!,]\s|\s{3}|\s(?:now|next|please)\W*$"""
    r"|\s(?:to|in|from|and|for|with|then|after|which|inside|or|if|on|at|when)\s"
    r"|\s(?:[(\[#—–]|<[\w -]+>|<?--?\s)"
)
_STRONG_CUE = re.compile(
    r"\bto (?:run|execute|start|launch|play)\b|\b(?:run|execute)(?: \w+){0,4}\s*:"
    r"|\brun (?:it|with|using|command)",
    re.I,
)
_CUE = re.compile(r"\b(?:run|execute|start|launch|play|usage|command|type|use|try|do|enter|invoke)\b", re.I)
_SIDE_JOB = re.compile(
    r"(?<!\bno[ -])(?<!without )(?<!nothing to )(?<!need to )"
    r"\b(?:(?:re-?)?train(?:ing)?|tests?|clean|plot|rebuild|(?:re)?compile|install|windows|help)\b",
    re.I,
)
_NEVER_THE_PROGRAM = re.compile(r"-m\s+(?:pip|venv|py_compile|compileall|ensurepip)\b")
_TRACE = re.compile(r"^\++ |\b(?:echo|printf)\s")
# What works only on its author's computer: Windows' separators and .exe, and a venv that was not handed in.
_PORTABLE = (
    (r"\.exe\b", ""),
    (r"\\(?=\S)", "/"),
    (r"(?<=-cp )\S+|(?<=-classpath )\S+", lambda paths: paths[0].replace(";", ":")),
    (r"(?:source|\.)\s+\S*activate\s*(?:;|&&)\s*", ""),
    (r"(?<!\S)\S*/python[\d.]*(?=\s)", "python3"),
)
_CLOSERS = {"`": "`", '"': '"', "'": "'", "(": ")", "*": "*", "[": "]", "<": ">"}


class _Rank(NamedTuple):
    is_main_job: bool
    cue: int
    is_set_apart: bool
    is_bare: bool
    order: int


def find_run_commands(stdout: str, stderr: str, folder: Path) -> list[str]:
    """What the output could mean, likeliest first. `folder` is the script's, as the build left it."""
    candidates = list(_candidates(stdout, folder))
    if not candidates:
        # stderr is full of traces and compiler messages, so only a plain "to run" counts there.
        untraced = "\n".join(line for line in stderr.splitlines() if not _TRACE.search(line))
        candidates = [(rank, command) for rank, command in _candidates(untraced, folder) if rank.cue == 2]
    candidates.sort(key=lambda candidate: candidate[0], reverse=True)
    return list(dict.fromkeys(command for _, command in candidates))


def starts_a_program(line: str) -> bool:
    return bool(_COMMAND.match(line)) and not _NEVER_THE_PROGRAM.search(line)


def _candidates(output: str, folder: Path) -> Iterator[tuple[_Rank, str]]:
    for typed, meant in _UNEXPANDED.items():
        output = re.sub(typed, meant, output)
    heading, setup = "", list[str]()
    for number, raw in enumerate(printable(output).splitlines()):
        line = _DECORATION.sub("", _SYMBOL.sub(" ", raw[:_LONGEST_LINE].replace("→", "->"))).strip()
        line = (
            line.translate(str.maketrans("“”‘’：\xa0", "\"\"'': ")).replace(".\\", "./").replace("...", "… ")
        )
        if line.lower().strip(",:") in ("", "then", "and then"):
            continue
        if step := _SETUP_LINE.search(line.strip("`")):
            setup.append(step[1])
            heading = line[: step.start()] or heading
            continue
        if split := _split(line, folder) or _named_file(line, heading, folder):
            before, command, after = split
            words = f"{before if re.search(r'[a-zA-Z]', before) else heading} {after}"
            cue = 2 if _STRONG_CUE.search(words) else 1 if _CUE.search(words) else 0
            is_bare = not before and (not after or after.startswith(("#", "(")) or f"{command}   " in line)
            is_set_apart = is_bare or (before.endswith((":", ">")) and not after)
            # Compilers mention many a path, but only a person writes "Done. java Main".
            is_a_sentence = not (after or re.search(r"[a-zA-Z]$", before) or re.match(r"\S*/", command))
            if cue or is_set_apart or is_a_sentence:
                is_main_job = not _SIDE_JOB.search(f"{words} {command}")
                # Of several announced commands the first is the plain one; a bare one comes at the end.
                order = -number if cue else number
                rank = _Rank(is_main_job, cue, is_set_apart or cue == 2, is_bare and cue < 2, order)
                steps = [*setup, *_SETUP_IN_PROSE.findall(before)]
                for reading in _readings(
                    " && ".join([*steps, command]), [] if steps else _places(words, folder)
                ):
                    yield rank, reading
            if not before:
                continue
        heading, setup = line, []


def _places(words: str, folder: Path) -> list[str]:
    return [name for name in _PLACE_IN_PROSE.findall(words) if os.path.isdir(folder / name)]


def _readings(command: str, places: list[str]) -> Iterator[str]:
    """The command as printed, then what its author may have meant by it."""
    yield command
    yield from (f"cd {place} && {command}" for place in places[-1:])
    if re.match(r"\./\S+\.py\b", command):
        yield f"python3 {command}"
    for theirs, ours in _PORTABLE:
        command = re.sub(theirs, ours, command)
    yield command


def _named_file(line: str, heading: str, folder: Path) -> tuple[str, str, str] | None:
    """As in "To run: a.out", where only the file's being there shows that it is a command."""
    found = _FILE_ALONE.search(line)
    if not found or _NOT_A_PROGRAM.search(f"./{found[1]}"):
        return None
    before = line[: found.start(1)].rstrip("`\"' ")
    if not (_CUE.search(before or heading) and os.path.isfile(folder / found[1])):
        return None
    launcher = {".py": "python3 ", ".jar": "java -jar "}.get(os.path.splitext(found[1])[1], "./")
    return before, launcher + found[1], ""


def _split(line: str, folder: Path) -> tuple[str, str, str] | None:
    """The words before the command, the command, and the words after it."""
    for match in _COMMAND.finditer(line):
        before, rest = line[: match.start()], line[match.start() :]
        closer = _CLOSERS.get(before[-1:], "")
        if closer and closer in rest:
            end = (
                rest.index(closer)
                if closer in "`*" or rest.count(closer) % 2 == 0
                else _closing(rest, closer)
            )
        else:
            end = next((prose.start() for prose in _PROSE.finditer(rest) if not prose[1]), len(rest))
        command = re.sub(r"(?<=[\w\"'])[.!,;]+$", "", rest[:end].strip())
        if command.count('"') == 1:  # It closes a quote around the whole sentence.
            command = command.partition('"')[0]
        is_data = match["path"] == match[0] and (
            _NOT_A_PROGRAM.search(match[0]) or os.path.isdir(folder / match[0])
        )
        is_argument = re.search(r"(?:^|\s)(?:-o|-d|cd)\s+$", before)
        if not (is_data or is_argument or _NEVER_THE_PROGRAM.search(command)):
            command = re.sub(r"^Python[\d.]*|^py(?:thon)?\.exe\b|^py\b(?: -3\S*)?", "python3", command)
            return before.rstrip("`\"'(*[< "), command, rest[end:].strip("`\"')*]>.! ")
    return None


def _closing(text: str, quote: str) -> int:
    """Where a quoted command ends, past any pairs of the same quote that open after a space."""
    inner_pairs = re.match(rf"(?:\s\{quote}[^\{quote}]*\{quote}|[^\{quote}])*", text)
    assert inner_pairs
    return inner_pairs.end()
