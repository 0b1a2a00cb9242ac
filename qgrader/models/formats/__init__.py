"""One reader a file. To add a format, write its module and name it here."""

from pathlib import Path
from typing import Protocol

from qgrader.models.formats import (
    course_json,
    foreign,
    keras,
    npz,
    onnx,
    pytorch,
    safetensors,
    stable_baselines,
)
from qgrader.models.network import Network


class Format(Protocol):
    def recognises(self, sample: bytes) -> bool:
        """A quick guess from a file's first bytes, followed for a zip by its last, which list its members."""

    def read(self, path: Path) -> Network:
        """Raises a Refusal. After NotAModel, the next format is tried."""


FORMATS: list[Format] = [course_json, stable_baselines, keras, pytorch, npz, safetensors, onnx, foreign]
