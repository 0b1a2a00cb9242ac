"""The games as a learner meets them: where it starts, what it earns, and when it has learned enough."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from qgrader.games import CART_GAMES, GRID_GAMES

from .controls import CONTROLS
from .qfunctions import QFunction, one_hot
from .replay import Transitions

Four = tuple[float, float, float, float]  # x, v, θ, ω


class Exam(NamedTuple):
    passed: bool
    score: float  # in the unit that the task's `measure` names


class Move(NamedTuple):
    transitions: Transitions
    over: np.ndarray  # whose episode ended or ran out of time
    states: np.ndarray  # where each player is now, which for those is a fresh start


class Task(ABC):
    """Methods take many players at once, a row each."""

    gamma: float
    actions: int
    numbered = False  # whether a state is one integer, so that a table will do
    input_scale: np.ndarray  # the usual size of each number that `encode` gives
    value_scale: float  # the usual size of a Q-value
    max_value: float = np.inf  # what no Q-value of the game can exceed
    goal: str
    measure: str

    @abstractmethod
    def start(self, players: int, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def move(self, states: np.ndarray, actions: np.ndarray, rng: np.random.Generator) -> Move: ...

    @abstractmethod
    def encode(self, states: np.ndarray) -> np.ndarray:
        """States as a network's inputs."""

    @abstractmethod
    def examine(self, q: QFunction, rng: np.random.Generator) -> Exam:
        """Judge greedy play. The learner never sees these episodes."""

    def act(self, q: QFunction, states: np.ndarray) -> np.ndarray:
        """The greedy moves, as the game takes them."""
        actions: np.ndarray = q.values(states).argmax(axis=1)
        return actions

    def _restart_ended(self, transitions: Transitions, rng: np.random.Generator) -> Move:
        states, ended = transitions.next_states.copy(), transitions.ended
        states[ended] = self.start(int(ended.sum()), rng)
        return Move(transitions, ended, states)


class CartTask(Task):
    """Every step earns +1 until the episode ends. To pass, all of `exam_carts` must last `exam_seconds`."""

    def __init__(
        self,
        name: str,
        *,
        gamma: float,
        input_scale: Four,
        start_spread: Four,
        exam_spread: Four,
        exam_carts: int,
        exam_seconds: float,
        upright: float = 0,
    ) -> None:
        self.game, self.controls = CART_GAMES[name], CONTROLS[name]
        self.gamma = gamma
        self.actions = len(self.controls.pushes)
        self.input_scale = np.array(input_scale)
        self.value_scale = self.max_value = 1 / (1 - gamma)  # the value of never falling
        self.at_rest = np.array([0, 0, upright, 0])
        self.start_spread, self.exam_spread = start_spread, exam_spread
        self.exam_carts, self.exam_seconds = exam_carts, exam_seconds
        self.goal = f"keep {exam_carts} poles up for {exam_seconds:g} s"
        self.measure = f"Seconds until the first of {exam_carts} episodes ends"

    def start(self, players: int, rng: np.random.Generator) -> np.ndarray:
        return self._scatter(players, self.start_spread, rng)

    def move(self, states: np.ndarray, actions: np.ndarray, rng: np.random.Generator) -> Move:
        next_states = self.game.step(states, self.controls.pushes[actions])
        moves = Transitions(states, actions, np.ones(len(states)), next_states, self.game.ended(next_states))
        return self._restart_ended(moves, rng)

    def encode(self, states: np.ndarray) -> np.ndarray:
        return self.controls.encode(states)

    def act(self, q: QFunction, states: np.ndarray) -> np.ndarray:
        return self.controls.act(q, states)

    def examine(self, q: QFunction, rng: np.random.Generator) -> Exam:
        states = self._scatter(self.exam_carts, self.exam_spread, rng)
        for step in range(1, round(self.exam_seconds / self.game.step_seconds) + 1):
            states = self.game.step(states, self.act(q, states))
            if self.game.ended(states).any():
                return Exam(False, step * self.game.step_seconds)
        return Exam(True, self.exam_seconds)

    def _scatter(self, carts: int, spread: Four, rng: np.random.Generator) -> np.ndarray:
        states: np.ndarray = self.at_rest + rng.uniform(-1, 1, (carts, 4)) * spread
        return states


class GridTask(Task):
    """A walk on a map. To pass, greedy play from the start must take a shortest way to the goal."""

    tolerance = 0.1  # for the Q-value of each move on that way
    goal = "win in the fewest moves"
    measure = "Percent of cells where the greedy move is a best one"
    value_scale = 1
    numbered = True

    def __init__(self, name: str) -> None:
        self.game = GRID_GAMES[name]
        self.gamma, self.actions = self.game.gamma, self.game.actions
        self.input_scale = np.ones(self.game.states)

    def start(self, players: int, rng: np.random.Generator) -> np.ndarray:
        return np.full(players, self.game.start)

    def move(self, states: np.ndarray, actions: np.ndarray, rng: np.random.Generator) -> Move:
        results = (
            table[states, actions] for table in (self.game.reward, self.game.next_state, self.game.ends)
        )
        return self._restart_ended(Transitions(states, actions, *results), rng)

    def encode(self, states: np.ndarray) -> np.ndarray:
        return one_hot(states, self.game.states)

    def examine(self, q: QFunction, rng: np.random.Generator) -> Exam:
        cells = np.arange(self.game.states)
        learned, exact = q.values(cells), self.game.solve()
        greedy = learned.argmax(axis=1)
        is_best = np.isclose(exact[cells, greedy], exact.max(axis=1))
        # On a small map a shortest way can be luck. Knowing what it is worth cannot.
        is_known = is_best & (np.abs(learned - exact)[cells, greedy] <= self.tolerance)
        state = self.game.start
        while is_known[state] and not self.game.ends[state, greedy[state]]:
            state = self.game.next_state[state, greedy[state]]
        return Exam(bool(is_known[state]), 100 * float(is_best[self.game.cell_scores == 0].mean()))


class ChainTask(GridTask):
    """The chain has no goal to reach: what counts is the values themselves."""

    tolerance = 0.01
    goal = f"bring every Q-value within {tolerance} of the exact one"
    measure = "Largest error of a Q-value"

    def examine(self, q: QFunction, rng: np.random.Generator) -> Exam:
        error = float(np.abs(q.values(np.arange(self.game.states)) - self.game.solve()).max())
        return Exam(error <= self.tolerance, error)
