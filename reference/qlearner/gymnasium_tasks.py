"""Any Gymnasium game with discrete actions as a task, and the settings to learn it with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from .qfunctions import QFunction, one_hot
from .recipes import Recipe, Shape
from .replay import Transitions
from .tasks import Exam, Move, Task

Env = Any  # a gymnasium.Env

PLAYERS = 16
# Of many exams, one will be lucky. So a pass must clear the target by this many standard errors.
MARGIN = 3


class Game(Protocol):
    """What the grader knows of a game. Gymnasium does all the playing."""

    name: str
    target: float
    inputs: int
    numbered: bool
    actions: int
    first_action: int

    def make(self) -> Env: ...

    def flatten(self, observations: list[Any]) -> np.ndarray: ...


class GymnasiumTask(Task):
    """To pass, the mean return of at least `exam_episodes` must be clearly above the game's target."""

    measure = "Mean return"

    def __init__(
        self,
        game: Game,
        gamma: float = 0.99,
        scales: tuple[Sequence[float], float] | None = None,
        max_value: float = np.inf,
        exam_episodes: int = 64,
        spare: float = 0,
    ) -> None:
        """`scales` are the usual sizes of the inputs and of a Q-value. Random play finds them otherwise.

        An exam asks for `spare` more than the target.
        """
        self.game, self.actions, self.numbered = game, game.actions, game.numbered
        self.gamma, self.max_value, self.exam_episodes = gamma, max_value, exam_episodes
        self._pass_mark = game.target + spare
        self.goal = f"earn a mean return of {game.target:g}"
        self._envs: list[Env] = []
        self._exam_envs: list[Env] = []
        input_scale, self.value_scale = scales or self._measure_scales()
        self.input_scale = np.array(input_scale, np.float32)

    def start(self, players: int, rng: np.random.Generator) -> np.ndarray:
        return self._states(self._begin(self._envs, players, rng))

    def move(self, states: np.ndarray, actions: np.ndarray, rng: np.random.Generator) -> Move:
        seen, rewards, ended, over = self._step(self._envs, actions)
        # Running out of time is no ending: the state that follows still has a value.
        transitions = Transitions(states, actions, rewards, self._states(seen), ended)
        for player in np.flatnonzero(over):
            seen[player] = self._envs[player].reset()[0]
        return Move(transitions, over, self._states(seen) if over.any() else transitions.next_states)

    def encode(self, states: np.ndarray) -> np.ndarray:
        return one_hot(states.ravel(), self.game.inputs) if self.numbered else states

    def examine(self, q: QFunction, rng: np.random.Generator) -> Exam:
        """The episodes double until the answer is clear, so that a poor model costs few."""
        returns = self._play(q, 4, rng)
        while True:
            mean, error = float(np.mean(returns)), float(np.std(returns) / len(returns) ** 0.5)
            enough = len(returns) >= self.exam_episodes
            if enough and mean - MARGIN * error >= self._pass_mark:
                return Exam(True, mean)
            hopeful = mean - error if enough else mean + error
            if hopeful < self._pass_mark or len(returns) >= 4 * self.exam_episodes:
                return Exam(False, mean)
            returns += self._play(q, len(returns), rng)

    def _play(self, q: QFunction, episodes: int, rng: np.random.Generator) -> list[float]:
        """The returns of greedy play. When an episode is over, its environment starts the next."""
        seen = self._begin(self._exam_envs, min(episodes, PLAYERS), rng)
        envs, earned, returns = self._exam_envs[: len(seen)], np.zeros(len(seen)), list[float]()
        while envs:
            seen, rewards, _, over = self._step(envs, self.act(q, self._states(seen)))
            earned += rewards
            for player in np.flatnonzero(over)[::-1]:
                returns.append(earned[player])
                if len(returns) + len(envs) <= episodes:
                    seen[player], earned[player] = envs[player].reset()[0], 0
                else:
                    del seen[player], envs[player]
                    earned = np.delete(earned, player)
        return returns

    def _begin(self, envs: list[Env], count: int, rng: np.random.Generator) -> list[Any]:
        envs += [self.game.make() for _ in range(count - len(envs))]
        return [env.reset(seed=int(rng.integers(2**63)))[0] for env in envs[:count]]

    def _step(
        self, envs: list[Env], actions: np.ndarray
    ) -> tuple[list[Any], np.ndarray, np.ndarray, np.ndarray]:
        """What each player sees and earns, whose episode ended, and whose ended or ran out of time."""
        moves = zip(envs, (actions + self.game.first_action).tolist(), strict=False)
        seen, rewards, terminated, truncated, _ = zip(
            *[env.step(action) for env, action in moves], strict=True
        )
        ended = np.array(terminated, bool)
        return list(seen), np.array(rewards, float), ended, ended | np.array(truncated, bool)

    def _states(self, observations: list[Any]) -> np.ndarray:
        rows = self.game.flatten(observations)
        return rows.ravel() if self.numbered else rows

    def _measure_scales(self) -> tuple[Sequence[float], float]:
        if self.numbered:
            return [1] * self.game.inputs, 1
        rng, moves = np.random.default_rng(0), []
        states = self.start(PLAYERS, rng)
        for _ in range(200):
            move, _, states = self.move(states, rng.integers(self.actions, size=PLAYERS), rng)
            moves.append(np.column_stack((move.states, 30 * move.rewards)))  # a value is many moves' rewards
        sizes = np.sqrt(np.mean(np.square(moves), axis=(0, 1)))
        *input_scale, value_scale = np.where(sizes > 1e-6, sizes, 1).tolist()
        return input_scale, value_scale


def gymnasium_recipe(game: Game) -> Recipe:
    """Six games have settings of their own. Any other gets general ones."""
    match game.name:
        case "MountainCar-v0":
            task = GymnasiumTask(game, scales=((0.15, 0.007), 30), max_value=0)
            return _network(task)._replace(
                hidden_units=(48, 48), activation="tanh", network_rate=0.005, memory=30_000,
                batch_size=256, batches=1, lag=10, last_epsilon=0.1, exam_interval=200, attempt_steps=6000,
            )  # fmt: skip
        case "Acrobot-v1":
            task = GymnasiumTask(game, scales=((1, 1, 1, 1, 3, 6), 30), max_value=0, spare=5)
            return _network(task)._replace(exam_interval=300, attempt_steps=4500)
        case "LunarLander-v3":
            scales = (0.4, 0.6, 0.5, 0.5, 0.3, 0.4, 1, 1), 50
            # Crashes are rare and costly, so a short exam can miss them.
            return _network(GymnasiumTask(game, 0.993, scales, exam_episodes=32, spare=15))
        case "FrozenLake-v1":
            # The ice is slippery, so each value must be an average of many moves.
            return _table(GymnasiumTask(game, exam_episodes=1024))._replace(
                table_rate=0.05, lag=20, batches=4
            )
        case "Taxi-v4":
            # One start in 300 that the taxi gets wrong is enough to miss the target.
            return _table(GymnasiumTask(game, exam_episodes=2048))._replace(table_rate=0.9)
        case "CliffWalking-v1":
            return _table(GymnasiumTask(game, exam_episodes=4))._replace(exam_interval=200)
    if game.numbered:
        task = GymnasiumTask(game, exam_episodes=512)
        return _table(task)._replace(table_rate=0.05, lag=20, batches=4, exam_interval=2000)
    return _network(GymnasiumTask(game))


def _network(task: Task) -> Recipe:
    return _table(task)._replace(
        shape=Shape.NETWORK,
        batch_size=128,
        batches=2,
        lookahead=3,
        lag=30,
        last_epsilon=0.05,
        exam_interval=600,
    )


def _table(task: Task) -> Recipe:
    return Recipe(
        task, Shape.TABLE, hidden_units=(64, 64), activation="relu", network_rate=0.003, memory=100_000,
        batch_size=256, players=PLAYERS, first_epsilon=0.5, last_epsilon=0.3, epsilon_fall=1 / 1000,
        exam_interval=1000, attempt_steps=15_000, max_steps=45_000,
    )  # fmt: skip
