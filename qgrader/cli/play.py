"""`qgrade play`: play a game with the keyboard, or watch a submission play it."""

from pathlib import Path
from typing import Annotated

import typer

from qgrader.cli.game_options import GameArgument, SecondsOption, StartSeedOption, show_match
from qgrader.cli.options import AssignmentOption, JsonOption, NoSandboxOption, print_json


def play(
    game: GameArgument,
    player: Annotated[
        Path | None,
        typer.Option(metavar="SUBMISSION", readable=False, help="Watch this zip, tarball or folder play."),
    ] = None,
    seed: StartSeedOption = 0,
    seconds: SecondsOption = 10,
    assignment_file: AssignmentOption = None,
    no_sandbox: NoSandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Play a game with the keyboard, or watch a submission play."""
    from qgrader.games import GAMES
    from qgrader.games.matches import exhibition

    if player is None:
        return _play_by_hand(game, seed, seconds, as_json)
    from qgrader.assignment import load_assignment
    from qgrader.cli.submission_play import submission_player

    assignment = load_assignment(assignment_file)
    with submission_player(player, GAMES[game], assignment, sandbox=not no_sandbox) as act:
        return show_match(exhibition(GAMES[game], seed, seconds), act, as_json)


def _play_by_hand(name: str, seed: int, seconds: float, as_json: bool) -> None:
    import math

    from qgrader.cli.keyboard_play import instructions, play_by_hand
    from qgrader.games import GAMES, CartGame
    from qgrader.games.matches import CartMatch, GridMatch
    from qgrader.games.screen import has_keyboard

    game = GAMES[name]
    match = CartMatch(game, seed, seconds) if isinstance(game, CartGame) else GridMatch(game, math.inf)
    if as_json:
        print_json(match.record())
    elif has_keyboard():
        play_by_hand(match)
    else:
        print(*instructions(match), *match.picture()[:-1], sep="\n")
        print("The keys need a terminal (on Windows, one in WSL), so nothing was played.")
        print(f"To see the reference play, run: qgrade reference run {name}")
