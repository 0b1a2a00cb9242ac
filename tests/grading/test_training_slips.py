"""Each slip is put into the finished kit's training loop, and read back from the values alone."""

import subprocess
import sys
from shutil import copytree

import pytest

from qgrader.checks.play.training_slips import read_values
from qgrader.models import load_model
from tests.grading.agents import QUICK, grade
from tests.support import EXAMPLES, codes

TRAIN = """
import sys, pathlib, numpy as np, game
from learner import Learner

for slip in sys.argv[1:]:
    rng = np.random.default_rng(1)
    learner, carts = Learner(4, 2, 0.95, 20_000, rng), game.start_anywhere(32, rng)
    for step in range(1200):
        actions = learner.choose(carts, 0.3)
        after = game.step(carts, actions)
        ends = game.ended(after)
        before = after if slip == "state-after-step" else carts
        learner.remember(before, actions, -1.0 * ends, after, ends)
        if slip == "action-unmirrored":
            learner.remember(-before, actions, -1.0 * ends, -after, ends)
        if slip != "outside-the-loop" or step == 1199:
            learner.practise(0.02 * (1 - step / 1250))
        carts = after.copy()
        if slip != "no-reset":
            carts[ends] = game.start_anywhere(ends.sum(), rng)
    learner.network.save(pathlib.Path(slip))
"""
SIGNS = {
    "none": None,
    "state-after-step": "actions-ignore-outcome",
    "action-unmirrored": "mirror-same-action",
    "no-reset": "values-flat",
    "outside-the-loop": "values-untrained",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    kit = copytree(EXAMPLES / "passes-python", tmp_path_factory.mktemp("slips") / "kit")
    subprocess.run([sys.executable, "-c", TRAIN, *SIGNS], cwd=kit, check=True)
    return kit


def test_each_slip_leaves_its_own_sign(trained, tmp_path):
    signs = {slip: read_values(load_model(trained / slip)) for slip in SIGNS}
    assert {slip: sign and sign.code for slip, sign in signs.items()} == SIGNS

    files = {"main.py": "", "model.json": (trained / "state-after-step").read_text()}
    balance = grade(tmp_path, files, QUICK).check("balance")
    assert "actions-ignore-outcome" in codes(balance)
    assert not any("Train longer" in finding.hint for finding in balance.findings)
