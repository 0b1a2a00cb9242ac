"""Reading a program's replies. Whatever is not an answer becomes a `bad-reply`."""

import numpy as np

from qgrader.results import Finding
from qgrader.text import plural, printable

_QUOTED_BYTES = 120
_DIGITS = b"0123456789"
_DIGIT_VALUES = bytes.maketrans(_DIGITS, bytes(range(10)))
# Each request as the handout writes it, and its reply.
_USAGE = {
    "hello": ("hello 1 GAME", "`ready`"),
    "act": ("act obs obs …", "an action for each observation"),
    "act-values": ("act-values obs obs …", "the saved model's Q-values for each observation"),
    "new": ("new STATES ACTIONS GAMMA", "`ready`"),
    "learn": ("learn s a r s2 end …", "`ready`"),
    "values": ("values", "a Q-value for each state and action"),
    "agent": ("agent INPUTS ACTIONS GAMMA MEMORY", "`ready`"),
    "remember": ("remember x a r x2 end …", "`ready`"),
    "train": ("train N", "`ready`"),
    "predict": ("predict x x …", "ACTIONS Q-values for each x"),
    "choose": ("choose EPSILON x x …", "an action for each x"),
}


class WrongReply(Exception):
    def __init__(self, expected: str, hint: str = "") -> None:
        self.expected, self.hint = expected, hint

    def finding(self, request: str, reply: bytes, *, may_quote: bool) -> Finding:
        reply, hint = reply.strip(), self.hint
        usage, answer = _USAGE[request]
        if is_unknown(reply):
            hint = f"Your program does not handle `{usage}` yet. Answer it with {answer}; see the handout."
        elif reply.lower() == b"ready":
            hint = f"Answer `{request}` with numbers. If you do, you sent a `ready` too many before it."
        withheld = not (may_quote or reply.lower() in (b"", b"ready", b"unknown"))
        quoted = printable(reply[:_QUOTED_BYTES].decode(errors="replace")) + "…" * (
            len(reply) > _QUOTED_BYTES
        )
        message = f"Expected {self.expected} in reply to `{request}`"
        message += "." if withheld else f", not `{quoted}`."
        hint = hint or "Print exactly one line that starts with `@qgrade ` for each request."
        return Finding("bad-reply", "error", message, hint, withheld=withheld)


def is_unknown(reply: bytes) -> bool:
    return reply.strip().lower() == b"unknown"


def expect_ready(reply: bytes) -> None:
    if reply.strip().lower() != b"ready":
        raise WrongReply("`ready`")


def parse_numbers(reply: bytes, count: int, each: str) -> np.ndarray:
    """`each` completes "Answer on one line, with"."""
    words = reply.split(None, count)
    try:
        numbers = np.array(words, dtype=np.float64)
    except ValueError:
        hint = (
            "Print plain numbers with spaces between, and a point in decimals: no words, brackets or commas."
        )
        raise WrongReply(plural(count, "number"), hint if len(words) <= count else "") from None
    if len(numbers) != count:
        raise WrongReply(plural(count, "number"), f"Answer on one line, with {each}.")
    if not np.isfinite(numbers).all():
        hint = "The numbers overflowed. Lower the learning rate, and look for a division by zero."
        raise WrongReply("finite numbers", hint)
    return numbers


def parse_actions(reply: bytes, count: int, actions: int | None, each: str) -> np.ndarray:
    """Indices below `actions`, or any numbers where that is None."""
    if actions is None:
        return parse_numbers(reply, count, each)
    text = reply.strip()
    if len(text) == 2 * count - 1 and not (text[::2].strip(_DIGITS[:actions]) or text[1::2].strip()):
        # Nearly every reply is single digits, which are read in a twentieth of the time.
        return np.frombuffer(text[::2].translate(_DIGIT_VALUES), np.uint8).astype(np.intp)
    numbers = parse_numbers(reply, count, each)
    chosen = numbers.clip(0, actions - 1).astype(np.intp)
    if (chosen != numbers).any():
        legal = "0 and 1" if actions == 2 else f"whole numbers from 0 to {actions - 1}"
        raise WrongReply(f"only {legal}", "Answer with the index of the action, not its value or its force.")
    return chosen
