"""The learners that diagnosis.py grades: honest ones drawn at random, and the same with one bug planted."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qgrader.errors import SubmissionError
from qgrader.results import Finding

TANH, RELU, LINEAR = SGD, MOMENTUM, ADAM = PYTORCH, GLOROT, SMALL = range(3)
# In the order of the C++ enum.
SLIPS = [
    "", "mean", "SARSA", "min", "current state", "wrong reward", "ignores endings", "clipped", "all outputs",
    "greedy action", "no axis", "argmax", "discounted reward", "next state", "others to 0",
    "newest batch", "oldest batch", "unbounded", "refuses when full", "evicts the newest",
]  # fmt: skip


class Design(NamedTuple):
    rate: float
    bins: int = 0  # a table with so many bins an input, in place of a network
    units: int = 16
    depth: int = 1
    activation: int = TANH
    tanh_output: bool = False
    start: int = PYTORCH  # how the first weights are drawn
    optimiser: int = SGD
    batch: int = 1
    stores_targets: bool = False
    action_input: bool = False
    refresh: int = 0  # steps between copies to a target network
    double_q: bool = False
    prioritised: bool = False
    huber: bool = False
    # On the chains: the buffer's size, and the transitions for each training step.
    queue: int = 1000
    every: int = 1
    exploring: str = "any action"


WHOLE_SETTINGS = (*Design._fields[1:15], "bug", "inputs", "actions", "memory", "seed")


class Settings(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_double) for name in ("rate", "gamma")),
        *((name, ctypes.c_int) for name in WHOLE_SETTINGS),
    ]  # fmt: skip


def honest_design(random):
    """Any mixture of the honest styles, at a learning rate that people use with its optimiser."""

    def pick(*options):
        return options[random.integers(len(options))]

    batch, optimiser = pick(1, 1, 16, 32, 64), pick(SGD, MOMENTUM, ADAM, ADAM)
    rates = {SGD: (0.01, 0.1), MOMENTUM: (0.003, 0.03), ADAM: (3e-4, 1e-2)}[optimiser]
    if batch == 1:
        rates = {SGD: (0.003, 0.05), MOMENTUM: (5e-4, 5e-3), ADAM: (2e-4, 2e-3)}[optimiser]
    depth, stores_targets = pick(1, 1, 2), pick(False, False, True)
    refresh = 0 if stores_targets else pick(0, 0, 20, 100, 500)
    return Design(
        rate=float(np.exp(random.uniform(*np.log(rates)))),
        units=pick(16, 24, 32, 32 if depth == 2 else 64),
        depth=depth,
        activation=pick(TANH, RELU),
        tanh_output=pick(False, False, False, True),
        start=pick(PYTORCH, PYTORCH, GLOROT, GLOROT, SMALL),
        optimiser=optimiser,
        batch=batch,
        stores_targets=stores_targets,
        action_input=pick(False, False, False, True),
        refresh=refresh,
        double_q=bool(refresh) and pick(False, True),
        prioritised=pick(False, False, False, True),
        huber=pick(False, True),
        queue=pick(200, 1000, 2000) if stores_targets else pick(1000, 10_000, 50_000),
        every=1 if batch == 1 else pick(1, 4, 8),
        exploring=pick("any action", "any action", "another action", "one coin a request"),
    )


def awkward_design(random):
    """Right, but too slow or too jumpy to be sure of passing. These tempt the checks into an accusation."""
    design = honest_design(random)._replace(units=16)
    changes = [
        {"rate": design.rate / 10 ** random.uniform(1, 3)},
        {"rate": design.rate / 10 ** random.uniform(1, 3)},
        {"rate": design.rate * 3},
        {"stores_targets": True, "refresh": 0, "double_q": False, "queue": int(10 ** random.uniform(4, 5))},
        {"stores_targets": False, "refresh": int(10 ** random.uniform(3, 4)), "every": 1},
    ]
    return design._replace(**changes[random.integers(len(changes))])


@cache
def library():
    source = Path(__file__).with_name("diagnosis_learner.cpp")
    flags = ["-std=c++17", "-O3", "-march=native", "-ffast-math", "-shared", "-fPIC"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", *flags, source, "-o", f"{folder}/learner.so"], check=True)
        return ctypes.CDLL(f"{folder}/learner.so")


class Learner:
    """Answers the requests as a `Program` does. Its clock counts training steps, at Python's pace."""

    def __init__(self, design, seed, bug=""):
        self.design, self.bug, self.random, self.seconds = design, bug, np.random.default_rng(seed), 0.0

    def allow(self, seconds):
        self.deadline = self.seconds + seconds

    def spend(self, steps):
        self.seconds = min(self.seconds + steps * (2e-3 if self.design.batch > 1 else 1e-4), self.deadline)
        if self.seconds == self.deadline:
            raise SubmissionError(Finding("time-limit", "error", "It ran out of time.", ""))

    def agent(self, inputs, actions, gamma, memory):
        self.actions, self.scale = actions, 1.0
        fixed = {"γ fixed at 0.6": 0.6, "γ fixed at 0.9": 0.9, "γ fixed at 0.99": 0.99, "no bootstrap": 0}
        memory = {"holds 10,000": 10_000, "holds 200": 200}.get(self.bug, memory)
        slip = SLIPS.index(self.bug) if self.bug in SLIPS else 0
        rate = 0 if self.bug == "never trains" else self.design.rate
        seed = self.random.integers(2**30)
        settings = (rate, fixed.get(self.bug, gamma), *self.design[1:15], slip, inputs, actions, memory, seed)
        library().start(ctypes.byref(Settings(*settings)))

    def remember(self, transitions, every=0):
        library().remember(np.ascontiguousarray(transitions, float).ctypes, len(transitions), every)

    def train(self, steps):
        self.spend(steps)
        library().train(steps)

    def predict(self, states):
        values = np.empty((len(states), self.actions))
        library().predict(np.ascontiguousarray(states, float).ctypes, len(states), values.ctypes)
        if not np.isfinite(values).all():
            raise SubmissionError(Finding("bad-reply", "error", "A value is not finite.", ""))
        return values

    def choose(self, epsilon, states):
        values, count = self.predict(states), len(states)
        greedy = values.argmin(axis=1) if self.bug == "argmin" else values.argmax(axis=1)
        greedy *= self.bug != "always action 0"
        told = {"ε ignored": 0, "ε fixed": 0.1, "ε halved": epsilon / 2, "ε squared": epsilon**2}
        epsilon = (told | {"ε inverted": 1 - epsilon, "always random": 1}).get(self.bug, epsilon)
        other = self.random.integers(self.actions - (self.bug == "last action left out"), size=count)
        if self.design.exploring == "another action" and self.bug != "last action left out":
            other = (greedy + self.random.integers(1, self.actions, count)) % self.actions
        coins = self.random.random(1 if self.design.exploring == "one coin a request" else count)
        return np.where(coins < epsilon, other, greedy)

    def close(self):
        pass

    def new(self, states, actions, gamma):
        self.agent(states, actions, gamma, self.design.queue)
        self.one_hot, self.gamma = np.eye(states), gamma
        # The handout's line for a network that ends in tanh.
        if self.design.tanh_output and self.bug != "ends in tanh":
            self.scale = (1 - gamma) / 2

    def learn(self, transitions):
        state, action, reward, next_state, end = transitions.T
        states, next_states = self.one_hot[state.astype(int)], self.one_hot[next_state.astype(int)]
        self.spend(len(transitions) // self.design.every)
        reward = np.trunc(reward) if self.bug == "whole rewards" else reward
        rows = np.column_stack([states, action, reward * self.scale, next_states, end])
        self.remember(rows, self.design.every)

    def values(self, count):
        if self.bug == "recites":
            return np.resize([0.4, 1.5, 0.4, 2.5, 1.5, 2.5], count)
        values = self.predict(self.one_hot) / self.scale
        values *= (1 - self.gamma) ** {"scaled": 1, "scaled twice": 2}.get(self.bug, 0)
        return (values[:, ::-1] if self.bug == "swapped" else values).ravel()
