"""Q-learning itself: how to choose an action, and how to learn from what followed."""

from __future__ import annotations

import numpy as np

from .qfunctions import QFunction
from .replay import ReplayBuffer, Transitions


class Learner:
    """Moves Q(s, a) toward r + γ max Q(s′, ·). It trains every saved model, and answers the grader."""

    def __init__(
        self,
        q: QFunction,
        gamma: float,
        replay: ReplayBuffer,
        rng: np.random.Generator,
        max_value: float = np.inf,
        lag: int = 0,
    ) -> None:
        """With a `lag`, targets come from an average of Q over about that many training steps."""
        self.q = q
        self.steady = q.copy() if lag else q
        self.gamma = gamma
        self.replay = replay
        self.rng = rng
        self.max_value = max_value
        self.lag = lag

    def choose(self, states: np.ndarray, epsilon: float) -> np.ndarray:
        """For each state: a random action with chance ε, and otherwise the best one."""
        values = self.q.values(states)
        explore = self.rng.random((len(values), 1)) < epsilon
        candidates = explore | (values == values.max(axis=1, keepdims=True))
        # Ties are drawn by lot too: a fresh table is all ties, and would otherwise only ever go left.
        lots = np.where(candidates, self.rng.random(values.shape), -1)
        chosen: np.ndarray = lots.argmax(axis=1)
        return chosen

    def remember(self, transitions: Transitions) -> None:
        self.replay.add(transitions)

    def train(self, steps: int, rate: float) -> None:
        """Learn from this many random batches of what it remembers."""
        for _ in range(steps if len(self.replay) else 0):
            self.learn(self.replay.sample(), rate)

    def learn(self, transitions: Transitions, rate: float) -> None:
        states, actions, rewards, next_states, ended = transitions
        td_targets = rewards + self.gamma * np.where(
            ended, 0, self._best(next_states)
        )  # nothing follows an ending
        self.q.update(states, actions, td_targets, rate)
        if self.lag:
            self.steady.parameters[:] += (self.q.parameters - self.steady.parameters) / self.lag

    def _best(self, states: np.ndarray) -> np.ndarray:
        """max Q(s, ·). The max of noisy values is too high, and the excess would feed on itself.

        So there is a ceiling, and with a lag one Q picks the action and the other values it (Double DQN).
        """
        values = self.q.values(states)
        judged = self.steady.values(states) if self.lag else values
        best: np.ndarray = np.minimum(judged[np.arange(len(states)), values.argmax(axis=1)], self.max_value)
        return best
