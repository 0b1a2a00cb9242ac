"""Real frameworks in the sandbox, under the default limits.

QGRADE_TEST_PYTHON=venv/bin/python pytest -m slow tests/sandbox/test_frameworks.py
"""

import os
import subprocess
import sys

import pytest

from qgrader.assignment import Environment, Limits

PYTHON = os.environ.get("QGRADE_TEST_PYTHON", sys.executable)
KERAS = """import numpy as np
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(8, "relu"), keras.layers.Dense(2)])
model.compile("adam", "mse"); model.fit(np.ones((8, 4)), np.ones((8, 2)), verbose=0); model.save("m.keras")
assert keras.models.load_model("m.keras").predict(np.ones((3, 4)), verbose=0).shape == (3, 2)"""
WORK = {
    "tensorflow": f"from tensorflow import keras\n{KERAS}",
    "keras": f"import keras\n{KERAS}",
    "torch": """import torch
net = torch.nn.Linear(4, 2); optimizer = torch.optim.Adam(net.parameters())
for batch in torch.utils.data.DataLoader(torch.ones(8, 4), 4):
    net(batch).sum().backward(); optimizer.step()
torch.save(net.state_dict(), "m.pt"); net.load_state_dict(torch.load("m.pt"))""",
    "jax": "import jax\nassert jax.jit(jax.grad(lambda x: (x @ x).sum()))(jax.numpy.eye(3)).sum() == 18",
    "stable_baselines3": """from stable_baselines3 import DQN
DQN("MlpPolicy", "CartPole-v1", learning_starts=10).learn(50).save("m")
DQN.load("m").predict([0.0] * 4, deterministic=True)""",
    "sklearn": """from sklearn.neural_network import MLPRegressor
import joblib; joblib.dump(MLPRegressor().partial_fit([[0], [1]], [0, 1]), "m"); joblib.load("m")""",
    "matplotlib": "import matplotlib.pyplot as p\np.plot([1, 2]); p.title('Q'); p.savefig('a.png'); p.show()",
    "pygame": """import pygame
assert pygame.init()[1] == 0
pygame.display.set_mode((64, 64)).blit(pygame.font.SysFont("arial", 9).render("Q", True, "red"), (0, 0))
pygame.display.flip(); pygame.event.get()""",
}


@pytest.mark.slow
@pytest.mark.parametrize("package", WORK)
def test_a_promised_framework_works(run, package):
    probe = f"import importlib.util as u; exit(not u.find_spec('{package}'))"
    if subprocess.run([PYTHON, "-c", probe]).returncode:
        pytest.skip(f"{PYTHON} has no {package}")
    ending = run(
        "python work.py | cat",  # so that Python is not the first process
        files={"work.py": f"{WORK[package]}\nprint('worked')"},
        environment=Environment((package,), PYTHON),
        seconds=Limits().start_seconds,
        idle=Limits().start_seconds,
    )
    assert (ending.reason, ending.stdout) == ("exit", "worked\n"), ending.stderr
