from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from qgrader.cli.options import AssignmentOption, JsonOption, print_json


class Activation(StrEnum):
    relu = "relu"
    tanh = "tanh"
    sigmoid = "sigmoid"


def score(
    model: Annotated[Path, typer.Argument(help="A saved model file.", exists=True, dir_okay=False)],
    activation: Annotated[
        Activation | None, typer.Option(case_sensitive=False, help="For a file that does not record its own.")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Episodes to play (100).")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0.02, max=600, metavar="S", help="The longest episode (10).")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The first episode's seed (0).")
    ] = None,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play one saved model file on cartpole."""
    from qgrader.assignment import load_assignment
    from qgrader.errors import SubmissionError
    from qgrader.games import CART_GAMES
    from qgrader.models import SavedModel, Shape, load_model
    from qgrader.players.episodes import play_episodes
    from qgrader.players.saved_model import greedy, playable
    from qgrader.players.summary import summarise

    assignment = load_assignment(assignment_file)
    rules = assignment.balance
    first = assignment.seed if seed is None else seed
    seconds = seconds or rules.episode_seconds
    network = playable(
        SavedModel(model.name, load_model(model), None),
        activation or assignment.model.activation,
        Shape(4, 2),
    )
    seeds = range(first, first + (episodes or rules.episodes))
    played = play_episodes(CART_GAMES["cartpole"], greedy(network), seeds, seconds)
    if played.failure:
        raise SubmissionError(played.failure)
    metrics = summarise(played, "model", rules)
    metrics["episode_seconds"] = seconds
    if as_json:
        print_json(metrics)
        return
    low, high = metrics["interval_seconds"]
    endings = ", ".join(f"{count:,} {ending}" for ending, count in metrics["endings"].items() if count)
    typer.echo(f"Balanced for {metrics['mean_seconds']:.2f} s on average (95%: {low:.2f} to {high:.2f} s).")
    typer.echo(f"Episodes of up to {seconds:g} s: {endings}.")
    typer.echo(
        f"Capped at {rules.target_seconds:g} s the mean is {metrics['capped_mean_seconds']:.2f} s; "
        f"the pass mark is {rules.pass_seconds:g} s."
    )
