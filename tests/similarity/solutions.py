"""The Python kit's learner as different students would complete it: the same steps, written apart."""

_HEAD = """
import random
import numpy as np
import game
from network import Network

HIDDEN_UNITS = 16
GAMMA = 0.97

class Learner:
    def __init__(self, inputs, actions, gamma, rng):
        self.network = Network.random([inputs, HIDDEN_UNITS, actions], rng)
        self.actions, self.gamma, self.rng = actions, gamma, rng
        self.memory = []
"""

_BODIES = [
    """
    def remember(self, states, actions, rewards, next_states, ends):
        for transition in zip(states, actions, rewards, next_states, ends):
            self.memory.append(transition)
        self.memory = self.memory[-20000:]

    def practise(self, rate):
        batch = random.choices(self.memory, k=128)
        states = np.array([t[0] for t in batch])
        targets = self.network.predict(states)
        following = self.network.predict(np.array([t[3] for t in batch]))
        for i, (s, a, r, s2, end) in enumerate(batch):
            if end:
                targets[i][a] = r
            else:
                targets[i][a] = r + self.gamma * max(following[i])
        self.network.train(states, targets, rate)

    def choose(self, states, epsilon):
        actions = self.network.best_actions(states)
        for i in range(len(actions)):
            if self.rng.random() < epsilon:
                actions[i] = self.rng.integers(self.actions)
        return actions

def train_network(rng):
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, rng)
    carts = game.start_anywhere(32, rng)
    for step in range(2000):
        states = game.sense(carts)
        actions = learner.choose(states, 0.3)
        carts = game.step(carts, actions)
        ends = game.ended(carts)
        learner.remember(states, actions, -1.0 * ends, game.sense(carts), ends)
        learner.practise(0.02 * (1 - step / 2000) + 0.001)
        carts[ends] = game.start_anywhere(ends.sum(), rng)
    return learner.network
""",
    """
    def remember(self, states, actions, rewards, next_states, ends):
        for i in range(len(states)):
            self.memory.append((states[i], actions[i], rewards[i], next_states[i], ends[i]))
        while len(self.memory) > 10000:
            self.memory.pop(0)

    def practise(self, rate):
        picks = self.rng.integers(0, len(self.memory), 64)
        s, a, r, s2, done = (np.array(column) for column in zip(*[self.memory[p] for p in picks]))
        q = self.network.predict(s)
        best = np.max(self.network.predict(s2), axis=1)
        q[np.arange(64), a] = r + self.gamma * best * (1 - done)
        self.network.train(s, q, rate)

    def choose(self, states, epsilon):
        n = len(states)
        greedy = self.network.best_actions(states)
        return np.where(self.rng.random(n) < epsilon, self.rng.integers(0, self.actions, n), greedy)

def train_network(rng):
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, rng)
    carts = game.start_anywhere(48, rng)
    rate = 0.02
    for _ in range(3000):
        before = game.sense(carts)
        moves = learner.choose(before, 0.25)
        carts = game.step(carts, moves)
        after = game.sense(carts)
        fallen = game.ended(carts)
        rewards = np.where(fallen, -1, 0)
        learner.remember(before, moves, rewards, after, fallen)
        learner.practise(rate)
        rate *= 0.999
        if fallen.any():
            carts[fallen] = game.start_anywhere(int(fallen.sum()), rng)
    return learner.network
""",
    """
    def remember(self, states, actions, rewards, next_states, ends):
        self.memory.extend(zip(states, actions, rewards, next_states, ends))
        if len(self.memory) > LIMIT:
            del self.memory[: len(self.memory) - LIMIT]

    def practise(self, rate):
        batch = random.sample(self.memory, min(len(self.memory), 100))
        states, actions, rewards, next_states, ends = map(np.array, zip(*batch))
        targets = self.network.predict(states)
        future = self.network.predict(next_states).max(axis=1)
        future[ends == 1] = 0
        targets[range(len(batch)), actions] = rewards + self.gamma * future
        self.network.train(states, targets, rate)

    def choose(self, states, epsilon):
        best = self.network.best_actions(states)
        return np.array([random.randrange(self.actions) if random.random() < epsilon else a for a in best])

LIMIT = 5000

def train_network(rng):
    learner = Learner(game.INPUTS, game.ACTIONS, GAMMA, rng)
    carts = game.start_anywhere(32, rng)
    for t in range(1, 2500):
        epsilon = max(0.1, 1 - t / 500)
        actions = learner.choose(game.sense(carts), epsilon)
        moved = game.step(carts, actions)
        ends = game.ended(moved)
        learner.remember(game.sense(carts), actions, 0.03 - ends, game.sense(moved), ends)
        learner.practise(0.01 if t < 2000 else 0.001)
        carts = np.where(ends[:, None], game.start_anywhere(32, rng), moved)
    return learner.network
""",
]

LEARNERS = [_HEAD + body for body in _BODIES]
