"""The classic Q-learning bugs: what each does to the update, and what to tell its author."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qgrader.checks.chain.updates import Update, number


class Bug(NamedTuple):
    code: str
    cause: str
    hint: str
    # A bug either changes the update, or learns the exact values and garbles them on the way out.
    change: Callable[[Update], Update] = lambda right: right
    garble: Callable[[np.ndarray], np.ndarray] | None = None


def _own_state(right: Update) -> np.ndarray:
    return np.broadcast_to(np.arange(right.reward.shape[-2])[:, None], right.reward.shape)


def _reward_of_own_state(right: Update) -> np.ndarray:
    """On every chain, a reward belongs to the state that is landed in."""
    landing = np.empty(right.reward.shape[:-1])
    flat = (*landing.shape[:-1], -1)
    np.put_along_axis(landing, right.next_state.reshape(flat), right.reward.reshape(flat), axis=-1)
    return np.broadcast_to(landing[..., None], right.reward.shape)


_DISCOUNT_HINT = "Use the GAMMA that comes with each `new` request, once: target = r + GAMMA × max Q(s2)."
_CLIPPED_HINT = (
    "Q-values can be any size and sign. Give the output layer no activation, and do not clip targets."
)
_ORDER_HINT = (
    "Train the value of action a, as sent, and reply to `values` with index = state × ACTIONS + action."
)


def fixed_discount(gamma: float) -> Bug:
    return Bug(
        "wrong-discount",
        f"Your learner discounts by about {number(gamma)}, whatever γ it is sent.",
        _DISCOUNT_HINT,
        lambda right: right._replace(gamma=gamma),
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
    Bug(
        "clipped-output",
        "Your values cannot leave the range -1 to 1, as with tanh on the output layer.",
        _CLIPPED_HINT,
        lambda right: right._replace(low=-1.0, high=1.0),
    ),
    Bug(
        "swapped-actions",
        "Your values have the two actions the wrong way round.",
        _ORDER_HINT,
        garble=lambda exact: exact[..., ::-1],
    ),
)

# Other spellings of the same mistakes.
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
    Bug(
        "wrong-scale",
        "Your values are 1 − γ times too small: they are not in reward units.",
        "If you scale rewards or targets by 1 − γ for training, divide by it again in the reply to `values`.",
        lambda right: right._replace(reward=right.reward * (1 - right.gamma)),
    ),
)
