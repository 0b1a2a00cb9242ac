"""The settings that each game is learned with."""

import math
from enum import StrEnum
from typing import NamedTuple

from .tasks import CartTask, ChainTask, GridTask, Task


class Shape(StrEnum):
    TABLE = "table"
    NETWORK = "network"
    STATE_ACTION = "state-action"


class Recipe(NamedTuple):
    task: Task
    shape: Shape = Shape.NETWORK
    hidden_units: tuple[int, ...] = (16,)
    activation: str = "tanh"
    network_rate: float = 0.02
    table_rate: float = 0.2
    replay: bool = True
    memory: int = 500  # transitions
    batch_size: int = 32
    batches: int = 1  # for each step
    lookahead: int = 1  # moves joined into one; see Lookahead
    lag: int = 0  # batches; see Learner
    players: int = 1  # episodes that run side by side; each step makes one move in all of them
    first_epsilon: float = 0.9
    last_epsilon: float = 0.1
    epsilon_fall: float = 1 / 800  # for each step
    exam_interval: int = 25  # steps
    attempt_steps: int = 2000  # after these, starting afresh pays better than going on
    max_steps: int = 20_000

    def epsilon(self, step: int) -> float:
        """The chance to explore."""
        return max(self.last_epsilon, self.first_epsilon - step * self.epsilon_fall)


def _for_cart(task: CartTask) -> Recipe:
    return Recipe(
        task, memory=5000, batch_size=128, players=64, first_epsilon=0.4, last_epsilon=0.4, attempt_steps=800
    )


_CARTPOLE_SCALE = (2.4, 2, 0.05, 0.7)
_GYMNASIUM_STARTS = (0.05, 0.05, 0.05, 0.05)

RECIPES = {
    # Starting all over the track teaches the cart to come back from its ends, which long episodes need.
    "cartpole": _for_cart(
        CartTask(
            "cartpole",
            gamma=0.98,
            input_scale=_CARTPOLE_SCALE,
            start_spread=(2.4, 2, 0.2, 1.5),
            exam_spread=(0.1, 0.1, 0.1, 0.1),
            exam_carts=500,
            exam_seconds=60,
        )
    ),
    "course": _for_cart(
        CartTask(
            "course",
            gamma=0.95,
            input_scale=(1, 0.3, 0.05, 0.02),
            start_spread=(1, 0.1, 0.05, 0.01),
            exam_spread=(1, 0.1, 0.01, 0.003),
            exam_carts=500,
            exam_seconds=60,
            upright=math.pi,
        )
    ),
    "chain": Recipe(ChainTask("chain"), network_rate=0.005, last_epsilon=0.9, exam_interval=5),
    "cheese-1d": Recipe(GridTask("cheese-1d"), Shape.TABLE, exam_interval=5),
    # The size of the network, the memory, the batch and ε are those of Soren Daugaard's cheese article.
    "cheese": Recipe(
        GridTask("cheese"),
        Shape.STATE_ACTION,
        hidden_units=(104,),
        network_rate=0.005,
        memory=500,
        batch_size=400,
    ),
    "princess": Recipe(GridTask("princess"), exam_interval=5),
}

# Plain is the problem as Gymnasium sets it, for comparing with other libraries. Only cartpole has one.
PLAIN_RECIPES = RECIPES | {
    "cartpole": _for_cart(
        CartTask(
            "cartpole",
            gamma=0.95,
            input_scale=_CARTPOLE_SCALE,
            start_spread=_GYMNASIUM_STARTS,
            exam_spread=_GYMNASIUM_STARTS,
            exam_carts=100,
            exam_seconds=10,
        )
    )._replace(
        network_rate=0.05, memory=20_000, batches=2, lookahead=8, lag=6, players=128,
        first_epsilon=0.7, last_epsilon=0.7, exam_interval=15, attempt_steps=120,
    )
}  # fmt: skip
