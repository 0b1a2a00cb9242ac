"""The reference's files: reading a model, writing one without losing another, and exporting the whole."""

import os
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import qlearner
from qlearner.network import Network
from qlearner.qfunctions import QFunction, load_q, saved_model
from qlearner.tasks import Task

import qgrader.games
from qgrader.errors import UsageError

_NOT_A_MODEL = (ValueError, TypeError, LookupError, RecursionError)

# The same as reference/build.bash, which is outside the installed package.
_BUILD_SCRIPT = b"""\
#!/usr/bin/env bash
# There is nothing to compile: the program is Python with numpy.
echo "To run: python3 -m qlearner"
"""


def read_model(named: Path | None, game: str, task: Task) -> QFunction:
    """The model that a person named, or else the one that comes with the reference."""
    path = named or saved_model(game)
    if not named and not path.is_file():
        raise UsageError(
            f"The reference comes with no model for {game}.",
            f"Make one with `qgrade reference train {game}`, and name it with --model.",
        )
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
            f"`qgrade reference train {game}` makes one. `qgrade score` plays other models.",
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


def export_reference(target: Path, models: dict[str, Network], force: bool) -> list[str]:
    """Write the archive, with these games' models added, and return the names in it.

    Exporting twice to one name is harmless.
    """
    from qgrader.archives import digest  # too slow to load for every training
    from qgrader.archives.writing import write_archive

    files = _reference_files()
    for game, network in models.items():
        files[f"qlearner/models/{saved_model(game).name}"] = network.to_json().encode()
    if holds_data(target) and not force:
        with TemporaryDirectory() as scratch:
            write_archive(fresh := Path(scratch, target.name), files)
            if digest(fresh) != digest(target):
                raise UsageError(
                    f"{target} exists already.", "Choose another name, or replace it with --force."
                )
    write_archive(target, files)
    return sorted(files)


def _reference_files() -> dict[str, bytes]:
    """A submission cannot import qgrader, so the games that need none of it travel as qlearner.games."""
    files = {"build.bash": _BUILD_SCRIPT}
    for package, place in ((qlearner, "qlearner"), (qgrader.games, "qlearner/games")):
        folder = Path(package.__path__[0])
        for path in (*folder.rglob("*.py"), *folder.glob("models/*.json")):
            content = path.read_bytes()
            if package is qlearner or b"from qgrader" not in content:
                name = f"{place}/{path.relative_to(folder).as_posix()}"
                files[name] = content.replace(b"from qgrader.games", b"from qlearner.games")
    return files
