"""The saved model as a player, for when there is no program to ask."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from qgrader.errors import SubmissionError
from qgrader.models import Network, SavedModel
from qgrader.players.episodes import Act
from qgrader.results import Finding

if TYPE_CHECKING:
    from qgrader.archives import Submission

_SOURCE_SUFFIXES = (".py", ".java", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", ".bash", ".sh", ".bat")
_SOURCE_BYTES_READ = 1_000_000


def fits_cartpole(network: Network | None) -> bool:
    return network is not None and (network.inputs, network.outputs) == (4, 2)


def greedy(network: Network) -> Act:
    return lambda observations: network(observations).argmax(axis=1)


def playable(model: SavedModel, activation: str | None) -> Network:
    """The model's network, ready for raw cart-pole observations. Raises SubmissionError if it is not."""
    network = model.network
    if network is None:
        assert model.problem
        raise SubmissionError(model.problem)
    if not fits_cartpole(network):
        message = (
            f"The network has {network.inputs} inputs and {network.outputs} outputs, not 4 and 2, "
            "so only its own program can play it."
        )
        hint = "Get your program to answer the protocol, or save a network with one output for each action."
        raise SubmissionError(Finding("unsupported-model", "review", message, hint, model.name))
    if not network.needs_activation:
        return network
    if activation is None:
        message = "The model file does not record its activation, and a guess could give a wrong grade."
        hint = (
            "Name it with `qgrade score --activation`, or as `activation` under [model] in the assignment. "
            "A program that answers the protocol needs neither."
        )
        raise SubmissionError(Finding("unknown-activation", "review", message, hint, model.name))
    return network.with_activation(activation)


def choose(models: list[SavedModel], submission: Submission) -> SavedModel:
    """The only candidate, or the one that the source names."""
    # A layout that we cannot play may still be the student's real model, so it stays a candidate.
    candidates = [
        model
        for model in models
        if fits_cartpole(model.network) or (model.problem and model.problem.severity == "review")
    ] or models
    if not _are_one_model(candidates):
        candidates = _named_by_source(candidates, submission) or candidates
    if not _are_one_model(candidates):
        names = ", ".join(model.name for model in candidates[:6]) + ", …" * (len(candidates) > 6)
        message = (
            f"There are {len(candidates)} saved models, and the source does not single one out: {names}."
        )
        hint = "Hand in only the one that should play, or get your program to answer the protocol."
        raise SubmissionError(Finding("ambiguous-model", "review", message, hint))
    # Of several copies, prefer one that records its activation.
    return min(candidates, key=lambda model: model.network is None or model.network.needs_activation)


def _are_one_model(models: list[SavedModel]) -> bool:
    if len(models) == 1:
        return True
    return len({model.network.fingerprint() if model.network else model.name for model in models}) == 1


def _named_by_source(models: list[SavedModel], submission: Submission) -> list[SavedModel]:
    words: set[str] = set()
    for name in submission.files:
        if name.lower().endswith(_SOURCE_SUFFIXES):
            with open(submission.root / name, encoding="utf-8", errors="replace") as file:
                code = re.sub(r"(?m)^[ \t]*(?:#|//).*", "", file.read(_SOURCE_BYTES_READ))
            words.update(re.findall(r"[\w.-]+", code), re.findall(r"""["']([^"'\n]{1,200})["']""", code))
            # Stable-Baselines3 adds the extension itself.
            words.update(
                f"{stem}.zip" for stem in re.findall(r"""load\(["'](?:[\w.]+/)*([\w-]+)["']""", code)
            )
    return [model for model in models if PurePosixPath(model.name).name in words]
