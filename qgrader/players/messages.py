"""Finding the telling lines, and the place they name, in what a compiler or a crash printed."""

import re

from qgrader.text import printable

_LINES_SHOWN = 20
_LINE_WIDTH = 240
_COMPILER_ERROR = re.compile(r"^([^\n:]{1,300}):(\d{1,9})(?::\d+)?: (?:fatal )?error\b", re.MULTILINE)
_OTHER_BUILD_ERROR = re.compile(
    r"SyntaxError|^(?:collect2|cc1\w*|[gc]\+\+|gcc|clang\S*): (?:fatal )?error: |^error: file not found",
    re.MULTILINE,
)
_PYTHON_FRAME = re.compile(r'File "([^"\n]{1,300})", line (\d{1,9})')
_JAVA_FRAME = re.compile(r"\(([\w$]{1,200}\.java):(\d{1,9})\)")
_SHELL_ERROR = re.compile(r"^([^\n:]{1,300}): line (\d{1,9}): ", re.MULTILINE)
_TRACEBACK = re.compile(r"^(?:Traceback \(most recent call last\)|Exception in thread)", re.MULTILINE)
_JVM_NOTICE = re.compile(r"^(?:NOTE: )?Picked up \w+_OPTIONS:.*\n?", re.MULTILINE)


def clean(output: str) -> str:
    return _JVM_NOTICE.sub("", printable(output)).strip("\n")


def has_compiler_error(output: str) -> bool:
    return bool(_COMPILER_ERROR.search(output) or _OTHER_BUILD_ERROR.search(output))


def first_error(output: str) -> str:
    """A compiler's first error with the line that it quotes, or else all of the output."""
    first = _COMPILER_ERROR.search(output)
    return "\n".join(output[first.start() :].split("\n")[:2]) if first else output


def has_traceback(output: str) -> bool:
    return bool(_TRACEBACK.search(output))


def last_words(output: str, exit_code: int) -> str:
    """The part of a program's output that can say why it ended."""
    starts = [found.start() for found in _TRACEBACK.finditer(output)]
    if exit_code == 0 or exit_code < 0 or exit_code > 128:  # it chose to end, or a signal ended it
        return output.rpartition("\n")[2] if exit_code else ""
    # `raise … from error` makes the traceback before it part of the same fault.
    while starts[1:] and output[: starts[-1]].rstrip().endswith("direct cause of the following exception:"):
        starts.pop()
    return output[starts[-1] :] if starts else "\n".join(output.splitlines()[-4:])


def excerpt(output: str) -> str | None:
    """A compiler's first errors, or else the last lines, where a crash says why."""
    if first := _COMPILER_ERROR.search(output) or re.search("^Exception in thread", output, re.MULTILINE):
        lines = output[first.start() :].splitlines()[:_LINES_SHOWN]
    else:
        lines = output.splitlines()[-_LINES_SHOWN:]
    return "\n".join(line[:_LINE_WIDTH].rstrip() for line in lines).strip("\n") or None


def locate(output: str, files: list[str], folder: str) -> tuple[str | None, int | None]:
    """The line of the student's own files that the output blames."""
    blamed = [
        *_COMPILER_ERROR.findall(output)[:1],
        *reversed(_PYTHON_FRAME.findall(output)[-30:]),
        *_JAVA_FRAME.findall(output)[:30],
        *reversed(_SHELL_ERROR.findall(output)[-1:]),
    ]
    for name, line in blamed:
        name = re.sub(r"^(?:\.\.?/)+", "", name.replace("\\", "/"))
        matches = [file for file in files if f"/{file}".endswith(f"/{name}")]
        if matches:
            return min(matches, key=lambda file: (not file.startswith(folder), len(file))), int(line)
    return None, None
