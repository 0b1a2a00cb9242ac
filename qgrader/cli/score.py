"""`qgrade score`: play one saved model file."""

from copy import copy
from math import isfinite
from pathlib import Path
from typing import Annotated, Any

import typer

from qgrader.activations import Activation
from qgrader.cli.games import GameOption, choose_assignment
from qgrader.cli.options import AssignmentOption, JsonOption, print_json
from qgrader.errors import SubmissionError, UsageError
from qgrader.games import CartGame
from qgrader.games.lookup import game_for
from qgrader.models import SavedModel, load_model
from qgrader.players.episodes import play_episodes
from qgrader.players.saved_model import greedy, playable, shape_of
from qgrader.players.summary import figure, summarise
from qgrader.text import plural


def score(
    model: Annotated[Path, typer.Argument(help="A saved model file.", exists=True, dir_okay=False)],
    game_name: GameOption = None,
    activation: Annotated[
        Activation | None, typer.Option(case_sensitive=False, help="For a file that does not record its own.")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Episodes to play (usually 100).")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0.02, max=600, metavar="S", help="A cart's longest episode (10).")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The first episode's seed (0).")
    ] = None,
    assignment_file: AssignmentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play one saved model file, on cartpole or another game."""
    assignment = choose_assignment(assignment_file, game_name)
    game = copy(game_for(assignment, graded=False))
    shape = shape_of(game)
    if shape is None:
        raise UsageError(
            f"A model file cannot play `{game.name}` by itself: only its program knows its forces.",
            "Use `qgrade check` on the whole submission.",
        )
    if seconds:
        if not isinstance(game, CartGame):
            raise UsageError(f"{game.name} counts steps, not seconds.", "Set `max_steps` under [play].")
        game.max_steps = game.steps_in(seconds)
    saved = SavedModel(model.name, load_model(model, shape), None)
    network = playable(saved, activation or assignment.model.activation, shape)
    first = assignment.seed if seed is None else seed
    played = play_episodes(game, greedy(network), range(first, first + (episodes or game.episodes)))
    if played.failure:
        raise SubmissionError(played.failure)
    metrics = summarise(played, "model")
    if as_json:
        print_json(metrics)
    else:
        typer.echo("\n".join(_in_seconds(metrics) if isinstance(game, CartGame) else _in_returns(metrics)))


def _in_seconds(metrics: dict[str, Any]) -> list[str]:
    low, high = metrics["interval_seconds"]
    return [
        f"Balanced for {metrics['mean_seconds']:.2f} s on average (95%: {low:.2f} to {high:.2f} s).",
        f"Episodes of up to {metrics['episode_seconds']:g} s: {_endings(metrics)}.",
        f"Capped at {metrics['target_seconds']:g} s the mean is {metrics['capped_mean_seconds']:.2f} s; "
        f"the pass mark is {metrics['pass_seconds']:g} s.",
    ]


def _in_returns(metrics: dict[str, Any]) -> list[str]:
    mean, low, high = map(figure, [metrics["mean_return"], *metrics["interval_return"]])
    lines = [
        f"Mean return {mean} on {metrics['game']} (95%: {low} to {high}).",
        f"How {plural(metrics['episodes'], 'episode')} ended: {_endings(metrics)}.",
    ]
    goal = f"Credit starts at {metrics['floor']:g}, and the target is {metrics['target']:g}."
    return [*lines, goal] if isfinite(metrics["target"]) else lines


def _endings(metrics: dict[str, Any]) -> str:
    return ", ".join(f"{count:,} {ending}" for ending, count in metrics["endings"].items() if count)
