"""The training loop: act, learn, and now and then take an exam."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from .learner import Learner
from .network import Network
from .qfunctions import NetworkQ, QFunction, StateActionQ, Table, from_network
from .recipes import Recipe, Shape
from .replay import Lookahead, ReplayBuffer
from .tasks import Exam


class Checkpoint(NamedTuple):
    steps: int
    attempt: int
    exam: Exam
    q: NetworkQ  # the model as it is saved


def train(recipe: Recipe, seed: int) -> Iterator[Checkpoint]:
    """Learn from nothing, reporting each exam, until one is passed or the steps are used up."""
    task, rng = recipe.task, np.random.default_rng(seed)
    steps = 0
    for attempt in count(1):
        replay = ReplayBuffer(recipe.memory, recipe.batch_size, rng)
        discount = task.gamma**recipe.lookahead
        learner = Learner(untrained(recipe, rng), discount, replay, rng, task.max_value, recipe.lag)
        for _ in practise(learner, recipe, rng):
            steps += 1
            is_last = steps >= recipe.max_steps
            if is_last or steps % recipe.exam_interval == 0:
                q = from_network(learner.steady.to_network().marked(), task.encode, task.actions)
                exam = task.examine(q, rng)
                yield Checkpoint(steps, attempt, exam, q)
                if is_last or exam.passed:
                    return


def practise(learner: Learner, recipe: Recipe, rng: np.random.Generator) -> Iterator[None]:
    """One attempt at ε-greedy Q-learning. It pauses after each step."""
    task = recipe.task
    if recipe.shape is Shape.TABLE:
        rate, steps = recipe.table_rate, recipe.max_steps  # a table has no unlucky weights to escape from
    else:
        rate, steps = recipe.network_rate, recipe.attempt_steps

    lookahead = Lookahead(recipe.lookahead, task.gamma)
    states = task.start(recipe.players, rng)
    for step in range(steps):
        actions = learner.choose(states, recipe.epsilon(step))
        moves, over, states = task.move(states, actions, rng)
        moves = lookahead.join(moves, over)
        if recipe.replay:
            learner.remember(moves)
            learner.train(recipe.batches, rate)
        else:
            learner.learn(moves, rate)
        yield


def untrained(recipe: Recipe, rng: np.random.Generator) -> QFunction:
    task = recipe.task
    inputs = len(task.input_scale)
    match recipe.shape:
        case Shape.TABLE:
            return Table(inputs, task.actions)
        case Shape.NETWORK:
            network = Network.random([inputs, *recipe.hidden_units, task.actions], rng, recipe.activation)
            return NetworkQ(network, task.encode, task.input_scale, task.value_scale)
        case Shape.STATE_ACTION:
            network = Network.random([inputs + task.actions, *recipe.hidden_units, 1], rng, recipe.activation)
            return StateActionQ(network, task.encode, task.actions, task.input_scale, task.value_scale)
