"""The classic Q-learning bugs: what each does to the update, and what to tell its author."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qgrader.checks.chain.updates import Update
from qgrader.checks.rounds import number


class Bug(NamedTuple):
    code: str
    cause: str
    hint: str
    # A bug does one of three things. It changes a field of the update,
    change: Callable[[Update], Update] = lambda right: right
    # or learns the exact values and garbles them on the way out,
    garble: Callable[[np.ndarray], np.ndarray] | None = None
    # or pulls the values somewhere else on average, given the right update and where they are now.
    pull: Callable[[Update, np.ndarray], np.ndarray] | None = None
    # A right learner can pass close to its values, so it is named only once they have stopped there.
    on_the_way: bool = False
    # Multiplies its misfit: up where it leaves values free and so fits by chance, down where they lag.
    strictness: float = 1.0


def _own_state(right: Update) -> np.ndarray:
    return np.broadcast_to(np.arange(right.reward.shape[-2])[:, None], right.reward.shape)


def _reward_of_own_state(right: Update) -> np.ndarray:
    """On every chain, a reward belongs to the state that is landed in."""
    landing = np.empty(right.reward.shape[:-1])
    flat = (*landing.shape[:-1], -1)
    np.put_along_axis(landing, right.next_state.reshape(flat), right.reward.reshape(flat), axis=-1)
    return np.broadcast_to(landing[..., None], right.reward.shape)


def _mean_target(right: Update, values: np.ndarray) -> np.ndarray:
    return np.broadcast_to(right.targets(values).mean(axis=1, keepdims=True), values.shape)


def _greedy_action_trained(right: Update, values: np.ndarray) -> np.ndarray:
    """The higher value gets both actions' targets. The lower is left wherever it is, below that."""
    goal = _mean_target(right, values)
    return np.where(values == values.max(axis=1, keepdims=True), goal, np.minimum(values, goal))


def _next_state_trained(right: Update, values: np.ndarray) -> np.ndarray:
    """Each value gets the targets of the moves that land on it. Those that none lands on are free."""
    return _mean_where_landed(right, values, right.targets(values)[..., None] * np.eye(2), np.eye(2))


def _next_state_given_all_outputs(right: Update, values: np.ndarray) -> np.ndarray:
    """As well as the target, the next state gets the other action's value in the state that was left."""
    taken = np.eye(2, dtype=bool)
    goals = np.where(taken, right.targets(values)[..., None], values[:, None])
    return _mean_where_landed(right, values, goals, np.ones((2, 2)))


def _mean_where_landed(
    right: Update, values: np.ndarray, goals: np.ndarray, trained: np.ndarray
) -> np.ndarray:
    """`goals` is by state, action taken and output. `trained` says which outputs each action trains."""
    lands = right.next_state[..., None] == np.arange(len(values))
    total, moves = np.einsum("san,sao->no", lands, goals), np.einsum("san,ao->no", lands, trained)
    return np.where(moves, total / np.maximum(moves, 1), values)


def _next_outputs_copied(right: Update, values: np.ndarray) -> np.ndarray:
    """Half the time a value gets its target, and otherwise its value where the other action leads."""
    halfway: np.ndarray = (right.targets(values) + values[right.next_state[:, ::-1], (0, 1)]) / 2
    return halfway


def _index_added(right: Update, values: np.ndarray) -> np.ndarray:
    """Where a state's two values are close they take turns, and the index averages between 0 and 1."""
    lead = (values[:, 1] - values[:, 0])[right.next_state]
    low, high = (right.reward + right.gamma * ~right.ends * (lead > margin) for margin in (0.1, -0.1))
    return values.clip(low, high)


def _batch_max_added(right: Update, values: np.ndarray) -> np.ndarray:
    return right.targets(np.full_like(values, values.max()))


def _scaled(code: str, cause: str, hint: str, factor: Callable[[Update], float | np.ndarray]) -> Bug:
    def pull(right: Update, values: np.ndarray) -> np.ndarray:
        return right._replace(reward=right.reward * factor(right)).targets(values)

    return Bug(code, cause, hint, pull=pull, on_the_way=True)


_DISCOUNT_HINT = "Use the GAMMA that comes with each `new` request, once: target = r + GAMMA × max Q(s2)."
_CLIPPED_HINT = (
    "Q-values can be any size and sign. Give the output layer no activation, and do not clip targets."
)
_SCALE_HINT = (
    "Scale the rewards once at most, and undo just that in the reply to `values`. Leave the next state's "
    "value as the network gives it."
)
_BRACKET_HINT = "The target is r + GAMMA × max Q(s2), with r outside the product. Check the brackets."
_TAKEN_HINT = "Start from the network's own outputs for s, and put the target only in place of action a's."
_ORDER_HINT = (
    "Train the value of action a, as sent, and reply to `values` with index = state × ACTIONS + action."
)


def fixed_discount(gamma: float, *, or_more: bool = False) -> Bug:
    amount = f"{number(gamma)} or more" if or_more else f"about {number(gamma)}"
    return Bug(
        "wrong-discount",
        f"Your learner discounts by {amount}, whatever γ it is sent.",
        _DISCOUNT_HINT,
        lambda right: right._replace(gamma=gamma),
        on_the_way=True,
        strictness=0.4 if or_more else 1,
    )


def fixed_scale(factor: float) -> Bug:
    cause = f"Your values are about {float(f'{factor:.2g}'):g} times the right ones: not in reward units."
    return _scaled("wrong-scale", cause, _SCALE_HINT, lambda right: factor)


TANH_OUTPUT = Bug(
    "clipped-output",
    "Your values cannot leave the range -1 to 1, as when a network ends in tanh.",
    "The chains' values go beyond 1. Give the output layer no activation and do not clip targets. Or keep "
    "the tanh: train on r × (1 − GAMMA) / 2, and divide by (1 − GAMMA) / 2 in the reply to `values`.",
    lambda right: right._replace(low=-1.0, high=1.0),
)
ALL_OUTPUTS = Bug(
    "same-target-for-all-actions",
    "Both actions of a state have the same value, the mean of their targets: each target trains them alike.",
    f"{_TAKEN_HINT} Check too that a is the action that comes with the transition.",
    pull=_mean_target,
    on_the_way=True,
)
GREEDY_ACTION = Bug(
    "trains-greedy-action",
    "The higher value of each state is the mean of both actions' targets: the target goes to the best "
    "action, not to the one that was taken.",
    "Train the output of the action a that comes with the transition, not of argmax Q(s).",
    pull=_greedy_action_trained,
    on_the_way=True,
    strictness=2,
)

IGNORES_TERMINAL = Bug(
    "ignores-terminal",
    "Your learner adds the next state's value after the episode has ended.",
    "Where `end` is 1 the target is r alone. Keep `end` in the replay queue too.",
    lambda right: right._replace(ends=np.zeros_like(right.ends)),
)
# The published chain cannot show these two.
UNPUBLISHED = (fixed_discount(0.6), IGNORES_TERMINAL)

# Hidden chains are screened so that these settle far apart.
CLASSIC = (
    *UNPUBLISHED,
    Bug(
        "no-bootstrap",
        "Your values are the rewards alone: the next state's value is never added.",
        "Unless `end` is 1, the target is r + GAMMA × max Q(s2). Check that GAMMA is not read as 0, that "
        "the test of `end` is the right way round, and that a target network is refreshed.",
        lambda right: right._replace(gamma=0.0),
    ),
    Bug(
        "mean-not-max",
        "Your learner averages over the next state's actions instead of taking the best.",
        "Use max over a2 of Q(s2, a2). A mean, a random action or the next action taken (SARSA) does this.",
        lambda right: right._replace(optimism=0.5),
    ),
    Bug(
        "min-not-max",
        "Your learner takes the next state's worst value instead of its best.",
        "Use max over a2 of Q(s2, a2). Check the direction of the comparison.",
        lambda right: right._replace(optimism=0.0),
    ),
    Bug(
        "max-of-current-state",
        "Your learner takes the best value of the state that it left, not of the next one.",
        "The target uses max Q(s2), not max Q(s). Check that s2 does not share its array with s.",
        lambda right: right._replace(next_state=_own_state(right)),
    ),
    Bug(
        "reward-of-wrong-state",
        "Your learner uses the reward of the state that it left, not of the one that it landed in.",
        "Use the r that comes with each transition, for that same transition.",
        lambda right: right._replace(reward=_reward_of_own_state(right)),
    ),
    TANH_OUTPUT,
    Bug(
        "swapped-actions",
        "Your values have the two actions the wrong way round.",
        _ORDER_HINT,
        garble=lambda exact: exact[..., ::-1],
    ),
)

# The hidden chains are not screened for these.
VARIANTS = (
    Bug(
        "wrong-discount",
        "Your learner applies the discount twice.",
        _DISCOUNT_HINT,
        lambda right: right._replace(gamma=right.gamma**2),
    ),
    Bug(
        "wrong-discount",
        "Your learner discounts by 1 − γ instead of γ.",
        _DISCOUNT_HINT,
        lambda right: right._replace(gamma=1 - right.gamma),
        on_the_way=True,
    ),
    Bug(
        "clipped-output",
        "Your values cannot leave the range 0 to 1, as with a sigmoid on the output layer.",
        _CLIPPED_HINT,
        lambda right: right._replace(low=0.0, high=1.0),
    ),
    Bug(
        "clipped-output",
        "Your values cannot go below 0, as with a ReLU on the output layer.",
        _CLIPPED_HINT,
        lambda right: right._replace(low=0.0),
    ),
    Bug(
        "clipped-output",
        "Your values are cut off at -1 and 1 when they are reported.",
        _CLIPPED_HINT,
        garble=lambda exact: exact.clip(-1, 1),
    ),
    Bug(
        "swapped-actions",
        "Your values are listed action by action, not state by state.",
        _ORDER_HINT,
        garble=lambda exact: exact.T.reshape(exact.shape),
    ),
    _scaled(
        "wrong-scale",
        "Your values are the right ones times 1 − γ: they are not in reward units.",
        _SCALE_HINT,
        lambda right: 1 - right.gamma,
    ),
    _scaled(
        "wrong-scale",
        "Your values are the right ones times (1 − γ) / 2: they are not in reward units.",
        _SCALE_HINT,
        lambda right: (1 - right.gamma) / 2,
    ),
    _scaled(
        "wrong-scale",
        "Your values are the right ones times (1 − γ)²: they are scaled twice, and not scaled back.",
        _SCALE_HINT,
        lambda right: (1 - right.gamma) ** 2,
    ),
    _scaled(
        "wrong-scale",
        "Your values are the right ones divided by 1 − γ: they are scaled back once too often.",
        _SCALE_HINT,
        lambda right: 1 / (1 - right.gamma),
    ),
    *(
        _scaled(
            "discounted-reward", "Your learner discounts the reward too: γ × (r + max).", _BRACKET_HINT, f
        )
        for f in (lambda right: right.gamma, lambda right: np.where(right.ends, 1, right.gamma))
    ),
    *(
        Bug(
            "rounded-rewards",
            "Your learner treats each reward as a whole number, so -0.5 counts as 0.",
            "Read r as a decimal number, and keep it as one. Only s, a, s2 and `end` are integers.",
            change,
        )
        for change in (
            lambda right: right._replace(reward=np.trunc(right.reward)),
            lambda right: right._replace(reward=np.round(right.reward)),
        )
    ),
    Bug(
        "max-over-batch",
        "Every target adds the same future value, the highest of any state, not the next state's own.",
        "Take the max for each row of the batch: max(axis=1) in numpy, max(dim=1).values in PyTorch.",
        pull=_batch_max_added,
        on_the_way=True,
    ),
    Bug(
        "argmax-not-max",
        "Your target adds the index of the next state's best action, not its value.",
        "Use max Q(s2), not argmax. PyTorch's max(dim=1) gives the values first and the indices second.",
        pull=_index_added,
        on_the_way=True,
    ),
    *(
        Bug(
            "trains-on-next-state",
            "Each target is learned as a value of the state that was landed in, not the one that was left.",
            "Give the network s as its input when you train, and s2 only for the target. Check that the two "
            "do not share an array.",
            pull=pull,
            on_the_way=True,
        )
        for pull in (_next_state_trained, _next_state_given_all_outputs)
    ),
    Bug(
        "other-actions-trained",
        "The action that was not taken is trained too, toward its value in the next state.",
        _TAKEN_HINT,
        pull=_next_outputs_copied,
        on_the_way=True,
    ),
    Bug(
        "other-actions-trained",
        "Each value is half of its target, as when the action that was not taken is trained toward 0.",
        _TAKEN_HINT,
        pull=lambda right, values: right.targets(values) / 2,
        on_the_way=True,
    ),
)

# With one of these, the checks of the network and the buffer need not wait for a learner to get better.
SPOILS_ANY_FIT = (ALL_OUTPUTS.code, GREEDY_ACTION.code, "trains-on-next-state", "other-actions-trained")
