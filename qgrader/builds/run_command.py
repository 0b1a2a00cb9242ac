"""Finding the run command in what a build script printed, however its author worded it."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from qgrader.builds import commands
from qgrader.builds.commands import COMMAND, LOOSE_COMMAND, NEVER_THE_PROGRAM, SIDE_JOB, Reading
from qgrader.text import printable

_LONGEST_LINE = 2000
# What the Python kit prints. The other patterns take a twentieth of its check to compile, so they wait.
_PLAIN = r"To run: (python3 [a-z_]+\.py)\n"
_SETUP_LINE = rf"(?:^|:\s+)({commands.SETUP_STEP})\s*(?:;|&&)?\s*$"
_BUILD_LINE = rf"(?!make sure)({commands.BUILD_STEP})\s*(?:;|&&)?"
_SETUP_IN_PROSE = rf"\b({commands.SETUP_STEP})[`'\"]?,?\s+(?:and|then)\b"
_PLACE_IN_PROSE = r"(?i)\b(?:to|in|into|from|inside) (?:the )?[`'\"]?([\w./-]*\w)"
_FILE_ALONE = r"""(?i)(?:^|:\s*|\b(?:run|type|execute|use|open) )[`'"]?([\w./-]*\w)[`'".]*$"""
_TOOL_AND_FILE = r"""(?:^|:\s*)[`'"]?([a-z][\w+.-]* ([\w./-]+\.\w+))[`'".]*$"""
# Arrows, box drawing, dingbats and emoji.
_SYMBOL = "[\u2022\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"
_DECORATION = r"^(?:[\s$>%#*=|-]|\d[.)]\s|[\w.-]+@\S+[$#]\s)+|(?:\s[*=|#<-]{2,}|\s[*|])\s*$"
_WINDOWS_PATH = r"(?<![\w.\\-])(?:[A-Z]:|[\w.-]+)(?:\\[\w.-]+)+"
# The echo of sh and zsh expands these where bash's prints them as typed.
_UNEXPANDED = {r"\\n": "\n", r"\\t": " ", r"\\(?:033|e|x1[bB])": "\x1b"}
_NOT_A_PROGRAM = (
    r"\.(?:json|txt|md|pdf|html|csv|log|npz|npy|pth|pt|h5|java|class|cpp|h|o|bin|pkl)$"
    r"|/(?:activate|configure|build\.(?:bash|bat))$|^/(?:usr/)?bin/"
)
_QUOTED = r"""("[^"]*"|'[^']*')"""
# A remark that a shell would trip on, and one that it would pass to the program as arguments.
_REMARK = rf"{_QUOTED}|\s(?:[(#—–]|\[\D|<[\w -]+>|<--?\s|[-=]+>\s|\s\s+[a-zA-Z]+(?:\s|$))"
_MAYBE_PROSE = (
    rf"""{_QUOTED}|(?<=[\w"'])[.!,](?=\s)|(?<=\S)\s(?:--?\s|(?:now|next|please)\W*$"""
    r"|(?:to|in|from|and|for|with|then|after|which|inside|or|if|on|at|when)(?=\s))"
)
_CLAUSE = r"[.!,]|\s(?:to|and|then|which|or|if|when)\s"
_STRONG_CUE = (
    r"(?i)\bto (?:run|execute|start|launch|play)\b|\b(?:run|execute)(?: \w+){0,4}\s*:"
    r"|\brun (?:it|with|using|command)"
)
_CUE = r"(?i)\b(?:run|execute|start|launch|play|usage|command|type|use|try|do|enter|invoke)\b"
_TRACE = r"^\++ |\b(?:echo|printf)\s"
_CLOSERS = {"`": "`", '"': '"', "'": "'", "(": ")", "*": "*", "[": "]", "<": ">"}


class _Rank(NamedTuple):
    is_main_job: bool
    cue: int
    is_set_apart: bool
    is_bare: bool


class _Split(NamedTuple):
    """A line with a command in it. `readings` differ in where the command ends, and `after` is the most."""

    before: str
    readings: list[Reading]
    after: str


class _Candidate(NamedTuple):
    rank: _Rank
    order: int
    readings: list[Reading]


def find_run_commands(stdout: str, stderr: str, folder: Path, files: Iterable[str] = ()) -> list[Reading]:
    """What the output could mean, likeliest first. `folder` is the script's, as the build left it."""
    if plain := re.fullmatch(_PLAIN, stdout):
        return [Reading(plain[1])]
    names = {*folder.parts[1:], *(part for name in files for part in name.split("/"))}
    candidates = list(_candidates(commands.hide_names(stdout, names), folder))
    if not candidates:
        # stderr is full of traces and compiler messages, so only a plain "to run" counts there.
        untraced = "\n".join(line for line in stderr.splitlines() if not re.search(_TRACE, line))
        candidates = [
            one for one in _candidates(commands.hide_names(untraced, names), folder) if one.rank.cue == 2
        ]
    candidates.sort(key=lambda candidate: candidate[:2], reverse=True)
    found: dict[str, bool] = {}
    for index, candidate in enumerate(candidates[:20]):
        has_rival = any(_is_rival(other, candidate) for other in candidates[index + 1 : index + 3])
        for command, is_guess in candidate.readings:
            found.setdefault(commands.with_names_quoted(command), is_guess or has_rival)
    return [Reading(*reading) for reading in found.items()]


def announces_a_command(stdout: str) -> bool:
    """Whether something follows words like "To run:", be it readable or not."""
    return any(re.search(_STRONG_CUE, words) for words in re.findall(r"(?m)^[^\n:]*:(?=\s*\S)", stdout))


def _is_rival(other: _Candidate, chosen: _Candidate) -> bool:
    """As likely as the chosen one, and not just that with more options."""
    return other.rank == chosen.rank and not other.readings[0].command.startswith(chosen.readings[0].command)


def _lines(output: str, folder: Path) -> Iterator[str]:
    def with_slashes(path: re.Match[str]) -> str:
        slashed = path[0].replace("\\", "/")
        return slashed if os.path.exists(_on_disk(folder, slashed)) else path[0]

    output = re.sub(_WINDOWS_PATH, with_slashes, output)  # first, or src\test.py would hold a tab
    for typed, meant in _UNEXPANDED.items():
        output = re.sub(typed, meant, output)
    for raw in printable(output).splitlines():
        line = re.sub(_DECORATION, "", re.sub(_SYMBOL, " ", raw[:_LONGEST_LINE].replace("→", "->"))).strip()
        line = (
            line.translate(str.maketrans("“”‘’：\xa0", "\"\"'': ")).replace(".\\", "./").replace("...", "… ")
        )
        if line.lower().strip(",:") not in ("", "then", "and then"):
            yield line


def _candidates(output: str, folder: Path) -> Iterator[_Candidate]:
    heading, setup = "", list[str]()
    for number, line in enumerate(_lines(output, folder)):
        step = re.search(_SETUP_LINE, line.strip("`"))
        if not step and re.search(_STRONG_CUE, heading) and not re.search(COMMAND, line):
            step = re.fullmatch(_BUILD_LINE, line.strip("`"))
        if step:
            setup.append(step[1])
            heading = line[: step.start()] or heading
            continue
        if split := _split(line, heading, folder) or _named_file(line, heading, folder):
            words = f"{split.before if re.search(r'[a-zA-Z]', split.before) else heading} {split.after}"
            if rank := _rank(split, words):
                steps = [*setup, *re.findall(_SETUP_IN_PROSE, split.before)]
                places = [
                    name
                    for name in re.findall(_PLACE_IN_PROSE, words)
                    if os.path.isdir(_on_disk(folder, name))
                ]
                starts = [steps] if steps or not places else [[], [f"cd {places[-1]}"]]
                readings = [
                    Reading(spelled, is_guess)
                    for start in starts
                    for command, is_guess in split.readings
                    for spelled in commands.spellings(" && ".join([*start, command]))
                ]
                # Of several announced commands the first is the plain one; a bare one comes at the end.
                yield _Candidate(rank, -number if rank.cue else number, readings)
            if not split.before:
                continue
        heading, setup = line, []


def _rank(split: _Split, words: str) -> _Rank | None:
    """None if the line only mentions the command."""
    before, after, command = split.before, split.after, split.readings[0].command
    cue = 2 if re.search(_STRONG_CUE, words) else 1 if re.search(_CUE, words) else 0
    is_whole = not after or command.endswith(after.strip())
    is_bare = not before and (
        not after or after.startswith(("#", "(", "   ")) or (is_whole and " -" in command)
    )
    is_set_apart = is_bare or (before.endswith((":", ">")) and is_whole)
    # Compilers mention many a path, but only a person writes "Done. java Main".
    is_a_sentence = not (after or re.search(r"[a-zA-Z]$", before) or re.match(r"\S*/", command))
    if not (cue or is_set_apart or is_a_sentence):
        return None
    return _Rank(
        not SIDE_JOB.search(f"{words} {command}"), cue, is_set_apart or cue == 2, is_bare and cue < 2
    )


def _on_disk(folder: Path, name: str) -> Path:
    return folder / commands.revealed(name)


def _is_announced(before: str, heading: str) -> bool:
    words = before or heading
    return bool(
        re.search(_CUE, words) if words.endswith(":") else not before and re.search(_STRONG_CUE, heading)
    )


def _named_file(line: str, heading: str, folder: Path) -> _Split | None:
    """As in "To run: a.out", where only the file's being there shows that it is a command."""
    found = re.search(_FILE_ALONE, line) or re.search(_TOOL_AND_FILE, line)
    if not found:
        return None
    before, name = line[: found.start(1)].rstrip("`\"' "), found.groups()[-1]
    if re.search(_NOT_A_PROGRAM, f"./{name}") or not os.path.isfile(_on_disk(folder, name)):
        return None
    if found.re.pattern == _TOOL_AND_FILE:
        return _Split(before, [Reading(found[1], True)], "") if _is_announced(before, heading) else None
    launcher = {".py": "python3 ", ".jar": "java -jar "}.get(os.path.splitext(name)[1], "./")
    return _Split(before, [Reading(launcher + name)], "") if re.search(_CUE, before or heading) else None


def _split(line: str, heading: str, folder: Path) -> _Split | None:
    for match in (match for form in (COMMAND, LOOSE_COMMAND) for match in re.finditer(form, line)):
        lead, rest = line[: match.start()], line[match.start() :]
        before = lead.rstrip("`\"'(*[< ")
        if match.re.pattern == LOOSE_COMMAND:
            operand = (match["operand"] or "").strip("`\"'.,")
            if not (
                (operand and os.path.exists(_on_disk(folder, operand))) or _is_announced(before, heading)
            ):
                continue
        elif match["path"] == match[0] and (
            re.search(_NOT_A_PROGRAM, match[0]) or os.path.isdir(_on_disk(folder, match[0]))
        ):
            continue
        closer = _CLOSERS.get(lead[-1:], "")
        if closer and closer in rest:
            is_plain = closer in "`*" or rest.count(closer) % 2 == 0
            ends = [rest.index(closer) if is_plain else _closing(rest, closer)]
        else:
            ends = _possible_ends(rest, match.start("launcher") - match.start())
        readings = _readings(rest, ends, is_set_apart=not before or before.endswith((":", ">")))
        is_argument = re.search(r"(?:^|\s)(?:-o|-d|cd)\s+$", lead)
        if not (is_argument or NEVER_THE_PROGRAM.search(readings[0].command)):
            after = rest[ends[0] :]
            return _Split(before, readings, after if after.startswith("   ") else after.strip("`\"')*]>.! "))
    return None


def _possible_ends(text: str, start: int) -> list[int]:
    """Where a command that is not in quotes may end, the shortest first."""
    end = next(
        (found.start() for found in re.compile(_REMARK).finditer(text, start) if not found[1]), len(text)
    )
    cuts = [found.start() for found in re.compile(_MAYBE_PROSE).finditer(text, start, end) if not found[1]]
    return [*cuts[:2], end]


def _readings(text: str, ends: list[int], *, is_set_apart: bool) -> list[Reading]:
    """A command that stands apart comes first as printed. One in a sentence ends before the prose."""

    def cut(end: int) -> str:
        command = re.sub(r"(?<=[\w\"'])[.!,;]+$", "", text[:end].strip())
        # A lone quote closes one around the whole sentence.
        return command.partition('"')[0] if command.count('"') == 1 else command

    def leaves_only_prose(end: int) -> bool:
        tail = text[end : ends[-1]]
        is_a_value = re.search(r"\s--?\w\S*$", text[:end]) and not re.match(_CLAUSE, tail)
        return not is_a_value and not re.search(r"\s--?\w", tail)

    likeliest = next(filter(leaves_only_prose, ends), ends[-1])
    # "./cart, or ./cart --train" must not be made to train.
    tail = text[ends[0] : ends[-1]]
    if SIDE_JOB.search(tail) or re.search(COMMAND, tail):
        order = ends
    else:
        order = [ends[-1], likeliest, *ends] if is_set_apart else [likeliest, *reversed(ends)]
    return [Reading(cut(end), end != likeliest) for end in dict.fromkeys(order)]


def _closing(text: str, quote: str) -> int:
    """Where a quoted command ends, past any pairs of the same quote that open after a space."""
    inner_pairs = re.match(rf"(?:\s\{quote}[^\{quote}]*\{quote}|[^\{quote}])*", text)
    assert inner_pairs
    return inner_pairs.end()
