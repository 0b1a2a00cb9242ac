"""The build script's text: making it fit for bash, and seeing whether it runs the program itself."""

import posixpath
import re
import shlex
from typing import NamedTuple

from qgrader.archives import Submission
from qgrader.builds.run_command import starts_a_program
from qgrader.sandbox import Sandbox
from qgrader.text import decode

_LARGEST_CONVERTED = 100_000
_BUILD_STEP = re.compile(r"\s-c\s|configure|gradlew|mvnw")


class Launch(NamedTuple):
    """A line of the script that starts a program."""

    line: int
    command: str
    is_last: bool


class Script(NamedTuple):
    name: str
    text: str

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.name)

    @property
    def invocation(self) -> str:
        options = re.match(r"#!.*sh[ \t]+(-[euxv]+)\b", self.text)
        return f"bash {options[1] if options else ''} {shlex.quote(posixpath.basename(self.name))}"

    @property
    def ends_with_exit(self) -> bool:
        return bool(re.search(r"\bexit +[1-9]\d*$", self.text.rstrip()))

    def launches(self) -> list[Launch]:
        text = re.sub(
            r"(?ms)<<-?[ \t]*['\"]?(\w+).*?(?:^[ \t]*\1$|\Z)",
            lambda body: "\n" * body[0].count("\n"),
            self.text,
        )
        lines = [
            (number, line.strip().removeprefix("exec "))
            for number, line in enumerate(text.split("\n"), start=1)
            if line.strip() and not line.lstrip().startswith("#")
        ]
        return [
            Launch(number, line, number == lines[-1][0])
            for number, line in lines
            if starts_a_program(line[:500]) and not _BUILD_STEP.search(line)
        ]


def install_scripts(submission: Submission, sandbox: Sandbox) -> Script:
    """Rewrite the sandbox's scripts and Java source as Linux needs them: UTF-8, with Unix line endings."""
    build_script = submission.build_script()
    assert build_script, "the hygiene gate lets no submission through without one"
    script = Script(build_script, "")
    for name in submission.files:
        if not (name == build_script or name.endswith((".sh", ".bash", ".py", ".java"))):
            continue
        with open(submission.root / name, "rb") as file:
            # Python minds Windows line endings only in a #! line.
            if name.endswith(".py") and not re.fullmatch(rb"#!.*\r\n", file.readline(200)):
                continue
            file.seek(0)
            data = file.read(_LARGEST_CONVERTED + 1)
        if len(data) > _LARGEST_CONVERTED:
            continue
        text = re.sub(r"\r\n?", "\n", decode(data))
        if name == build_script:
            script = Script(name, text := _for_bash(name, text))
        # A script in a legacy code page keeps its bytes if it can, but javac refuses them even in a comment.
        if text != data.decode(errors="ignore" if name.endswith(".java") else "replace"):
            sandbox.write(name, text.encode())
    return script


def _for_bash(name: str, text: str) -> str:
    if name.lower().endswith(".bat"):
        from qgrader.builds.batch_file import batch_to_bash

        text = batch_to_bash(text)
    # "Press any key" would fail, since nobody is there.
    return re.sub(r"(?m)^[ \t]*(?:read|pause)\b[^\n#<|&;\\]*$", r"\g<0> || true", text)
