"""The --game option of `new` and `init`, and how it combines with -a."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from qgrader.assignment import Assignment

GameOption = Annotated[
    str | None,
    typer.Option(
        "--game", metavar="cartpole|course", help="The cart game. Default: that of -a, or cartpole."
    ),
]


def choose_assignment(file: Path | None, game: str | None) -> "Assignment":
    """The assignment that -a and --game ask for."""
    import msgspec

    from qgrader.assignment import FLOOR_SECONDS, Assignment, load_assignment
    from qgrader.errors import UsageError

    if game is None:
        return load_assignment(file)
    game = game.lower()
    if game not in FLOOR_SECONDS:
        raise UsageError(f"`{game}` is not a cart game.", f"--game takes {', '.join(FLOOR_SECONDS)}.")
    assignment = load_assignment(file) if file else msgspec.convert({"balance": {"game": game}}, Assignment)
    if assignment.balance.game != game:
        raise UsageError(
            f"--game says {game}, but {file} is for {assignment.balance.game}.",
            "Leave out --game, or change `game` under [balance] in that file.",
        )
    return assignment
