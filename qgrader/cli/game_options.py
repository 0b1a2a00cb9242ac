"""What `play` and `reference` share: their arguments, and showing a program play."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from qgrader.cli.options import print_json

if TYPE_CHECKING:
    from qgrader.games.matches import Match, Player


class Game(StrEnum):
    """Spelled out here, because importing the games would make `--help` wait for numpy."""

    CARTPOLE = "cartpole"
    COURSE = "course"
    CHAIN = "chain"
    CHEESE_1D = "cheese-1d"
    CHEESE = "cheese"
    PRINCESS = "princess"


GameArgument = Annotated[
    Game, typer.Argument(metavar="GAME", case_sensitive=False, help=f"One of {', '.join(Game)}.")
]
StartSeedOption = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="Picks where a cart starts.")
]
SecondsOption = Annotated[
    float, typer.Option("--seconds", min=0.05, max=3600, metavar="S", help="How long a pole has to stay up.")
]


def show_match(match: "Match", player: "Player", as_json: bool, **extras: object) -> None:
    from qgrader.games.screen import finish, watch

    if as_json:
        finish(match, player)
        print_json(match.record() | extras)
    else:
        watch(match, player)
