"""`qgrade reference train`: from its options to a recipe, and from the exams to what it prints."""

import sys
from pathlib import Path

import typer
from qlearner.recipes import PLAIN_RECIPES, RECIPES, Recipe, Shape
from qlearner.training import Checkpoint, train

from qgrader.cli.learning_curve import draw_curve
from qgrader.cli.options import print_json
from qgrader.cli.reference_models import chain_values, describe_values, holds_data
from qgrader.errors import UsageError
from qgrader.games import CART_GAMES
from qgrader.text import plural


def choose_recipe(game: str, plain: bool, shape: str | None, replay: bool, max_steps: int | None) -> Recipe:
    if shape == Shape.TABLE and game in CART_GAMES:
        raise UsageError(
            f"A table needs numbered states, and those of {game} are continuous.",
            "Try the table on chain, cheese-1d, cheese or princess.",
        )
    usual = (PLAIN_RECIPES if plain else RECIPES)[game]
    return usual._replace(
        shape=Shape(shape or usual.shape), replay=replay, max_steps=max_steps or usual.max_steps
    )


def train_and_save(game: str, recipe: Recipe, seed: int, output: Path, as_json: bool) -> bool:
    """Whether it learned. A model that did not is not saved."""
    checkpoints = _train_with_progress(recipe, seed)
    steps, attempts, exam, q = checkpoints[-1]
    replacing = holds_data(output)
    if exam.passed:
        q.network.save(output)
    values = chain_values(game, q)

    if as_json:
        result = {"game": game, "seed": seed, "learned": exam.passed, "steps": steps, "attempts": attempts}
        curve = [[checkpoint.steps, checkpoint.exam.score] for checkpoint in checkpoints]
        saved = {"model": str(output) if exam.passed else None, "replaced": exam.passed and replacing}
        print_json(result | saved | {"measure": recipe.task.measure, "curve": curve} | values)
        return exam.passed

    print(*draw_curve(recipe.task.measure, [each.exam.score for each in checkpoints], steps), sep="\n")
    if values:
        print(describe_values(values))
    effort = plural(steps, "step") + (f" and {attempts} attempts" if attempts > 1 else "")
    if exam.passed:
        print(f"Learned to {recipe.task.goal}, after {effort}.")
        print(f"{'Replaced' if replacing else 'Saved'} {output}. To watch it play, run:")
        print(f"  qgrade reference run {game} --model {output}")
    else:
        print(f"Did not learn to {recipe.task.goal} in {effort}, so nothing was saved.")
        print("Try another --seed, more --max-steps, or the game's usual settings.")
    return exam.passed


def _train_with_progress(recipe: Recipe, seed: int) -> list[Checkpoint]:
    """The bar fills as the allowed steps are used up, and at once when an exam is passed."""
    if not sys.stderr.isatty():
        return list(train(recipe, seed))
    checkpoints: list[Checkpoint] = []
    with typer.progressbar(length=recipe.max_steps, label="Training", show_eta=False, file=sys.stderr) as bar:
        for checkpoint in train(recipe, seed):
            checkpoints.append(checkpoint)
            bar.update((recipe.max_steps if checkpoint.exam.passed else checkpoint.steps) - bar.pos)
    return checkpoints
