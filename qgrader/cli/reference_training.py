"""Training the reference: from a command's options to a recipe, and from the exams to what it prints."""

import sys
from pathlib import Path

import numpy as np
import typer
from qlearner.gymnasium_tasks import gymnasium_recipe
from qlearner.network import Network
from qlearner.qfunctions import QFunction, saved_model
from qlearner.recipes import PLAIN_RECIPES, RECIPES, Recipe, Shape
from qlearner.training import Checkpoint, train

from qgrader.assignment import Assignment
from qgrader.cli.games import choose_assignment
from qgrader.cli.options import print_json
from qgrader.cli.reference_files import choose_output, holds_data
from qgrader.errors import UsageError
from qgrader.games import GAMES, Game, GridGame, published_chain
from qgrader.games.lookup import find_game, game_for
from qgrader.text import plural

_ROWS = 8
_COLUMNS = 60
# Scores that span more than this factor get a logarithmic axis, or most bars would be too short to see.
_WIDE_RANGE = 20


def find_recipe(
    name: str, assignment_file: Path | None, plain: bool = False
) -> tuple[Game | GridGame, Recipe]:
    """A Gymnasium game takes its options and its target from the assignment."""
    name = name or choose_assignment(assignment_file, None).game
    if name in GAMES:
        return GAMES[name], (PLAIN_RECIPES if plain else RECIPES)[name]
    game = game_for(choose_assignment(assignment_file, name))
    return game, gymnasium_recipe(game)  # type: ignore[arg-type]


def adjust_recipe(usual: Recipe, game: str, shape: str | None, replay: bool, max_steps: int | None) -> Recipe:
    if shape == Shape.TABLE and not usual.task.numbered:
        raise UsageError(
            f"A table needs numbered states, and those of {game} are continuous.",
            "Try the table on chain, cheese-1d, cheese or princess.",
        )
    return usual._replace(
        shape=Shape(shape or usual.shape), replay=replay, max_steps=max_steps or usual.max_steps
    )


def models_to_add(name: str | None, assignment_file: Path | None) -> dict[str, Network]:
    """A fresh model for an export, unless the one that comes with the reference was trained for this game."""
    assignment = choose_assignment(assignment_file, name)
    game, recipe = find_recipe(assignment.game, assignment_file)
    if game.name in GAMES or _shipped_model_suits(assignment):
        return {}
    last = _train_with_progress(recipe, seed=0)[-1]
    if not last.exam.passed:
        raise UsageError(
            f"The reference did not learn to {recipe.task.goal} on {game.name}, so nothing was written.",
            "Its general settings do not suit every game. Give -a an assignment with a lower `target`.",
        )
    return {game.name: last.q.network}


def _shipped_model_suits(assignment: Assignment) -> bool:
    """Whether there is one, and the course's rules are no harder than those it was trained under."""
    game = game_for(assignment)
    if not saved_model(game.name).is_file() or (assignment.play and assignment.play.options):
        return False
    usual = find_game(game.name)
    return game.target <= usual.target and game.max_steps >= usual.max_steps


def train_and_save(game: str, recipe: Recipe, seed: int, asked: Path | None, as_json: bool) -> bool:
    """Whether it learned. A model that did not is not saved."""
    output = choose_output(asked)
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


def chain_values(game: str, q: QFunction) -> dict[str, list[float]]:
    """On the chain the Q-values are the result, so they are shown beside the exact ones."""
    if game != "chain":
        return {}
    exact = published_chain().solve()
    return {
        "values": q.values(np.arange(len(exact))).ravel().tolist(),
        "exact": exact.round(9).ravel().tolist(),
    }


def describe_values(values: dict[str, list[float]]) -> str:
    rows = {"Learned": values["values"], "Exact": values["exact"]}
    heading = " " * 7 + "".join(f"q{index}".rjust(7) for index in range(len(values["exact"])))
    return "\n".join(
        [heading, *(f"{name:7}" + "".join(f"{q:7.2f}" for q in row) for name, row in rows.items())]
    )


def draw_curve(title: str, scores: list[float], steps: int) -> list[str]:
    """A bar for each exam, left to right. Where there are too many, a bar shows the last of several."""
    bars = np.array([scores[((column + 1) * len(scores) - 1) // _COLUMNS] for column in range(_COLUMNS)])
    lowest, highest = bars.min(), bars.max()
    if 0 < lowest < highest / _WIDE_RANGE:
        levels = np.geomspace(highest, lowest, _ROWS)
    else:
        # A bar rises from zero, or from the lowest score if that is below zero.
        top, base = (highest or 1, 0) if lowest >= 0 else (highest, min(lowest, highest - 1))
        levels = np.linspace(top, base, _ROWS, endpoint=False)
    rows = (f"{level:>8.3g} |{''.join(np.where(bars >= level, '#', ' '))}".rstrip() for level in levels)
    return [title, *rows, f"{'+':>10}" + "-" * _COLUMNS, f"{0:>11}" + f"{steps:,} steps".rjust(_COLUMNS - 1)]
