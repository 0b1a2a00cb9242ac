"""The training loop: act, learn, and now and then take an exam."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from .learner import Learner, epsilon_greedy
from .network import Network
from .qfunctions import NetworkQ, QFunction, StateActionQ, Table
from .recipes import Recipe, Shape
from .replay import ReplayBuffer, Transitions
from .tasks import Exam


class Checkpoint(NamedTuple):
    steps: int
    attempt: int
    exam: Exam
    q: QFunction


def train(recipe: Recipe, seed: int) -> Iterator[Checkpoint]:
    """Learn from nothing, reporting each exam, until one is passed or the steps are used up."""
    rng = np.random.default_rng(seed)
    steps = 0
    for attempt in count(1):
        q = untrained(recipe, rng)
        for _ in practise(q, recipe, rng):
            steps += 1
            is_last = steps >= recipe.max_steps
            if is_last or steps % recipe.exam_interval == 0:
                exam = recipe.task.examine(q, rng)
                yield Checkpoint(steps, attempt, exam, q)
                if is_last or exam.passed:
                    return


def practise(q: QFunction, recipe: Recipe, rng: np.random.Generator) -> Iterator[None]:
    """One attempt at ε-greedy Q-learning. It pauses after each step."""
    task = recipe.task
    replay = ReplayBuffer(recipe.memory, recipe.batch_size, rng) if recipe.replay else None
    learner = Learner(q, task.gamma, replay, task.max_value)
    if recipe.shape is Shape.TABLE:
        rate, steps = recipe.table_rate, recipe.max_steps  # a table has no unlucky weights to escape from
    else:
        rate, steps = recipe.network_rate, recipe.attempt_steps

    states = task.start(recipe.players, rng)
    for step in range(steps):
        actions = epsilon_greedy(q.values(states), recipe.epsilon(step), rng)
        rewards, next_states, ended = task.step(states, actions)
        learner.learn(Transitions(states, actions, rewards, next_states, ended), rate)
        states = next_states
        states[ended] = task.start(ended.sum(), rng)
        yield


def untrained(recipe: Recipe, rng: np.random.Generator) -> QFunction:
    task = recipe.task
    inputs = len(task.input_scale)
    match recipe.shape:
        case Shape.TABLE:
            return Table(inputs, task.actions)
        case Shape.NETWORK:
            network = Network.random([inputs, recipe.hidden_units, task.actions], rng)
            return NetworkQ(network, task.encode, task.input_scale, task.value_scale)
        case Shape.STATE_ACTION:
            network = Network.random([inputs + task.actions, recipe.hidden_units, 1], rng)
            return StateActionQ(network, task.encode, task.actions, task.input_scale, task.value_scale)
