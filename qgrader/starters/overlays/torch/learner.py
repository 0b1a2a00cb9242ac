"""Deep Q-learning: the part that you write. The steps are in README.md."""

import numpy as np
import torch

import game
from memory import pack, unpack
from network import Network

HIDDEN_LAYERS = []  # TODO, step 2: the number of units in each hidden layer
BATCH, GAMMA, MEMORY = 128, 0.99, 20_000


class Learner:
    """Learns any game: yours in train_network, and the grader's small ones in protocol.py.

    Arguments with plural names are numpy arrays, with one row or entry for each transition or state.
    """

    def __init__(self, inputs, actions, gamma, capacity, rng):
        self.network = Network.random([inputs, *HIDDEN_LAYERS, actions], rng)
        self.optimizer = torch.optim.Adam(self.network.parameters(), betas=(0.7, 0.999))
        self.actions, self.gamma, self.capacity, self.rng = actions, gamma, capacity, rng
        self.memory = np.zeros((0, 2 * inputs + 3), np.float32)
        self.seen = 0

    def practise(self, rate):
        """TODO, step 1: train the network once on this batch, by the update equation."""
        states, actions, rewards, next_states, ends = map(torch.as_tensor, unpack(self.recall()))
        self.optimizer.param_groups[0]["lr"] = float(rate)

    def remember(self, states, actions, rewards, next_states, ends):
        """TODO, step 3: this stand-in keeps everything. Keep only the newest `capacity` transitions."""
        self.memory = np.vstack([self.memory, pack(states, actions, rewards, next_states, ends)])

    def recall(self):
        """TODO, step 3: this stand-in goes through the memory in order. Draw BATCH rows at random."""
        self.seen += BATCH
        return self.memory[np.arange(self.seen - BATCH, self.seen) % len(self.memory)]

    def choose(self, states, epsilon):
        """TODO, step 4: for each state, a random action with chance epsilon, and otherwise the best."""
        return np.zeros(len(states), int)


def train_network(rng):
    """TODO, step 5: play the game and learn from it."""
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, MEMORY, rng)
    return learner.network
