"""Experience, and the bounded memory that it is replayed from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Transitions(NamedTuple):
    """Some moves and what came of them. Row i of every array belongs to move i."""

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_states: np.ndarray
    ended: np.ndarray


class ReplayBuffer:
    """Keeps the newest `capacity` transitions. It stores no targets: they would go stale as Q improves."""

    def __init__(self, capacity: int, batch_size: int, rng: np.random.Generator) -> None:
        self._capacity = capacity
        self._batch_size = batch_size
        self._rng = rng
        self._columns: list[np.ndarray] = []
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, transitions: Transitions) -> None:
        if not self._columns:
            self._columns = [np.empty((self._capacity, *new.shape[1:]), new.dtype) for new in transitions]
        count = len(transitions.actions)
        slots = np.arange(self._added, self._added + count) % self._capacity  # a ring: new replaces oldest
        for column, new in zip(self._columns, transitions, strict=True):
            column[slots[-self._capacity :]] = new[-self._capacity :]
        self._added += count

    def sample(self) -> Transitions:
        slots = self._rng.integers(len(self), size=self._batch_size)
        return Transitions(*(column[slots] for column in self._columns))
