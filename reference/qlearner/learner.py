"""Q-learning itself: how to choose an action, and how to learn from what followed."""

from __future__ import annotations

import numpy as np

from .qfunctions import QFunction
from .replay import ReplayBuffer, Transitions


def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.random.Generator) -> np.ndarray:
    """For each row of Q-values: a random action with chance ε, and otherwise the best one."""
    rows, actions = values.shape
    explore = rng.random((rows, 1)) < epsilon
    candidates = explore | (values == values.max(axis=1, keepdims=True))
    # Ties are drawn by lot too: a fresh table is all ties, and would otherwise only ever go left.
    lots = np.where(candidates, rng.random((rows, actions)), -1)
    chosen: np.ndarray = lots.argmax(axis=1)
    return chosen


class Learner:
    """Moves Q(s, a) toward r + γ max Q(s′, ·). Without replay it learns from the newest moves alone."""

    def __init__(
        self, q: QFunction, gamma: float, replay: ReplayBuffer | None = None, max_value: float = np.inf
    ) -> None:
        self.q = q
        self.gamma = gamma
        self.replay = replay
        self.max_value = max_value

    def learn(self, transitions: Transitions, rate: float) -> None:
        if self.replay is not None:
            self.replay.add(transitions)
            transitions = self.replay.sample()
        states, actions, rewards, next_states, ended = transitions

        # The max of noisy values is too high, and the excess feeds on itself unless a ceiling stops it.
        best_next = np.minimum(self.q.values(next_states).max(axis=1), self.max_value)
        td_targets = rewards + self.gamma * np.where(ended, 0, best_next)  # nothing follows an ending
        self.q.update(states, actions, td_targets, rate)
