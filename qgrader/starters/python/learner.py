"""Deep Q-learning, written by following the steps in the kit's README."""

import numpy as np

import game
from network import Network

HIDDEN_UNITS, MEMORY, BATCH = 32, 20_000, 128
CARTS, STEPS, GAMMA, EPSILON, FIRST_RATE, LAST_RATE = 32, 2000, 0.99, 0.2, 0.02, 0.001


class Learner:
    def __init__(self, inputs, actions, gamma, rng):
        self.network = Network.random([inputs, HIDDEN_UNITS, actions], rng)
        self.actions, self.gamma, self.rng = actions, gamma, rng
        self.memory = []

    def remember(self, states, actions, rewards, next_states, ends):
        self.memory += zip(states, actions, rewards, next_states, ends, strict=True)
        del self.memory[:-MEMORY]

    def practise(self, rate):
        batch = [self.memory[i] for i in self.rng.integers(len(self.memory), size=BATCH).tolist()]
        states, actions, rewards, next_states, ends = map(np.array, zip(*batch, strict=True))
        future = np.where(ends, 0, self.network.predict(next_states).max(axis=1))
        targets = self.network.predict(states)
        targets[np.arange(BATCH), actions] = rewards + self.gamma * future
        self.network.train(states, targets, rate)

    def choose(self, states, epsilon):
        explore = self.rng.random(len(states)) < epsilon
        anything = self.rng.integers(self.actions, size=len(states))
        return np.where(explore, anything, self.network.best_actions(states))


def train_network(rng):
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, rng)
    carts = game.start_anywhere(CARTS, rng)
    for rate in np.linspace(FIRST_RATE, LAST_RATE, STEPS):
        states = game.sense(carts)
        actions = learner.choose(states, EPSILON)
        carts = game.step(carts, actions)
        next_states, ends = game.sense(carts), game.ended(carts)
        rewards = np.where(ends, -1.0, 0.0)
        learner.remember(states, actions, rewards, next_states, ends)
        learner.remember(-states, game.ACTIONS - 1 - actions, rewards, -next_states, ends)
        learner.practise(rate)
        carts[ends] = game.start_anywhere(ends.sum(), rng)
    return learner.network
