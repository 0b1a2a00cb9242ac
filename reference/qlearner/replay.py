"""Experience, and the bounded memory that it is replayed from."""

from __future__ import annotations

from collections import deque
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
        return Transitions(*(column.take(slots, axis=0) for column in self._columns))


class Lookahead:
    """Joins each player's last few moves into one, so that a reward reaches back that far in one update.

    The joined move has their discounted rewards, and must be learned with γ to the power of `moves`.
    """

    def __init__(self, moves: int, gamma: float) -> None:
        self._recent: deque[tuple[Transitions, np.ndarray]] = deque(maxlen=moves)
        self._moves, self._gamma = moves, gamma

    def join(self, newest: Transitions, over: np.ndarray) -> Transitions:
        """`over` tells whose episode ended or ran out of time with the newest move."""
        if self._moves == 1:
            return newest
        self._recent.append((newest, over))
        rewards, ended, going = np.zeros(len(over)), np.zeros_like(over), np.ones_like(over)
        for age, (move, was_last) in enumerate(self._recent):
            rewards += self._gamma**age * move.rewards * going
            ended |= move.ended & going
            whole = going  # a time limit on the last of the moves cuts nothing short
            going = going & ~was_last
        keep = (ended | whole) & (len(self._recent) == self._moves)
        states, actions, *_ = self._recent[0][0]
        return Transitions(
            *(column[keep] for column in (states, actions, rewards, newest.next_states, ended))
        )
