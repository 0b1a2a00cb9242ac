"""`qgrade play`: play a game with the keyboard, or watch a submission play it."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from qgrader.assignment import load_assignment
from qgrader.cli.games import (
    GameArgument,
    SecondsOption,
    StartSeedOption,
    choose_assignment,
    new_match,
    show_match,
)
from qgrader.cli.keyboard_play import play_by_hand
from qgrader.cli.options import AssignmentOption, JsonOption, NoSandboxOption
from qgrader.games import GRID_GAMES
from qgrader.games.lookup import game_for


def play(
    game: GameArgument,
    player: Annotated[
        Path | None,
        typer.Option(metavar="SUBMISSION", readable=False, help="Watch this archive, folder or model play."),
    ] = None,
    seed: StartSeedOption = 0,
    seconds: SecondsOption = 10,
    assignment_file: AssignmentOption = None,
    no_sandbox: NoSandboxOption = False,
    as_json: JsonOption = False,
) -> None:
    """Play a game with the keyboard, or watch a submission play."""
    assignment = load_assignment(assignment_file)
    if game not in GRID_GAMES and assignment.game.lower() != game.lower():
        other = choose_assignment(None, game)
        assignment = replace(assignment, balance=other.balance, play=other.play)
    played = GRID_GAMES.get(game) or game_for(assignment, graded=False)
    if player is None:
        return play_by_hand(played, seed, seconds, as_json)
    from qgrader.cli.submission_play import submission_player

    with submission_player(player, played, assignment, sandbox=not no_sandbox) as act:
        return show_match(new_match(played, seed, seconds), act, as_json)
