"""In-process deep Q-learners, right unless a method is replaced."""

import numpy as np

from qgrader.assignment import Assignment
from tests.chain.learners import fault


class Agent:
    """One hidden layer, trained by Adam on random batches."""

    def __init__(self, rate=0.01, batch=32, seed=0, fails=None, **replaced):
        self.rate, self.batch, self.dice, self.fails = rate, batch, np.random.default_rng(seed), fails
        self.steps, self.allowed, self.requests = 0, [], 0
        for name, method in replaced.items():
            setattr(self, name, method.__get__(self))

    def allow(self, seconds):
        self.allowed.append(seconds)

    def agent(self, inputs, actions, gamma, memory):
        self.inputs, self.actions, self.gamma, self.memory = inputs, actions, gamma, memory
        self.rows, self.updates = np.empty((0, 2 * inputs + 3)), 0
        self.weights = [
            self.dice.uniform(-1, 1, (n + 1, m)) / n**0.5 for n, m in ((inputs, 24), (24, actions))
        ]
        self.means, self.squares = ([np.zeros_like(w) for w in self.weights] for _ in range(2))

    def remember(self, transitions):
        self.rows = self.keep(np.concatenate([self.rows, transitions]))

    def keep(self, rows):
        return rows[-self.memory :]

    def sample(self):
        return self.rows[self.dice.integers(len(self.rows), size=self.batch)]

    def future(self, values):
        return values.max(axis=1)

    def train(self, steps):
        if self.fails and self.steps + steps > self.fails[1]:
            raise fault(self.fails[0])
        self.steps += steps
        for _ in range(steps):
            self.practise()

    def practise(self):
        rows, n = self.sample(), self.inputs
        ahead = self.gamma * (1 - rows[:, -1]) * self.future(self.values(rows[:, n + 2 : -1]))
        self.fit(rows[:, :n], rows[:, n].astype(int), rows[:, n + 1] + ahead)

    def bend(self, totals):
        """The hidden units, and their slopes."""
        hidden = np.tanh(totals)
        return hidden, 1 - hidden**2

    def values(self, states):
        first, second = self.weights
        self.hidden, self.slopes = self.bend(states @ first[:-1] + first[-1])
        return self.hidden @ second[:-1] + second[-1]

    def fit(self, states, actions, targets):
        blame = (self.values(states) - targets[:, None]) * (actions[:, None] == np.arange(self.actions))
        blames = (blame @ self.weights[1][:-1].T * self.slopes, blame)
        self.updates += 1
        rate = self.rate * (1 - 0.999**self.updates) ** 0.5 / (1 - 0.9**self.updates)
        for at, (below, blame) in enumerate(zip((states, self.hidden), blames, strict=True)):
            gradient = np.concatenate([below.T @ blame, blame.sum(axis=0, keepdims=True)])
            self.means[at] += 0.1 * (gradient - self.means[at])
            self.squares[at] += 0.001 * (gradient**2 - self.squares[at])
            self.weights[at] -= rate * self.means[at] / (np.sqrt(self.squares[at]) + 1e-8)

    def predict(self, states):
        return self.values(states)

    def greedy(self, states):
        return self.predict(states).argmax(axis=1)

    def explores(self, epsilon, count):
        return self.dice.random(count) < epsilon

    def anything(self, best):
        return self.dice.integers(self.actions, size=len(best))

    def choose(self, epsilon, states):
        self.requests += 1
        best = self.greedy(states)
        return np.where(self.explores(epsilon, len(states)), self.anything(best), best)


class Table(Agent):
    """A value for each cell of a grid over the first `width` inputs."""

    def __init__(self, bins=1000, width=None, rate=0.1, batch=4, **options):
        super().__init__(rate, batch, **options)
        self.bins, self.width = bins, width

    def agent(self, *shape):
        super().agent(*shape)
        self.cells = {}

    def rows_of(self, states):
        keys = ((states[:, : self.width] + 1) * (self.bins / 2.001)).astype(int)
        return [self.cells.setdefault(key.tobytes(), [0.0] * self.actions) for key in keys]

    def values(self, states):
        return np.array(self.rows_of(states))

    def fit(self, states, actions, targets):
        for row, action, target in zip(self.rows_of(states), actions.tolist(), targets.tolist(), strict=True):
            row[action] += self.rate * (target - row[action])


def run(check, agent, seed=0, **options):
    return check(lambda: agent, Assignment(seed=seed), **options)


def by_hand(finding, agent):
    """Follow a hint's recipe. Gives the replies to its `predict` requests."""
    recipe = finding.hint.partition("To see it by hand")[2].split("`")
    replies = []
    for before, request in zip(recipe[::2], recipe[1::2], strict=False):
        word, *numbers = request.split()
        numbers = np.array(numbers, float)
        if word == "agent":
            agent.agent(int(numbers[0]), int(numbers[1]), numbers[2], int(numbers[3]))
        elif word == "remember":
            agent.remember(np.tile(numbers, int(before.split()[-2])).reshape(-1, 2 * agent.inputs + 3))
        elif word == "train":
            agent.train(min(int(numbers[0]), 2000))
        elif word == "predict":
            replies.append(agent.predict(numbers.reshape(-1, agent.inputs)))
    return replies
