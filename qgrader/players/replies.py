"""Reading a program's replies. Whatever is not an answer becomes a `bad-reply` that quotes it."""

import numpy as np

from qgrader.errors import SubmissionError
from qgrader.results import Finding
from qgrader.text import plural, printable

_QUOTED_BYTES = 120


def bad_reply(request: str, expected: str, reply: bytes, hint: str = "") -> SubmissionError:
    reply = reply.strip()
    quoted = printable(reply[:_QUOTED_BYTES].decode(errors="replace"))
    quoted += "…" * (len(reply) > _QUOTED_BYTES)
    if reply.lower() == b"unknown":
        hint = f"Your program does not handle `{request}` yet. The handout's protocol section describes it."
    elif reply.lower() == b"ready":
        hint = f"Answer `{request}` with numbers. If you do, you sent a `ready` too many before it."
    return SubmissionError(
        Finding(
            "bad-reply",
            "error",
            f"Expected {expected} in reply to `{request}`, not `{quoted}`.",
            hint or "Print exactly one line that starts with `@qgrade ` for each request.",
        )
    )


def expect_ready(request: str, reply: bytes) -> None:
    if reply.strip().lower() != b"ready":
        raise bad_reply(request, "`ready`", reply)


def parse_numbers(request: str, reply: bytes, count: int) -> np.ndarray:
    words = reply.split(None, count)
    try:
        numbers = np.array(words, dtype=np.float64)
    except ValueError:
        hint = "Print plain numbers with a decimal point and spaces between them: no brackets or commas."
        raise bad_reply(
            request, plural(count, "number"), reply, hint if len(words) <= count else ""
        ) from None
    if len(numbers) != count:
        each = "cart (four numbers make a cart)" if request == "act" else "state and action"
        raise bad_reply(request, plural(count, "number"), reply, f"Answer on one line, once for each {each}.")
    if not np.isfinite(numbers).all():
        hint = "The numbers overflowed. Lower the learning rate, and look for a division by zero."
        raise bad_reply(request, "finite numbers", reply, hint)
    return numbers
