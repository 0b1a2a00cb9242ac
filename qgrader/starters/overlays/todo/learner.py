"""Deep Q-learning: the part that you write. The steps are in README.md."""

import game
from network import Network

HIDDEN_UNITS = 32
GAMMA = 0.99


class Learner:
    """Learns any game: the cart in train_network, and the grader's chains in protocol.py.

    Arguments with plural names are numpy arrays, with one row or entry for each transition or cart.
    """

    def __init__(self, inputs, actions, gamma, rng):
        self.network = Network.random([inputs, HIDDEN_UNITS, actions], rng)
        self.actions, self.gamma, self.rng = actions, gamma, rng
        self.memory = []

    def remember(self, states, actions, rewards, next_states, ends):
        """TODO, step 1: add these transitions to the memory, and drop the oldest when it is full."""

    def practise(self, rate):
        """TODO, step 2: train the network once, on a random batch from the memory."""

    def choose(self, states, epsilon):
        """TODO, step 3: for each state, a random action with chance epsilon, and otherwise the best."""
        return self.network.best_actions(states)


def train_network(rng):
    """TODO, step 4: play the game and learn from it."""
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, rng)
    return learner.network
