"""Showing a match in the terminal, and reading keys while it runs."""

import os
import select
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .matches import Match, Player

if sys.platform == "win32":
    import msvcrt
else:
    import termios
    import tty

QUIT = "q"
_ARROWS = {b"\x1b[A": b"w", b"\x1b[D": b"a", b"\x1b[B": b"s", b"\x1b[C": b"d"}
_WINDOWS_ARROWS = {"H": "w", "K": "a", "P": "s", "M": "d"}


def has_keyboard() -> bool:
    return os.isatty(0) and sys.stdout.isatty()


@contextmanager
def keyboard() -> Iterator[Callable[[], str]]:
    """Takes keys without Enter or echo. Gives a function that returns those pressed since its last call."""
    if not has_keyboard():
        yield lambda: ""
        return
    if sys.platform == "win32":
        yield _pressed_keys
        return
    settings = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        yield _pressed_keys
    finally:
        termios.tcsetattr(0, termios.TCSAFLUSH, settings)


def _pressed_keys() -> str:
    if sys.platform == "win32":
        keys = ""
        while msvcrt.kbhit():
            key = msvcrt.getwch()  # an arrow comes as two
            keys += _WINDOWS_ARROWS.get(msvcrt.getwch(), "") if key in "\0\xe0" else key.lower()
        return keys
    if not select.select([0], [], [], 0)[0]:
        return ""
    typed = os.read(0, 1024)
    for arrow, letter in _ARROWS.items():
        typed = typed.replace(arrow, letter)
    return typed.decode("ascii", "ignore").lower() if typed else QUIT  # nothing to read: the terminal is gone


class Screen:
    """Draws each picture over the one before."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        if sys.platform == "win32":
            os.system("")  # cmd leaves the console obeying escape sequences

    def show(self, picture: list[str]) -> None:
        # A line that wrapped or scrolled away could not be drawn over.
        columns, rows = shutil.get_terminal_size()
        lines = [line[: columns - 1] for line in picture[1 - rows :]]
        if lines != self._shown:
            back_to_top = "\x1b[F" * len(self._shown)
            print(back_to_top + "".join(f"{line}\x1b[K\n" for line in lines), end="\x1b[J", flush=True)
            self._shown = lines


def finish(match: Match, player: Player) -> None:
    while not match.over:
        match.play(player)


def watch(match: Match, player: Player) -> None:
    """Show the match as it is played, until it ends or q is pressed. With no terminal, print how it ended."""
    if not sys.stdout.isatty():
        finish(match, player)
        print("\n".join(match.picture()))
        return
    screen = Screen()
    with keyboard() as pressed_keys:
        screen.show(match.picture())
        while not match.over and QUIT not in pressed_keys():
            due = time.monotonic() + match.move_seconds
            match.play(player)
            time.sleep(max(0, due - time.monotonic()))
            screen.show(match.picture())
