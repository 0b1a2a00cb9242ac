"""The ways in which an archive is refused, each with what to do next."""

import errno
from collections.abc import Iterable, Iterator
from typing import TypeVar

from qgrader.errors import GraderError, SubmissionError
from qgrader.results import Finding
from qgrader.text import shown

MAKE_A_ZIP = "Make a zip of your project folder: `qgrade pack FOLDER -o submission.zip` does it."

T = TypeVar("T")


def _refusal(code: str, message: str, hint: str) -> SubmissionError:
    return SubmissionError(Finding(code, "error", message, hint))


def not_an_archive(message: str, hint: str = MAKE_A_ZIP) -> SubmissionError:
    return _refusal("not-an-archive", message, hint)


def unknown_compression() -> SubmissionError:
    return not_an_archive("The archive uses a compression method that the grader cannot read.")


def rar() -> SubmissionError:
    return _refusal(
        "rar-archive",
        "This is a RAR archive, which is not accepted under any name.",
        f"{MAKE_A_ZIP} In WinRAR, choose ZIP as the archive format; renaming the file is not enough.",
    )


def damaged(cause: str) -> SubmissionError:
    return _refusal(
        "damaged-archive",
        f"The archive is damaged: {cause}.",
        "An upload or copy may have been cut short. Make the archive again, "
        "check it with `qgrade lint`, and hand in the new one.",
    )


def encrypted() -> SubmissionError:
    return _refusal(
        "encrypted-archive", "The archive needs a password.", f"Leave the password out. {MAKE_A_ZIP}"
    )


def too_large(excess: str) -> SubmissionError:
    return _refusal(
        "archive-too-large",
        f"The submission {excess}.",
        "Leave out virtual environments, build output, logs and old checkpoints. "
        "`qgrade pack FOLDER -o submission.zip` leaves out what is generated.",
    )


def outside(name: str) -> SubmissionError:
    return _refusal(
        "unsafe-path",
        f"The entry {shown(name)} would be unpacked outside the submission's folder.",
        f"Move everything that your program needs into one folder. {MAKE_A_ZIP}",
    )


def blaming_the_archive(parsed: Iterable[T], cause: str) -> Iterator[T]:
    """Pass on what a parser yields. Parsers raise all manner of errors on bad bytes."""
    try:
        yield from parsed
    except (SubmissionError, GraderError, ImportError, MemoryError):
        raise
    except Exception as error:
        # A bad offset is EINVAL and bad bzip2 data has no number. Any other number is the machine's fault.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise damaged(cause) from error
