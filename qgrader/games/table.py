"""A game small enough to write down as tables, and its exact solution."""

import numpy as np


class TableGame:
    """A deterministic game. Each table has a row for every state and a column for every action."""

    def __init__(self, next_state: np.ndarray, reward: np.ndarray, ends: np.ndarray, gamma: float) -> None:
        self.next_state = np.asarray(next_state, dtype=int)
        self.reward = np.asarray(reward, dtype=float)
        self.ends = np.asarray(ends, dtype=bool)
        self.gamma = gamma
        self.states: int = self.next_state.shape[0]
        self.actions: int = self.next_state.shape[1]

    def transitions(self) -> np.ndarray:
        """Every move once, as rows of state, action, reward, next state and ending."""
        columns = (*np.indices(self.reward.shape), self.reward, self.next_state, self.ends)
        return np.stack(columns, axis=-1).reshape(-1, 5)

    def solve(self) -> np.ndarray:
        """The exact Q-values, by policy iteration. γ must be below 1."""
        states = np.arange(self.states)
        identity = np.eye(self.states)
        discount = np.where(self.ends, 0.0, self.gamma)
        policy = np.zeros(self.states, dtype=int)
        while True:
            onward = discount[states, policy, None] * identity[self.next_state[states, policy]]
            values = np.linalg.solve(identity - onward, self.reward[states, policy])
            q: np.ndarray = self.reward + discount * values[self.next_state]
            # The margin keeps rounding from swapping two equally good actions for ever.
            better = q.max(axis=1) > q[states, policy] + 1e-12 * np.abs(q).max()
            if not better.any():
                return q
            policy = np.where(better, q.argmax(axis=1), policy)
