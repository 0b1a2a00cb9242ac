"""A bare Gymnasium loop for peers.py: `python lander_peer.py MODEL.json` plays 100 LunarLander episodes."""

import json
import sys

import numpy as np
from gymnasium_episodes import episode_returns

ACTIVATIONS = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}


def layer_of(saved):
    if saved["type"] != "linear":
        return ACTIVATIONS[saved["type"]]
    weights, bias = np.array(saved["weights"], np.float32).T, np.array(saved["bias"], np.float32)
    return lambda x: x @ weights + bias


def main(path):
    with open(path) as file:
        layers = list(map(layer_of, json.load(file)))

    def act(x):
        for layer in layers:
            x = layer(x)
        return x.argmax(axis=1)

    mean = episode_returns("LunarLander-v3", act, range(100)).mean()
    sys.exit(None if mean >= 200 else f"The mean return is only {mean}.")


if __name__ == "__main__":
    main(sys.argv[1])
