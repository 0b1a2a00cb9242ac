"""What the model check says when no saved model is shown to play."""

from msgspec.structs import replace

from qgrader.checks.attempt import Attempt
from qgrader.results import Finding
from qgrader.text import listed, printable

_LFS_POINTER = b"version https://git-lfs."
_EARNS_NOTHING = ", so its play earns nothing."

NO_MODEL = Finding(
    "no-model",
    "error",
    "The submission holds no saved model.",
    "Train first, save the network's weights to a file, and put that file in the archive. "
    "If you pack from git, see that it does not ignore the file.",
)
NOT_USED = Finding(
    "model-not-used",
    "review",
    "Your program's actions do not come from a saved file in the submission" + _EARNS_NOTHING,
    "Load the saved network at start, and pick each action from its outputs. "
    "Do not train again, explore, or use a hand-written rule when QGRADE is set.",
)
ONE_ACTION = replace(
    NOT_USED,
    message="Your program always makes the same move, even when the numbers in its files are scrambled.",
    hint="See that the file is found, and print the weights after loading. If they are all zero or NaN, "
    "training failed: lower the learning rate, and save after training. Otherwise pick each action from "
    "the network's outputs.",
)
OWN_FORMAT = Finding(
    "unsupported-model",
    "review",
    "Only your program can play this model, and the program did not play.",
    "Fix the program first. The model and its play will then be checked.",
)
NO_VALUES = Finding(
    "model-not-learned",
    "review",
    "qgrade cannot see the Q-values behind your moves, so it cannot tell that they were learned. "
    "Your play counts.",
    "Answer `act-values` with the saved network's outputs, from which `act` picks.",
)


def beside_stand_in(fault: Finding) -> Finding:
    message = fault.message.replace(_EARNS_NOTHING, ".").removesuffix(" Your play counts.")
    is_verdict = fault.code.startswith("model-")
    return replace(fault, message=f"{message} The saved model played in its place.") if is_verdict else fault


def unverified(too_large: list[str]) -> Finding:
    why = "it does not repeat its play in a fresh copy of the submission"
    if too_large:
        why = f"{printable(listed(too_large))} is too large to test"
    return Finding(
        "model-unverified",
        "review",
        f"qgrade could not tell whether your program acts from a saved file: {why}. Your play counts.",
        "Save only the network's weights, load them at start, and play greedily. Stop if the file is not "
        "found, rather than go on with a fresh network. Staff will look at this.",
    )


def number_files(attempt: Attempt) -> tuple[list[str], list[str]]:
    """The files that may hold a model: those that can be scrambled, and those too large for that."""
    from qgrader.models.scramble import find_number_files, too_large_to_scramble

    root, files = attempt.submission.root, attempt.submission.files
    too_large = too_large_to_scramble(root, files)
    found = {*find_number_files(root, files), *(model.name for model in attempt.models)}
    return sorted(found.difference(too_large)), too_large


def nothing_to_play(attempt: Attempt) -> Finding:
    """With no program that plays, and no model that qgrade can read."""
    if not any(number_files(attempt)):
        return no_model(attempt)
    if attempt.submission.build_script():
        return OWN_FORMAT
    message = f"No file here is a model for {attempt.game.name} in a format that qgrade reads."
    return replace(OWN_FORMAT, message=message, hint="Try the file with `qgrade score`, which says why.")


def no_model(attempt: Attempt) -> Finding:
    for name in attempt.submission.files:
        with open(attempt.submission.root / name, "rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                message = "This file is only a Git LFS pointer, so the submission holds no saved model."
                hint = "Run `git lfs pull`, and pack that folder. A download from GitHub may hold pointers."
                return replace(NO_MODEL, message=message, hint=hint, path=name)
    return NO_MODEL
