"""Why a file is not played, and the limits on one that is."""

from collections.abc import Iterator
from contextlib import contextmanager

from qgrader.errors import GraderError
from qgrader.results import Finding
from qgrader.text import printable

MAX_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 50_000_000
MAX_WEIGHTS = 2_000_000
MAX_UNITS = 4096
MAX_LAYERS = 200
MAX_ARRAYS = 5000
# PyTorch saves a replay buffer with a member for each tensor.
MAX_MEMBERS = 100_000
MAX_SETTINGS_BYTES = 2_000_000
_MAX_REASON = 300


class Refusal(Exception):
    """Its one argument is the reason, as a clause that can follow a colon."""

    code = "no-model"
    verdict: str
    hint: str

    def finding(self, name: str) -> Finding:
        return Finding(
            code=self.code,
            severity="error" if self.code == "no-model" else "review",
            message=printable(f"{name} {self.verdict}: {str(self)[:_MAX_REASON]}."),
            hint=self.hint,
            path=name,
        )


class NotAModel(Refusal):
    verdict = "is not a saved model that qgrade can read"
    hint = "Save it as model.json, or with PyTorch, Keras, Stable-Baselines3, .npz, safetensors or ONNX."


class Damaged(Refusal):
    verdict = "is damaged"
    hint = "Save the model again, check that your program can load it, and hand in that file."


class Diverged(Refusal):
    verdict = "cannot play"
    hint = "Training diverged. Lower the learning rate, train again and save the new model."


class Unsupported(Refusal):
    code = "unsupported-model"
    verdict = "holds a model that qgrade cannot play by itself"
    hint = (
        "Let your program load it and answer the protocol, which works for any model. "
        "Or save a plain stack of layers as model.json, or export to ONNX."
    )


class MaybeAModel(Unsupported):
    """It may as well be a log or a replay buffer, so it is a model only to someone who names it as one."""

    verdict = "holds nothing that qgrade can play by itself"


def require_at_most(amount: int, limit: int, things: str) -> None:
    if amount > limit:
        raise Unsupported(f"it is past the limit of {limit:,} {things}")


@contextmanager
def parsing() -> Iterator[None]:
    """Blame the file for whatever a parser raises: on broken input, they raise nearly anything."""
    try:
        yield
    except (Refusal, GraderError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise Damaged("it is cut short, or its contents do not fit its format") from error
