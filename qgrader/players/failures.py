"""Why a build or a program stopped, as a finding."""

import re
import signal
from typing import NamedTuple

from msgspec.structs import replace

from qgrader.assignment import Assignment
from qgrader.players import messages
from qgrader.players.missing import missing_library, missing_module, require_toolchain
from qgrader.results import Finding
from qgrader.sandbox import Ending, Sandbox

BUILD = "build"

_NO_FOREIGN_FILE = re.compile(r"(?m)^(?=.*(?:No such file|FileNotFound|NoSuchFile)).*[^\x00-\x7f]")
_FLUSH = (
    "Flush after each reply: print(..., flush=True), System.out.flush() or std::endl. "
    "Read one line at a time, and do not wait for a key or a window when QGRADE is set."
)
# What the output says, and the advice that fits it. The first match wins.
_ADVICE = (
    (r"SyntaxError|IndentationError|TabError", "Fix the syntax error on the line shown."),
    (r"No module named '?(qgrader|qlearner)", "A submission cannot import qgrade. Bring your own code."),
    (
        r"HeadlessException|DISPLAY|No available video device|TclError",
        "There is no display. Open no window when the environment variable QGRADE is set.",
    ),
    (
        r"Exec format error|cannot execute binary",
        "That file was compiled for another kind of computer. Compile it in the build script instead.",
    ),
    (
        r"command not found",
        "Check how the command is spelled. Use python3, javac and java, or g++ and make.",
    ),
    (
        r"Could not find or load main class",
        "Name the class with its package, and give its folder: java -cp FOLDER package.Main.",
    ),
    (
        r"No such file|FileNotFound|NoSuchFile",
        "Put the file in the archive, and name it relative to the build script's folder. "
        "Letter case matters, and folders are separated by /.",
    ),
    (
        r"Permission denied|not permitted|Network is unreachable|name resolution",
        "The grader has no network, and allows no file outside your submission's folder.",
    ),
)


class Explainer(NamedTuple):
    """Explains the endings of what runs in one sandbox."""

    sandbox: Sandbox
    assignment: Assignment
    files: list[str]
    folder: str

    def finding(self, ending: Ending, doing: str) -> Finding:
        """`doing` is BUILD, or the request whose reply was due."""
        output = self.output(ending)
        who = "The build" if doing == BUILD else "Your program"
        if ending.reason != "exit":
            # What a program had printed when it was stopped differs from run to run, so it is not quoted.
            limit = self._limit(ending.reason, who, doing)
            return replace(limit, hint=_misplaced_reply(ending) or limit.hint) if doing == "hello" else limit
        require_toolchain(output)
        # A program may print an error that it has caught, and then die of something else.
        ran_a_program = doing != BUILD or (
            messages.has_traceback(output) and not messages.has_compiler_error(output)
        )
        cause = messages.last_words(output, ending.exit_code or 0) if ran_a_program else output
        environment = self.assignment.environment
        missing = missing_module(cause, self.files, environment) or missing_library(
            cause, self.files, environment
        )
        finding = missing or _exit(ending, cause, doing)
        if _NO_FOREIGN_FILE.search(cause) and not all(map(str.isascii, self.files)):
            doubt = "The archive may spell that file's name in an encoding that qgrade misread."
            finding = replace(finding, severity="review", message=f"{finding.message} {doubt}")
        return self.quoting(cause if messages.has_traceback(cause) else output, finding)

    def output(self, ending: Ending) -> str:
        stdout, stderr = (messages.clean(self.sandbox.tidy(text)) for text in (ending.stdout, ending.stderr))
        # Maven and some makefiles print their errors on stdout.
        return stderr if stderr and not messages.has_compiler_error(stdout) else f"{stdout}\n{stderr}"

    def quoting(self, output: str, finding: Finding) -> Finding:
        path, line = messages.locate(output, self.files, self.folder)
        return replace(finding, path=path, line=line, output=messages.excerpt(output))

    def _limit(self, reason: str, who: str, doing: str) -> Finding:
        limits = self.assignment.limits
        if reason == "memory":
            code, message = (
                "memory-limit",
                f"{who} needed more than {limits.memory_megabytes:,} MB of memory.",
            )
            hint = "Look for a list or buffer that grows without end."
        elif reason == "output":
            code, message = "output-limit", f"{who} printed more than 100 MB."
            hint = "Take the debug prints out of your loops."
        elif reason == "disk":
            code, message = (
                "disk-limit",
                f"{who} wrote too much to disk: the limit is {limits.disk_megabytes:,} MB.",
            )
            hint = "Write no logs or checkpoints when QGRADE is set."
        elif reason == "processes":
            code, message = (
                "process-limit",
                f"{who} ran more than {limits.processes:,} processes and threads.",
            )
            hint = "Look for a loop that starts them and never waits for them."
        elif doing == BUILD:
            code, message = "time-limit", f"The build did not finish in {limits.build_seconds:g} s."
            hint = "The script should compile and print the run command. Train beforehand and save the model."
        elif doing == "hello":
            code, message = (
                "time-limit",
                f"Your program did not answer `hello` in {limits.start_seconds:g} s.",
            )
            hint = f"Load the saved model rather than train, then print `@qgrade ready`. {_FLUSH}"
        elif reason == "idle":
            code, hint = "time-limit", _FLUSH
            message = (
                f"Your program sat idle for {limits.start_seconds:g} s while a reply to `{doing}` was due."
            )
        else:
            code, message = "time-limit", f"Your program used up its {limits.run_seconds:g} s."
            hint = (
                "Look for an endless loop or a sleep, and handle all the numbers of a request in one batch."
            )
        return Finding(code, "error", message, hint)


def _misplaced_reply(ending: Ending) -> str | None:
    if "@qgrade " in ending.stderr:
        return "Your reply went to stderr. Print it on stdout."
    if re.search(r"(?im)^\W*(?:qgrade\W*)?ready\W*$", ending.stdout):
        return "It printed `ready`, but a reply must start with `@qgrade` and one space: `@qgrade ready`."
    return None


def _exit(ending: Ending, output: str, doing: str) -> Finding:
    advice = next((hint for pattern, hint in _ADVICE if re.search(pattern, output)), None)
    how = _how_it_ended(ending.exit_code or 0)
    if doing == BUILD:
        hint = advice or "Fix the first error shown, then run the script yourself from its own folder."
        return Finding("build-failed", "error", f"The build script {how}.", hint)
    if ending.exit_code == 0:
        hint = "Keep reading requests from stdin until it closes, and start each reply with `@qgrade `."
    else:
        hint = (
            advice or "Fix the error. To see it yourself, run your program with QGRADE=1 and type a request."
        )
    return Finding("crashed", "error", f"Your program {how} before it answered `{doing}`.", hint)


def _how_it_ended(code: int) -> str:
    if code >= 0xC0000000:
        return f"died (Windows status 0x{code:X})"
    # bash reports a child's death by signal N as 128 + N.
    number = -code if code < 0 else code - 128
    if number in signal.valid_signals():
        return f"died ({signal.strsignal(number)})"
    return f"failed with exit code {code}" if code else "exited"
