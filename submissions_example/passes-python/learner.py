"""Deep Q-learning, written by following the steps in the kit's README."""

import numpy as np

import game
from memory import pack, unpack
from network import Network

HIDDEN_LAYERS, BATCH = [32], 128
GAMMA, MEMORY = 0.99, 20_000
CARTS, STEPS, EPSILON, FIRST_RATE, LAST_RATE = 32, 2000, 0.2, 0.02, 0.001


class Learner:
    def __init__(self, inputs, actions, gamma, capacity, rng):
        self.network = Network.random([inputs, *HIDDEN_LAYERS, actions], rng)
        self.actions, self.gamma, self.capacity, self.rng = actions, gamma, capacity, rng
        self.memory = np.zeros((capacity, 2 * inputs + 3), np.float32)
        self.seen = 0

    def practise(self, rate):
        states, actions, rewards, next_states, ends = unpack(self.recall())
        future = np.where(ends, 0, self.network.predict(next_states).max(axis=1))
        targets = self.network.predict(states)
        targets[np.arange(len(states)), actions] = rewards + self.gamma * future
        self.network.train(states, targets, rate)

    def remember(self, states, actions, rewards, next_states, ends):
        places = (self.seen + np.arange(len(states))) % self.capacity
        self.memory[places] = pack(states, actions, rewards, next_states, ends)
        self.seen += len(states)

    def recall(self):
        return self.memory[self.rng.integers(min(self.seen, self.capacity), size=BATCH)]

    def choose(self, states, epsilon):
        explore = self.rng.random(len(states)) < epsilon
        anything = self.rng.integers(self.actions, size=len(states))
        return np.where(explore, anything, self.network.best_actions(states))


def train_network(rng):
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, MEMORY, rng)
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
