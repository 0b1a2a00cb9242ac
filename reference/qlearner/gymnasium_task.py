"""Any Gymnasium game with discrete actions, as a task. Gymnasium does all the playing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .qfunctions import QFunction, one_hot
from .replay import Transitions
from .tasks import Exam, Move, Task

Env = Any  # a gymnasium.Env; playing a saved model must not need that package

EXAM_PLAYERS = 16
# Of many exams, one will be lucky. So a pass must clear the target by this many standard errors.
MARGIN = 3


class GymnasiumTask(Task):
    """To pass, the mean return of greedy play must be clearly above the target."""

    measure = "Mean return"

    def __init__(
        self,
        make: Callable[[], Env],
        target: float,
        *,
        gamma: float,
        input_scale: Sequence[float],
        value_scale: float,
        max_value: float,
        exam_episodes: int,
    ) -> None:
        self.make, self.target, self.exam_episodes = make, target, exam_episodes
        self.gamma, self.value_scale, self.max_value = gamma, value_scale, max_value
        self.goal = f"earn a mean return of {target:g}"
        self._envs: list[Env] = []
        self._exam_envs = [make() for _ in range(EXAM_PLAYERS)]
        env = self._exam_envs[0]
        self.actions = int(env.action_space.n)
        self.numbered = hasattr(env.observation_space, "n")
        self.input_scale = (
            np.ones(env.observation_space.n) if self.numbered else np.array(input_scale, np.float32)
        )

    def start(self, players: int, rng: np.random.Generator) -> np.ndarray:
        self._envs += [self.make() for _ in range(players - len(self._envs))]
        return np.array([_begin(env, rng) for env in self._envs[:players]])

    def move(self, states: np.ndarray, actions: np.ndarray, rng: np.random.Generator) -> Move:
        results = [env.step(action)[:4] for env, action in zip(self._envs, actions.tolist(), strict=False)]
        next_states, rewards, ended, out_of_time = map(np.array, zip(*results, strict=True))
        # Running out of time is no ending: the state that follows still has a value.
        over, following = ended | out_of_time, next_states.copy()
        for player in np.flatnonzero(over):
            following[player] = self._envs[player].reset()[0]
        return Move(Transitions(states, actions, rewards.astype(float), next_states, ended), over, following)

    def encode(self, states: np.ndarray) -> np.ndarray:
        return one_hot(states, len(self.input_scale)) if self.numbered else states

    def examine(self, q: QFunction, rng: np.random.Generator) -> Exam:
        """Rounds double in size until the answer is clear, so that a poor model costs few episodes."""
        returns = self._play(q, 4, rng)
        while True:
            mean, error = float(np.mean(returns)), float(np.std(returns) / len(returns) ** 0.5)
            enough = len(returns) >= self.exam_episodes
            if enough and mean - MARGIN * error >= self.target:
                return Exam(True, mean)
            if mean + (-error if enough else error) < self.target or len(returns) >= 4 * self.exam_episodes:
                return Exam(False, mean)
            returns += self._play(q, len(returns), rng)

    def _play(self, q: QFunction, episodes: int, rng: np.random.Generator) -> list[float]:
        returns: list[float] = []
        playing = [(env, _begin(env, rng), 0.0) for env in self._exam_envs[:episodes]]
        to_begin = episodes - len(playing)
        while playing:
            actions = self.act(q, np.array([state for _, state, _ in playing])).tolist()
            moving, playing = zip(playing, actions, strict=True), []
            for (env, _, earned), action in moving:
                state, reward, ended, out_of_time, _ = env.step(action)
                if not (ended or out_of_time):
                    playing.append((env, state, earned + reward))
                    continue
                returns.append(earned + reward)
                if to_begin:
                    to_begin -= 1
                    playing.append((env, env.reset()[0], 0.0))
        return returns


def _begin(env: Env, rng: np.random.Generator) -> Any:
    return env.reset(seed=int(rng.integers(2**63)))[0]
