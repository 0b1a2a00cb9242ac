"""A Gymnasium environment behind the grader's interface."""

import math
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from qgrader.assignment import PlayRules
from qgrader.games import CUT_SHORT, Batch, Game
from qgrader.games.gymnasium import engine, goals
from qgrader.games.gymnasium.engine import Env
from qgrader.games.gymnasium.pictures import film

_TIMEOUT = 0
# What it means when a game ends by itself: with a reward above zero, and otherwise.
_ENDINGS = {
    "Acrobot": ("goal", "goal"),
    "Blackjack": ("won", "ended"),
    "CartPole": ("fell", "fell"),
    "CliffWalking": ("goal", "goal"),
    "FrozenLake": ("goal", "hole"),
    "LunarLander": ("goal", "crashed"),
    "MountainCar": ("goal", "goal"),
    "Taxi": ("goal", "goal"),
}
# What goals.default_floor finds for these, with no options. It would take seconds to measure them each time.
KNOWN_FLOORS = {
    "Acrobot-v1": -488.0, "CartPole-v0": 27.0, "CartPole-v1": 27.0, "LunarLander-v3": -115.0,
    "MountainCar-v0": -200.0,
}  # fmt: skip


class GymnasiumGame(Game):
    actions: int
    at_once = 100
    ceiling: float = math.inf

    def __init__(self, rules: PlayRules) -> None:
        self.name, self._options = engine.registered_id(rules.game), rules.options
        env = engine.make_first(self.name, rules.options)
        assert env.spec and isinstance(env.action_space, spaces.Discrete)
        self._space = env.observation_space
        self.actions, self.first_action = int(env.action_space.n), int(env.action_space.start)
        self.observation_size = self.inputs = int(engine.observation_size(self._space))
        if isinstance(self._space, spaces.Discrete):
            self.numbered, self.inputs = True, int(self._space.n)
        self.max_steps = rules.max_steps or env.spec.max_episode_steps or (200 if self.numbered else 1000)

        kind = type(env.unwrapped)
        is_built_in = kind.__module__.startswith("gymnasium.")
        self._own_endings = _ENDINGS.get(kind.__name__.removesuffix("Env") * is_built_in, ("ended", "ended"))
        self.endings = ("timeout", *dict.fromkeys(self._own_endings))
        self._has_tables = is_built_in and hasattr(env.unwrapped, "P")
        with engine.running(self.name):
            target = self._choose_goals(env, rules)
        self.target = math.inf if target is None else target

    def _choose_goals(self, env: Env, rules: PlayRules) -> float | None:
        """Sets the floor and the episodes, and returns the target."""
        assert env.spec
        threshold, tables, best = env.spec.reward_threshold, None, None
        if getattr(env.unwrapped, "fickle_passenger", False):
            threshold = None  # Taxi's tables and threshold both leave this option out.
        elif self._has_tables:
            tables = goals.Tables(env.unwrapped, self.max_steps)
            best = tables.best_play()
            if best.deviation > 1e-4:
                # Luck is large beside the gap between the best policy and the target, and episodes are cheap.
                self.episodes, self.most_episodes = 1000, 10_000
        elif "fell" in self.endings:  # The best is to last, for a point a step or for no loss.
            best = goals.Spread(0 if self._options.get("sutton_barto_reward") else self.max_steps, 0)
        if best:
            self.ceiling = round(best.mean + best.margin(self.episodes), 6)
        target = (
            goals.default_target(threshold, best, self.episodes) if rules.target is None else rules.target
        )
        if rules.floor is not None:
            self.floor = rules.floor
        elif target is None:
            self.floor = -math.inf  # Nothing can be graded, so none is measured.
        elif self.name in KNOWN_FLOORS and not rules.options and self.max_steps == env.spec.max_episode_steps:
            self.floor = KNOWN_FLOORS[self.name]
        else:
            actions = [self.first_action + action for action in range(self.actions)]
            blind = tables.blind_play() if tables else goals.measure_blind_play(self.make(), actions)
            self.floor = goals.default_floor(blind, max(self.episodes, rules.episodes or 0))
        return target

    def make(self, render_mode: str | None = None) -> Env:
        """A plain environment, with the course's options and step limit."""
        return engine.make(self.name, self._options, self.max_steps, render_mode)

    def flatten(self, observations: list[Any]) -> np.ndarray:
        return engine.flatten(self._space, observations)

    def ending(self, ended: bool, last_reward: float) -> int:
        return self.endings.index(self._own_endings[last_reward <= 0]) if ended else _TIMEOUT

    def begin(self, seeds: Sequence[int]) -> Batch:
        count = min(len(seeds), self.at_once)
        with engine.running(self.name):
            first = self.make()
            if self._has_tables:  # Building them is slow, and play does not change them.
                tables = vars(first.unwrapped)["P"]
                envs = [deepcopy(first, {id(tables): tables}) for _ in range(count - 1)]
            else:
                envs = [self.make() for _ in range(count - 1)]
            return _Environments(self, [first, *envs], seeds)

    def replay(self, seed: int, observations: np.ndarray, actions: np.ndarray) -> dict[str, Any]:
        return film(self.make, seed, (actions + self.first_action).tolist())


class _Environments(Batch):
    """When an episode ends, its environment starts the next one."""

    def __init__(self, game: GymnasiumGame, envs: list[Env], seeds: Sequence[int]) -> None:
        super().__init__(len(seeds))
        self._game = game
        self._waiting = iter(enumerate(seeds))
        self._slots = [self._start(env, *next(self._waiting)) for env in envs]
        self._totals = [0.0] * len(seeds)
        self._gather()

    def observe(self) -> np.ndarray:
        return self._observations

    def step(self, actions: np.ndarray) -> None:
        game, totals, slots = self._game, self._totals, []
        with engine.running(game.name):
            for (episode, env, _), action in zip(
                self._slots, (actions + game.first_action).tolist(), strict=True
            ):
                observation, reward, ended, timed_out, _ = env.step(action)
                totals[episode] += float(reward)
                if not (ended or timed_out):
                    slots.append((episode, env, observation))
                    continue
                if not math.isfinite(totals[episode]):
                    raise ValueError("a reward is not a finite number")
                self.returns[episode], self.endings[episode] = (
                    totals[episode],
                    game.ending(ended, float(reward)),
                )
                if following := next(self._waiting, None):
                    slots.append(self._start(env, *following))
            self._slots = slots
            self._gather()

    def cut_short(self) -> None:
        # Where each step costs, stopping early would otherwise be the best play.
        left = self.endings == CUT_SHORT
        self.returns[left] = np.minimum(np.array(self._totals)[left], self._game.floor)
        self.playing = self.playing[:0]

    def _start(self, env: Env, episode: int, seed: int) -> tuple[int, Env, Any]:
        return episode, env, env.reset(seed=seed)[0]

    def _gather(self) -> None:
        self.playing = np.array([episode for episode, _, _ in self._slots], dtype=int)
        if self._slots:
            self._observations = self._game.flatten([observation for _, _, observation in self._slots])
            if not np.isfinite(self._observations).all():
                raise ValueError("an observation is not a finite number")
