"""`qgrade reference`: run, train and export the worked answer."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from qgrader.cli.games import GameArgument, GameOption, SecondsOption, StartSeedOption, new_match, show_match
from qgrader.cli.options import AssignmentOption, JsonOption, print_json
from qgrader.cli.reference_files import export_reference, read_model
from qgrader.cli.reference_training import (
    adjust_recipe,
    chain_values,
    describe_values,
    find_recipe,
    models_to_add,
    train_and_save,
)

app = typer.Typer(help="Run, train or export the reference solution.", no_args_is_help=True)


class QFunctionName(StrEnum):
    TABLE = "table"
    NETWORK = "network"
    STATE_ACTION = "state-action"


@app.command("play", hidden=True)
@app.command()
def run(
    game: GameArgument = "",
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play this model from `reference train` instead.")
    ] = None,
    seed: StartSeedOption = 0,
    seconds: SecondsOption = 10,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the saved model playing GAME: by default that of -a, or cartpole."""
    played, recipe = find_recipe(game, assignment_file)
    q = read_model(model, played.name, recipe.task)
    values = chain_values(played.name, q)
    show_match(new_match(played, seed, seconds), partial(recipe.task.act, q), as_json, **values)
    if values and not as_json:
        print(describe_values(values))


@app.command()
def train(
    game: GameArgument,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same model.")] = 0,
    plain: Annotated[
        bool, typer.Option("--plain", help="On cartpole: Gymnasium's own starts, and 10 s as the goal.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to save it.  [default: model.json]"),
    ] = None,
    q_function: Annotated[
        QFunctionName | None, typer.Option(help="Hold Q in this instead of the game's usual choice.")
    ] = None,
    no_replay: Annotated[
        bool, typer.Option("--no-replay", help="Learn from the newest moves alone.")
    ] = False,
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Give up after this many.")
    ] = None,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a game from nothing and save the model. Exits with 1 if it did not learn."""
    played, usual = find_recipe(game, assignment_file, plain)
    recipe = adjust_recipe(usual, played.name, q_function, not no_replay, max_steps)
    learned = train_and_save(played.name, recipe, seed, output, as_json)
    raise typer.Exit(0 if learned else 1)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The zip or tarball to write.", dir_okay=False)],
    game: GameOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it holds something else.")] = False,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the reference as a submission. For a game that it has no model of, it trains one first."""
    names = export_reference(file, models_to_add(game, assignment_file), force)
    if as_json:
        print_json({"archive": str(file), "files": names})
    else:
        rules = f" -a {assignment_file or 'ASSIGNMENT'}" * bool(game or assignment_file)
        print(f"Wrote {file}. To grade it, run: qgrade check {file}{rules}")
