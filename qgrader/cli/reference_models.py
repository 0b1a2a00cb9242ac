"""The reference's model files: reading one that a person names, and writing one without losing another."""

import os
from itertools import chain, count
from pathlib import Path

import numpy as np
from qlearner.network import Network
from qlearner.qfunctions import QFunction, load_q
from qlearner.recipes import RECIPES

from qgrader.errors import UsageError
from qgrader.games import published_chain

_NOT_A_MODEL = (ValueError, TypeError, LookupError, RecursionError)


def read_model(path: Path, game: str) -> QFunction:
    task = RECIPES[game].task
    try:
        q = load_q(path, task.encode, task.actions)
        fits = q.values(task.start(1, np.random.default_rng(0))).shape == (1, task.actions)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path after --model.") from None
    except _NOT_A_MODEL:
        fits = False
    if not fits:
        raise UsageError(
            f"{path} is not one of the reference's models for {game}.",
            f"`qgrade reference train {game}` makes one. `qgrade score` plays other cartpole models.",
        )
    return q


def choose_output(asked: Path | None) -> Path:
    """Settled before training. Only a model is ever replaced, and only when it was named."""
    names = chain(["model.json"], (f"model-{number}.json" for number in count(2)))
    path = asked or next(Path(name) for name in names if not os.path.lexists(name))
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"Cannot write {path}.", "Give -o a file name in a folder that exists and is yours.")
    if holds_data(path):
        try:
            Network.load(path)
        except _NOT_A_MODEL:
            raise UsageError(f"{path} exists and is not a model.", "Give -o another name.") from None
    return path


def holds_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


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
