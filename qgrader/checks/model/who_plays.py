"""Whose play counts: the program's if its actions come from a saved model, or else the saved model's."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from qgrader.checks.model.integrity import agreeing_network, depends_on
from qgrader.errors import SubmissionError
from qgrader.models import Network, Shape
from qgrader.models.refusals import MAX_BYTES
from qgrader.players.episodes import Episodes
from qgrader.players.saved_model import choose, greedy, playable
from qgrader.players.summary import capped_mean
from qgrader.results import Finding

if TYPE_CHECKING:
    from qgrader.checks.attempt import Attempt


class Casting(NamedTuple):
    # "program", "model", or None when nothing can play.
    player: str | None = None
    episodes: Episodes | None = None
    # The network behind the play and its file, where it is known to take raw observations.
    network: Network | None = None
    file: str | None = None
    # What fails the model check.
    faults: tuple[Finding, ...] = ()
    # How the program failed at its first `act`.
    refusal: Finding | None = None


_SMALL_BYTES = 2_000_000
_LFS_POINTER = b"version https://git-lfs."
_NO_MODEL = Finding(
    "no-model",
    "error",
    "The submission holds no saved model.",
    "Train first, save the network's weights to a file, and put that file in the archive. "
    "If you pack from git, see that it does not ignore the file.",
)
_NOT_USED = Finding(
    "model-not-used",
    "review",
    "Your program's actions do not come from a saved file in the submission, so its play earns nothing.",
    "Load the saved network at start, and pick each action from its outputs. "
    "Do not train again, explore, or use a hand-written rule when QGRADE is set.",
)
_ONE_ACTION = replace(
    _NOT_USED,
    message="Your program always makes the same move, even when the numbers in its files are scrambled.",
    hint="Print the weights after loading. If they are all zero or NaN, training failed: lower the learning "
    "rate, and save after training. Otherwise pick each action from the network's outputs.",
)
_OWN_FORMAT = Finding(
    "unsupported-model",
    "review",
    "Only your program can play this model, and the program did not play.",
    "Fix the program first. The model and balance checks will then run.",
)


def cast(attempt: Attempt) -> Casting:
    rules = attempt.assignment.balance
    if attempt.start_failure or not attempt.program().plays_game:
        return _saved_model(attempt)
    episodes = attempt.play(attempt.program_player(attempt.assignment.limits.run_seconds))
    if not len(episodes.moves.actions):
        return _saved_model(attempt)._replace(refusal=episodes.failure)
    if agreeing := agreeing_network(attempt.models, episodes):
        return Casting("program", episodes, *agreeing)
    if not attempt.assignment.points.model:
        return Casting("program", episodes)
    files = _number_files(attempt)
    if not files:
        # Staff need only look where the missing file has cost the program's play some points.
        would_earn = capped_mean(episodes, rules) > rules.floor_seconds
        return Casting(faults=(_NO_MODEL, _NOT_USED) if would_earn else (_NO_MODEL,))
    if any(depends_on(attempt, batch, episodes) for batch in _small_then_all(attempt, files)):
        return Casting("program", episodes)
    understudy = _saved_model(attempt)
    reasons = [fault for fault in understudy.faults if fault.code != _OWN_FORMAT.code]
    if len(set(episodes.moves.actions.tolist())) > 1:
        return understudy._replace(faults=(_NOT_USED, *reasons))
    # Weights that are all zero or NaN give one action, scrambled or not, however honestly they are used.
    if any(reason.code == _NO_MODEL.code for reason in reasons):
        return understudy
    return understudy._replace(faults=(_ONE_ACTION, *reasons))


def _saved_model(attempt: Attempt) -> Casting:
    if not attempt.models or attempt.assignment.balance.game != "cartpole":
        return Casting(faults=(_OWN_FORMAT if _number_files(attempt) else _no_model(attempt),))
    try:
        model = choose(attempt.models, attempt.submission, Shape(4, 2))
        network = playable(model, attempt.assignment.model.activation, Shape(4, 2))
    except SubmissionError as error:
        return Casting(faults=(error.finding,))
    episodes = attempt.play(greedy(network))
    if episodes.failure:  # Only running an ONNX graph shows whether it can be run.
        return Casting(faults=(episodes.failure,))
    return Casting("model", episodes, network, model.name)


def _no_model(attempt: Attempt) -> Finding:
    for name in attempt.submission.files:
        with open(attempt.submission.root / name, "rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                message = "This file is only a Git LFS pointer, so the submission holds no saved model."
                hint = "Run `git lfs pull`, and pack that folder. A download from GitHub may hold pointers."
                return replace(_NO_MODEL, message=message, hint=hint, path=name)
    return _NO_MODEL


def _number_files(attempt: Attempt) -> list[str]:
    from qgrader.models.scramble import find_number_files

    found = find_number_files(attempt.submission.root, attempt.submission.files)
    return sorted({*found, *(model.name for model in attempt.models)})


def _small_then_all(attempt: Attempt, files: list[str]) -> list[list[str]]:
    """Most models are small and most big files are logs, which are slow to scramble."""
    sizes = {name: (attempt.submission.root / name).stat().st_size for name in files}
    small, readable = ([name for name in files if sizes[name] <= most] for most in (_SMALL_BYTES, MAX_BYTES))
    return [small] * bool(small) + [readable] * (readable != small)
