"""Finding the run command in what a build script printed, however its author worded it."""

import re
from typing import NamedTuple

from qgrader.text import printable

_LONGEST_LINE = 2000
_PATH = r"""(?:"[^"]+"|'[^']+'|[^\s;&|`"']+)"""
_FOLDER = r"(?:[\w.$~{}/-]*/)?"
_LAUNCHER = rf"""(?:
      {_FOLDER}(?:python[\d.]*|py)(?:\.exe)?\s+(?:-[\w.]+\s+)*?(?:-[mc]\s+\S|["']?[^\s"']+\.py\b|["'][^"']+\.py\b|\.(?!\S))
    | {_FOLDER}java\s+(?:-(?!-?version)\S|(?:\w+\.)*[A-Z]\w*|\w+\.\w|\w+\s*$)
    | (?:ba)?sh\s+(?:-c\s|\S+\.(?:ba)?sh\b|\./)
    | make\s+(?:-\w+\s+(?:\S+\s+)?)*(?:run|play|start|demo)\b
    | mvn\s.*exec: | gradle\s+(?:-q\s+)?run\b
    | (?:\.{{1,2}}/|/(?=\w+/)|(?:bin|build|out|target|dist)/)[\w./-]*\w
)"""
_SETUP = rf"(?:cd\s+{_PATH}|(?:source|\.)\s+\S*activate|export\s+\w+=\S+)"
_COMMAND = re.compile(
    rf"(?<![\w./=-])(?:{_SETUP}\s*(?:;|&&)\s*){{0,5}}(?:env\s+)?(?:[A-Z_]+=\S+\s+){{0,5}}{_LAUNCHER}",
    re.VERBOSE,
)
_SETUP_LINE = re.compile(rf"(?:^|:\s+)({_SETUP})\s*(?:;|&&)?\s*$")
_SETUP_IN_PROSE = re.compile(rf"\b({_SETUP})[`'\"]?,?\s+(?:and|then)\b")
# Arrows, box drawing, dingbats and emoji.
_SYMBOL = re.compile("[\u2022\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")
_DECORATION = re.compile(r"^(?:[\s$>%#*=|-]|\d[.)]\s|[\w.-]+@\S+[$#]\s)+|(?:\s[*=|#<-]{2,}|\s[*|])\s*$")
# The echo of sh and zsh expands these where bash's prints them as typed.
_UNEXPANDED = {r"\\n": "\n", r"\\t": " ", r"\\(?:033|e|x1[bB])": "\x1b"}
_NOT_A_PROGRAM = re.compile(
    r"\.(?:json|txt|md|csv|log|npz|npy|pth|pt|h5|java|class|cpp|h|o|bin|pkl)$|/activate$"
)
_PROSE = re.compile(
    r"""("[^"]*"|'[^']*')|(?<=[\w"'])[.!,]\s|\s(?:to|in|from|and|for|with|then|after|which|inside|or|if|on|at|when)\s"""
    r"|\s(?:[(\[#—–]|<[\w -]+>|<?--?\s)"
)
_STRONG_CUE = re.compile(
    r"\bto (?:run|execute|start|launch|play)\b|\b(?:run|execute)(?: \w+){0,4}\s*:"
    r"|\brun (?:it|with|using|command)",
    re.I,
)
_CUE = re.compile(r"\b(?:run|execute|start|launch|play|usage|command|type|use|try|do|enter|invoke)\b", re.I)
_SIDE_JOB = re.compile(
    r"\b(?:(?:re-?)?train(?:ing)?|tests?|clean|plot|rebuild|(?:re)?compile|install)\b", re.I
)
_TRACE = re.compile(r"^\++ |\b(?:echo|printf)\s")


class _Candidate(NamedTuple):
    is_main_job: bool
    cue: int
    is_bare: bool
    order: int
    command: str


def find_run_command(stdout: str, stderr: str = "") -> str | None:
    candidates = _candidates(stdout)
    if not candidates:
        # stderr is full of traces and compiler messages, so only a plain "to run" counts there.
        untraced = "\n".join(line for line in stderr.splitlines() if not _TRACE.search(line))
        candidates = [candidate for candidate in _candidates(untraced) if candidate.cue == 2]
    return max(candidates).command if candidates else None


def starts_a_program(line: str) -> bool:
    return bool(_COMMAND.match(line))


def _candidates(output: str) -> list[_Candidate]:
    for typed, meant in _UNEXPANDED.items():
        output = re.sub(typed, meant, output)
    found = []
    heading, setup = "", list[str]()
    for number, raw in enumerate(printable(output).splitlines()):
        line = _DECORATION.sub("", _SYMBOL.sub(" ", raw[:_LONGEST_LINE].replace("→", "->"))).strip()
        line = line.translate(str.maketrans("“”‘’", "\"\"''")).replace(".\\", "./")
        if not line:
            continue
        if step := _SETUP_LINE.search(line.strip("`")):
            setup.append(step[1])
            heading = line[: step.start()] or heading
            continue
        if split := _split(line):
            before, command, after = split
            words = f"{before if re.search(r'[a-zA-Z]', before) else heading} {after}"
            cue = 2 if _STRONG_CUE.search(words) else 1 if _CUE.search(words) else 0
            is_bare = not before and (not after or after.startswith(("#", "(")))
            is_labelled = before.endswith((":", ">")) and not after
            if cue or is_bare or is_labelled:
                is_main_job = not _SIDE_JOB.search(f"{words} {command}")
                steps = [*setup, *_SETUP_IN_PROSE.findall(before), command]
                # Of several announced commands the first is the plain one; a bare one comes at the end.
                found.append(
                    _Candidate(
                        is_main_job,
                        cue,
                        is_bare and cue < 2,
                        -number if cue == 2 else number,
                        " && ".join(steps),
                    )
                )
            if not before:
                continue
        heading, setup = line, []
    return found


def _split(line: str) -> tuple[str, str, str] | None:
    """The words before the command, the command, and the words after it."""
    for match in _COMMAND.finditer(line):
        before, rest = line[: match.start()], line[match.start() :]
        closer = {"`": "`", '"': '"', "'": "'", "(": ")", "*": "*", "[": "]"}.get(before[-1:], "")
        if closer and closer in rest:
            end = (
                rest.index(closer)
                if closer in "`*" or rest.count(closer) % 2 == 0
                else _closing(rest, closer)
            )
        else:
            end = next((prose.start() for prose in _PROSE.finditer(rest) if not prose[1]), len(rest))
        command = re.sub(r"(?<=[\w\"'])[.!,;]+$", "", rest[:end].strip())
        is_data = " " not in command and _NOT_A_PROGRAM.search(command)
        if not is_data and not re.search(r"(?:^|\s)(?:-o|-d|cd)\s+$", before):
            command = re.sub(r"^py(?:thon)?\.exe\b|^py\b(?: -3\S*)?", "python3", command)
            return before.rstrip("`\"'(*[ "), command, rest[end:].strip("`\"')*].! ")
    return None


def _closing(text: str, quote: str) -> int:
    """Where a quoted command ends, past any pairs of the same quote that open after a space."""
    inner_pairs = re.match(rf"(?:\s\{quote}[^\{quote}]*\{quote}|[^\{quote}])*", text)
    assert inner_pairs
    return inner_pairs.end()
