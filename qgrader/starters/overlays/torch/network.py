"""A small PyTorch network: linear layers with an activation between them."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

MODEL_FILE = "model.pt"

torch.set_num_threads(1)  # for a network this small, more threads only slow it down


class Network(nn.Sequential):
    """Call it on a tensor for Q-values with gradients. `predict` and `best_actions` work on numpy arrays."""

    def __init__(self, sizes):
        layers = []
        for inputs, units in pairwise(sizes):
            layers += [nn.Linear(inputs, units), nn.Tanh()]
            nn.init.zeros_(layers[-2].bias)
        super().__init__(*layers[:-1])

    @classmethod
    def random(cls, sizes, rng):
        """An untrained network. Sizes [4, 16, 2] mean 4 inputs, 16 hidden units and 2 outputs."""
        torch.manual_seed(int(rng.integers(2**31)))
        return cls(sizes)

    def is_trained(self):
        """Biases start at zero."""
        return bool(self[0].bias.any())

    @torch.no_grad()
    def predict(self, inputs):
        """A row of outputs for each row of inputs."""
        return self(torch.from_numpy(np.array(inputs, np.float32))).numpy()

    def best_actions(self, inputs):
        """For each row of inputs, the index of the highest output."""
        return self.predict(inputs).argmax(axis=1)

    def save(self, path):
        torch.save(self.state_dict(), path)

    @classmethod
    def load(cls, path):
        saved = torch.load(path, map_location="cpu", weights_only=True)
        shapes = [tensor.shape for name, tensor in saved.items() if name.endswith("weight")]
        network = cls([shapes[0][1], *(units for units, _ in shapes)])
        network.load_state_dict(saved)
        return network
