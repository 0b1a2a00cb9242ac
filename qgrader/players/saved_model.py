"""The saved model as a player, for when there is no program to ask."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from qgrader.errors import SubmissionError
from qgrader.games import Game
from qgrader.models import Network, SavedModel, Shape, source
from qgrader.models.network import OneHot, Table
from qgrader.players.episodes import Act
from qgrader.results import Finding
from qgrader.text import listed, plural, printable

if TYPE_CHECKING:
    from qgrader.archives import Submission

_TARGET = re.compile(r"(?i)(?:target|tgt)[^/]*\Z")


def shape_of(game: Game) -> Shape | None:
    return Shape(game.inputs, game.actions, game.numbered) if game.actions else None


def fits(network: Network | None, shape: Shape) -> bool:
    return network is not None and (network.inputs, network.outputs) == (shape.inputs, shape.actions)


def greedy(network: Network) -> Act:
    return lambda observations: network(observations).argmax(axis=1)


def playable(model: SavedModel, activation: str | None, shape: Shape) -> Network:
    """The model's network, ready for the game's observations as they come. Raises SubmissionError if not."""
    network = model.network
    if network is None:
        assert model.problem
        raise SubmissionError(model.problem)
    if not fits(network, shape):
        message = (
            f"The network has {plural(network.inputs, 'input')} and {plural(network.outputs, 'output')}, "
            f"but this game needs {shape.inputs} and {shape.actions}."
        )
        hint = (
            "Check that it was trained on this game, with one output for each action. "
            "Otherwise only a program that answers the protocol can play it."
        )
        raise SubmissionError(Finding("unsupported-model", "review", message, hint, model.name))
    if network.needs_activation:
        if activation is None:
            message = "The model file does not record its activation, and a guess could give a wrong grade."
            hint = (
                "Name it with `qgrade score --activation`, or as `activation` under [model] in the "
                "assignment. A program that answers the protocol needs neither."
            )
            raise SubmissionError(Finding("unknown-activation", "review", message, hint, model.name))
        network = network.with_activation(activation)
    return OneHot(network) if shape.numbered and not isinstance(network, Table) else network


def activation_in_source(submission: Submission) -> source.NamedActivation | None:
    """The name, file and line of the one activation that the source names."""
    return source.named_activation(submission.root, submission.files)


def choose(
    models: list[SavedModel], submission: Submission, shape: Shape, named: str | None = None
) -> SavedModel:
    """The model that staff named, or else the only candidate, or else the one that the source names."""
    if named:
        return _named_by_staff(models, named)
    # A layout that we cannot play may still be the student's real model, so it stays a candidate.
    candidates = [
        model
        for model in models
        if fits(model.network, shape) or (model.problem and model.problem.severity == "review")
    ] or models
    if not _are_one_model(candidates):
        words = source.named_files(submission.root, submission.files)
        candidates = [model for model in candidates if PurePosixPath(model.name).name in words] or candidates
    # A target network is only an older copy of the one that learns.
    candidates = [model for model in candidates if not _TARGET.search(model.name)] or candidates
    if not _are_one_model(candidates):
        names = listed([model.name for model in candidates], 6)
        message = (
            f"There are {len(candidates)} saved models, and the source does not single one out: {names}."
        )
        hint = "Hand in only the one that should play, or get your program to answer the protocol."
        raise SubmissionError(Finding("ambiguous-model", "review", printable(message), hint))
    # Of several copies, prefer one that records its activation.
    return min(candidates, key=lambda model: model.network is None or model.network.needs_activation)


def _named_by_staff(models: list[SavedModel], named: str) -> SavedModel:
    """A path may be given without its outer folders, if that leaves no doubt."""
    path = PurePosixPath(named.replace("\\", "/")).as_posix()
    matches = [model for model in models if model.name == path] or [
        model for model in models if model.name.endswith(f"/{path}")
    ]
    if len(matches) != 1:
        names = listed([model.name for model in matches or models], 6) or "none"
        message = f"Staff named {named} as the model, but that is not one of the saved models found: {names}."
        hint = "Staff: give the whole path of one of these in the overrides' `model` column, or `clear`."
        raise SubmissionError(Finding("ambiguous-model", "review", printable(message), hint))
    return matches[0]


def _are_one_model(models: list[SavedModel]) -> bool:
    first, *others = (model.network for model in models)
    return all(first and other and other.is_copy_of(first) for other in others)
