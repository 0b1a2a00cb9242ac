"""Stable-Baselines3's side of `score` in peers.py.

python score_peer.py train MODEL              a cart-pole model that reaches 475
python score_peer.py convert MODEL JSON       the reference's LunarLander network, as its own file
python score_peer.py evaluate MODEL GAME
"""

import json
import sys

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from training_peer import TIMESTEPS, TUNED, StopAt475


def train(path):
    for seed in range(10):
        model, watcher = DQN("MlpPolicy", "CartPole-v1", seed=seed, device="cpu", **TUNED), StopAt475()
        model.learn(TIMESTEPS, callback=watcher)
        if watcher.reached:
            model.save(path)
            return
    sys.exit("Stable-Baselines3 did not reach 475 on any seed.")


def convert(path, source):
    with open(source) as file:
        layers = json.load(file)
    linear = [layer for layer in layers if layer["type"] == "linear"]
    activation = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}[layers[1]["type"]]
    shape = {"net_arch": [layer["units"] for layer in linear[:-1]], "activation_fn": activation}
    model = DQN("MlpPolicy", "LunarLander-v3", policy_kwargs=shape, buffer_size=1, device="cpu")
    for module, layer in zip(model.q_net.q_net[::2], linear, strict=True):
        module.load_state_dict(
            {"weight": torch.tensor(layer["weights"]), "bias": torch.tensor(layer["bias"])}
        )
    model.save(path)


def evaluate(path, game):
    games = make_vec_env(game, n_envs=100, seed=0)
    print(evaluate_policy(DQN.load(path, device="cpu"), games, n_eval_episodes=100)[0])


if __name__ == "__main__":
    {"train": train, "convert": convert, "evaluate": evaluate}[sys.argv[1]](*sys.argv[2:])
