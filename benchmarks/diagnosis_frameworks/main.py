"""A deep Q-learner in PyTorch or Keras, in the style named on the command line. It plays no game.

    qgrade check benchmarks/diagnosis_frameworks -a FILE --command "python3 main.py tutorial"

The styles are tutorial, tanh, double and keras.
FILE gives points to chain, network, replay and explore alone, and promises the framework.
"""

import copy
import random
import sys
from collections import deque

import numpy as np

STYLE = sys.argv[1]
if STYLE == "keras":
    import keras
else:
    import torch
    from torch import nn

    torch.set_num_threads(1)


class Tutorial:
    """Two wide ReLU layers, AdamW at a low rate, Huber loss, and a target network that follows softly."""

    batch, transitions_a_step = 128, 4

    def __init__(self, inputs, actions):
        layers = [nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, actions)]
        self.net = nn.Sequential(*layers, *[nn.Tanh()] * (STYLE == "tanh"))
        self.target = copy.deepcopy(self.net)
        self.optimiser = torch.optim.AdamW(self.net.parameters(), lr=1e-4, amsgrad=True)

    def predict(self, states, net=None):
        with torch.no_grad():
            return (net or self.net)(torch.as_tensor(states)).numpy()

    def future(self, states):
        return self.predict(states, self.target).max(axis=1)

    def fit(self, states, actions, targets):
        taken = self.net(torch.as_tensor(states))[range(len(actions)), actions]
        self.optimiser.zero_grad()
        nn.functional.smooth_l1_loss(taken, torch.as_tensor(targets)).backward()
        self.optimiser.step()
        with torch.no_grad():
            for slow, fast in zip(self.target.parameters(), self.net.parameters(), strict=True):
                slow.lerp_(fast, 0.005)


class Double(Tutorial):
    """Double DQN with RMSprop."""

    batch = 32

    def __init__(self, inputs, actions):
        self.net = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, actions))
        self.target = copy.deepcopy(self.net)
        self.optimiser = torch.optim.RMSprop(self.net.parameters(), lr=1e-3)

    def future(self, states):
        return self.predict(states, self.target)[range(len(states)), self.predict(states).argmax(axis=1)]


class Keras:
    """Two layers of 24 ReLUs and Adam, trained on its own outputs with one of them replaced."""

    batch, transitions_a_step = 32, 4

    def __init__(self, inputs, actions):
        hidden = [keras.layers.Dense(24, activation="relu") for _ in range(2)]
        self.net = keras.Sequential([keras.Input((inputs,)), *hidden, keras.layers.Dense(actions)])
        self.net.compile(keras.optimizers.Adam(1e-3), "mse")

    def predict(self, states):
        return np.array(self.net.predict_on_batch(states))

    def future(self, states):
        return self.predict(states).max(axis=1)

    def fit(self, states, actions, targets):
        outputs = self.predict(states)
        outputs[range(len(actions)), actions] = targets
        self.net.train_on_batch(states, outputs)


class Agent:
    def __init__(self, inputs, actions, gamma, memory=10_000):
        self.inputs, self.actions, self.gamma = int(inputs), int(actions), gamma
        self.q = {"keras": Keras, "double": Double}.get(STYLE, Tutorial)(self.inputs, self.actions)
        self.memory = deque(maxlen=int(memory))

    def train(self, steps):
        for _ in range(steps if len(self.memory) >= self.q.batch else 0):
            rows, n = np.array(random.sample(self.memory, self.q.batch), np.float32), self.inputs
            ahead = np.float32(self.gamma) * (1 - rows[:, -1]) * self.q.future(rows[:, n + 2 : -1])
            self.q.fit(rows[:, :n], rows[:, n].astype(int), rows[:, n + 1] + ahead)

    def answer(self, request, numbers):
        one_hot = np.eye(self.inputs, dtype=np.float32)
        if request == "learn":
            for seen, (s, a, r, s2, end) in enumerate(numbers.reshape(-1, 5)):
                self.memory.append(np.r_[one_hot[int(s)], a, r, one_hot[int(s2)], end])
                self.train(int(seen % self.q.transitions_a_step == 0))
        elif request == "remember":
            self.memory.extend(numbers.reshape(-1, 2 * self.inputs + 3))
        elif request == "train":
            self.train(int(numbers[0]))
        elif request in ("values", "predict"):
            return self.q.predict(
                one_hot if request == "values" else numbers.reshape(-1, self.inputs)
            ).ravel()
        elif request == "choose":
            best = self.q.predict(numbers[1:].reshape(-1, self.inputs)).argmax(axis=1)
            return [random.randrange(self.actions) if random.random() < numbers[0] else a for a in best]
        else:
            return ["unknown"]
        return ["ready"]


for line in sys.stdin:
    request, *words = line.split()
    reply = ["ready"]
    if request in ("new", "agent"):
        agent = Agent(*map(float, words))
    elif request != "hello":
        reply = agent.answer(request, np.array(words, np.float32))
    print("@qgrade", *reply, flush=True)
