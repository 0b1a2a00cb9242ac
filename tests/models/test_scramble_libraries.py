import numpy as np
import pytest

from qgrader.models.scramble import scramble
from tests.models.samples import library_file, load


@pytest.mark.parametrize(
    "name",
    [
        "checkpoint.pt",
        "legacy.pt",
        "bfloat16.pt",
        "float16.safetensors",
        "mixed.keras",
        "dqn.zip",
        "torch.onnx",
    ],
)
def test_the_libraries_own_files_stay_loadable_with_other_weights(tmp_path, name):
    data = library_file(name)
    before, after = (
        np.concatenate(load(tmp_path, d).parameters(), None) for d in (data, scramble(data, name, 0))
    )
    assert np.mean(before == after) < 0.3
