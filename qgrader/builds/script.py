"""The build script: making it fit for this machine, and seeing how it runs the program, if it does."""

import posixpath
import re
import shlex
import sys
from collections.abc import Iterator
from typing import NamedTuple

from qgrader.archives import Submission
from qgrader.builds.batch_file import batch_to_bash
from qgrader.builds.commands import COMMAND, LOOSE_COMMAND, NEVER_THE_PROGRAM
from qgrader.filekinds import SOURCE_BYTES
from qgrader.sandbox import Sandbox, Shell
from qgrader.text import decode, encoding_of

# Nobody is there to press a key, and a system package is there already or cannot be had.
# `read` gives up in the end, or a menu that waits for its answer would never stop.
_STAND_INS = (
    'read() { { builtin read "$@" || { [ -c /dev/stdin ] && ((++_pauses < 20)); }; } 2>/dev/null; }; '
    "pause() { :; }; "
    'apt-get() { :; }; apt() { :; }; brew() { :; }; sudo() { "$@"; }; '
    "export -f read pause apt-get apt brew sudo; "
)
_LONGEST_STATEMENT = 500
_HERE_DOCUMENT = re.compile(r"(?ms)(?<!<)<<-?[ \t]*['\"]?(\w+).*?(?:^[ \t]*\1$|\Z)")
_STATEMENT = re.compile(r"""(?:="?\$\(.*\)"?|"[^"]*"|'[^']*'|\$\([^()]*\)|\\\n|>&|(?<!\s)#|[^;&|#\n])+|#.*""")
_KEYWORDS = re.compile(r"""^(?:(?:if|then|else|do|exec|time|nohup|\{|[\w*"']+\))\s+)+""")
_REDIRECTION = re.compile(r"""("[^"]*"|'[^']*')|\s*\d?[<>]+&?\s*\S*|\s+"?\$[@*]"?""")
_ASSIGNMENT = re.compile(r"""(?:export\s+)?(\w+)=("?\$\(.*\)\S*|(?>"[^"]*"|'[^']*'|\S)*)""")
_BUILD_STEP = re.compile(r"\s-c\s|configure|gradlew|mvnw|setup\.py|/bin/(?!python|java\s)[\w+-]+\s")


class Launch(NamedTuple):
    """A statement of the script that starts a program. `setup` has the folder and the variables for it."""

    line: int
    command: str
    setup: tuple[str, ...]
    is_last: bool


class Script(NamedTuple):
    """`text` is bash, also for a batch file. `guessed_encoding` has the Java files that were not Unicode."""

    name: str
    text: str
    is_batch: bool = False
    guessed_encoding: tuple[str, ...] = ()

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.name)

    @property
    def is_translated(self) -> bool:
        return self.is_batch and sys.platform != "win32"

    @property
    def shell(self) -> Shell:
        """For the script, and for the command that it prints."""
        return "cmd" if self.is_batch and not self.is_translated else "bash"

    @property
    def invocation(self) -> str:
        name = posixpath.basename(self.name)
        if self.shell == "cmd":
            return f".\\{name}"
        options = re.match(r"#!.*sh[ \t]+(-[euxv]+)\b", self.text)
        return f"{_STAND_INS}bash {options[1] if options else ''} {shlex.quote(name)}"

    @property
    def ends_with_exit(self) -> bool:
        return bool(re.search(r"\bexit +[1-9]\d*$", self.text.rstrip()))

    @property
    def may_stop_early(self) -> bool:
        return bool(re.search(r"(?:\bset|#!.*sh) +-\w*e|errexit|\bexit\b|&&", self.text))

    def launches(self) -> list[Launch]:
        statements = list(_statements(self.text))
        launches, setup, values = [], list[str](), dict[str, str]()
        outside: list[str] = []
        for index, (line, written) in enumerate(statements):
            if written.startswith("("):  # a subshell, whose `cd` ends with it
                outside = setup
            statement = written.lstrip("( ")
            if ends_subshell := statement.count(")") > statement.count("("):
                statement = statement.removesuffix(")").strip()
            if assignment := _ASSIGNMENT.fullmatch(statement):
                values[assignment[1]] = assignment[2].strip("\"'")
            if assignment or re.match(r"(?:cd|pushd|popd)\b", statement):
                setup = [*setup[-30:], statement]
            elif _starts_a_program(_expanded(statement, values)):
                is_last = all(later in ("fi", "}", "pause") for _, later in statements[index + 1 : index + 5])
                launches.append(Launch(line, statement, tuple(setup), is_last))
            if ends_subshell:
                setup = outside
        return launches


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """The simple commands, each with its line, and without their redirections."""
    text = _HERE_DOCUMENT.sub(lambda body: "\n" * body[0].count("\n"), text)
    line, position = 1, 0
    for found in _STATEMENT.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        statement = _KEYWORDS.sub("", found[0][:_LONGEST_STATEMENT].replace("\\\n", " ").strip())
        if statement and not statement.startswith("#"):
            yield line, _REDIRECTION.sub(lambda part: part[1] or "", statement)


def _expanded(statement: str, values: dict[str, str]) -> str:
    """Roughly as bash will see it."""
    statement = re.sub(r"\$\{?(\w+)(?::-[^}]*)?\}?", lambda name: values.get(name[1], name[0]), statement)
    statement = re.sub(r"\$\(.*\)(?=/)", ".", statement.replace('"', ""))
    statement = re.sub(r"^\$\S+(?: [^)]*\))?(?= \S+\.py\b)", "python3", statement)
    return re.sub(r"^\$\{?\w+\}?/", "./", statement)


def _starts_a_program(statement: str) -> bool:
    if statement.partition(" ")[0] in ("echo", "printf", "set", "mkdir", "javac", "g++"):
        return False  # as the patterns would say, once they had been compiled
    starts = re.match(COMMAND, statement) or (
        re.match(LOOSE_COMMAND, statement) and not statement.startswith("make")
    )
    is_a_step = NEVER_THE_PROGRAM.search(statement) or _BUILD_STEP.search(statement)
    return bool(starts and not is_a_step)


def install_scripts(submission: Submission, sandbox: Sandbox) -> Script:
    """Rewrite the sandbox's scripts and Java source as this machine needs them."""
    name = submission.build_script()
    assert name, "the hygiene gate lets no submission through without one"
    source = _unix_text(_read(submission, name) or b"")
    # Many a build.bat is a shell script under another name.
    is_batch = name.lower().endswith(".bat") and not source.startswith("#!")
    script = Script(name, batch_to_bash(source) if is_batch else source, is_batch)
    # One that names its Java files' encoding knows it better than we do.
    names_encoding = re.search(r"(?i)-encoding\s+(?![\"']?utf)", source)
    guessed = []
    for file in submission.files:
        if not (file == name or file.endswith((".sh", ".bash", ".py", ".java"))):
            continue
        if not (data := _read(submission, file)):
            continue
        if file.endswith(".java"):
            text = decode(data)
            if text.encode() != data and not names_encoding:
                guessed += [file] * (not encoding_of(data).startswith("utf"))
                sandbox.write(file, _java_escapes(text))
        elif file != name or not is_batch or script.is_translated:
            text = script.text if file == name else _unix_text(data)
            # A script in a legacy code page keeps its bytes if it can.
            if text != data.decode(errors="replace"):
                sandbox.write(file, text.encode())
    return script._replace(guessed_encoding=tuple(guessed))


def _read(submission: Submission, name: str) -> bytes | None:
    """None if it is better left as it is."""
    with open(submission.root / name, "rb") as file:
        # Python minds Windows line endings only in a #! line.
        if name.endswith(".py") and not re.fullmatch(rb"#!.*\r\n", file.readline(200)):
            return None
        file.seek(0)
        data = file.read(SOURCE_BYTES + 1)
    return data if len(data) <= SOURCE_BYTES else None


def _unix_text(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode(data))


def _java_escapes(text: str) -> bytes:
    """In ASCII alone, which javac reads the same under any default encoding."""

    def escaped(run: re.Match[str]) -> str:
        return "\\u" + run[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")

    return re.sub(r"[^\x00-\x7f]+", escaped, text).encode()
