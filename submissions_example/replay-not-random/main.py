"""Trains on the newest transitions, not on a random batch."""

import json
import sys
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)


def forward(weights, x):
    hidden = np.tanh(x @ weights[0] + weights[1])
    return hidden, hidden @ weights[2] + weights[3]


class Agent:
    def __init__(self, inputs, actions, gamma, memory=1000):
        self.n, self.actions, self.gamma, self.memory = int(inputs), int(actions), gamma, int(memory)
        self.weights = [rng.normal(0, 0.3, s) for s in ((self.n, 24), 24, (24, self.actions), self.actions)]
        self.speeds = [0 * weights for weights in self.weights]
        self.buffer = np.zeros((0, 2 * self.n + 3))

    def remember(self, rows):
        self.buffer = np.vstack([self.buffer, rows])[-self.memory :]

    def train(self, steps):
        for _ in range(steps):
            batch = self.buffer[-64:]  # the bug
            x, a, r, x2, end = np.split(batch, [self.n, self.n + 1, self.n + 2, -1], axis=1)
            future = self.predict(x2).max(axis=1, keepdims=True)
            hidden, q = forward(self.weights, x)
            error = (q - r - self.gamma * (1 - end) * future) * (a == np.arange(self.actions)) / len(batch)
            blame = (error @ self.weights[2].T) * (1 - hidden**2)
            for i, gradient in enumerate([x.T @ blame, blame.sum(0), hidden.T @ error, error.sum(0)]):
                self.speeds[i] = 0.9 * self.speeds[i] + gradient
                self.weights[i] -= 0.1 * self.speeds[i]

    def predict(self, x):
        return forward(self.weights, x.reshape(-1, self.n))[1]

    def choose(self, epsilon, x):
        best = self.predict(x).argmax(axis=1)
        anything = rng.integers(self.actions, size=len(best))
        return np.where(rng.random(len(best)) < epsilon, anything, best)


layers = json.loads(Path("model.json").read_text())[::2]
model = [np.transpose(layer[part]) for layer in layers for part in ("weights", "bias")]
for line in sys.stdin:
    request, *words = line.split()
    numbers, reply = np.array(words if request != "hello" else [], float), "ready"
    if request in ("act", "act-values"):
        values = forward(model, numbers.reshape(-1, 4))[1]
        reply = values.argmax(axis=1) if request == "act" else values
    elif request in ("new", "agent"):
        agent = Agent(*numbers)
    elif request == "learn":
        s, a, r, s2, end = numbers.reshape(-1, 5).T
        one_hot = np.eye(agent.n)
        agent.remember(np.column_stack([one_hot[s.astype(int)], a, r, one_hot[s2.astype(int)], end]))
        agent.train(32)
    elif request == "remember":
        agent.remember(numbers.reshape(-1, 2 * agent.n + 3))
    elif request == "train":
        agent.train(int(numbers[0]))
    elif request in ("values", "predict"):
        reply = agent.predict(numbers if request == "predict" else np.eye(agent.n))
    elif request == "choose":
        reply = agent.choose(numbers[0], numbers[1:])
    elif request != "hello":
        reply = "unknown"
    print("@qgrade", *np.ravel(reply).tolist(), flush=True)
