"""How commands name a game, and show a match of it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import convert

from qgrader.assignment import FLOOR_SECONDS, Assignment, load_assignment
from qgrader.cli.options import print_json
from qgrader.errors import UsageError

if TYPE_CHECKING:
    from qgrader.games import Game, GridGame
    from qgrader.games.matches import Match, Player

# Spelled out here, because importing the games would make `--help` wait for numpy.
OWN_GAMES = ("cartpole", "course", "chain", "cheese-1d", "cheese", "princess")


def _tidy(name: str | None) -> str | None:
    return name.lower() if name and name.lower() in OWN_GAMES else name


GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", callback=_tidy, help=f"{', '.join(OWN_GAMES)}, or a Gymnasium id.")
]
GameOption = Annotated[
    str | None,
    typer.Option(
        "--game",
        metavar="GAME",
        callback=_tidy,
        help="cartpole, course, or a Gymnasium id such as LunarLander-v3. Default: that of -a, or cartpole.",
    ),
]
StartSeedOption = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="Picks how the game starts.")
]
SecondsOption = Annotated[
    float, typer.Option("--seconds", min=0.05, max=3600, metavar="S", help="How long a pole has to stay up.")
]


def choose_assignment(file: Path | None, game: str | None) -> Assignment:
    """The assignment that -a and --game ask for."""
    if game in OWN_GAMES and game not in FLOOR_SECONDS:
        raise UsageError(
            f"`{game}` is not a game that is graded by its play.",
            f"--game takes {', '.join(FLOOR_SECONDS)} or a Gymnasium id.",
        )
    if game and not file:
        return convert({"balance" if game in FLOOR_SECONDS else "play": {"game": game}}, Assignment)
    assignment = load_assignment(file)
    if game and assignment.game.lower() != game.lower():
        raise UsageError(
            f"--game says {game}, but {file} is for {assignment.game}.",
            "Leave out --game, or change `game` in that file.",
        )
    return assignment


def new_match(game: "Game | GridGame", seed: int, seconds: float) -> "Match":
    """A match for a program to play."""
    from qgrader.games import CartGame, GridGame, matches

    if isinstance(game, CartGame | GridGame):
        return matches.exhibition(game, seed, seconds)
    from qgrader.games.gymnasium import GymnasiumGame, GymnasiumMatch

    assert isinstance(game, GymnasiumGame)
    return GymnasiumMatch(game, seed)


def show_match(match: "Match", player: "Player", as_json: bool, **extras: object) -> None:
    from qgrader.games.screen import finish, watch

    if as_json:
        finish(match, player)
        print_json(match.record() | extras)
    else:
        watch(match, player)
