"""What a cart-pole model's Q-values show of the loop that trained them."""

import numpy as np

from qgrader.checks.model.learned import Values
from qgrader.games import CART_GAMES
from qgrader.results import Finding

GAMES = ("cartpole", "CartPole-v0", "CartPole-v1")
# States that any training passes through on the way to a fall.
_SPREAD = (0.5, 0.7, 0.15, 1.0)
_STATES = 250


def read_values(values: Values) -> Finding | None:
    """The first sign that fits. Each says what was seen; its cause is only the next thing to check."""
    states = np.random.default_rng(0).uniform(-1, 1, (_STATES, 4)) * _SPREAD
    pushed = [CART_GAMES["cartpole"].step(states, np.full(_STATES, action)) for action in (0, 1)]
    here, mirrored, left, right = np.split(
        values(np.concatenate([states, -states, *pushed])).astype(float), 4
    )
    worth, gap, mirrored_gap = here.mean(axis=1), here[:, 1] - here[:, 0], mirrored[:, 1] - mirrored[:, 0]
    # By the network's own values of where each push leads, this is what its gap should be.
    due = right.max(axis=1) - left.max(axis=1)
    # Training makes a state and its mirror image about equal. In a fresh network they are opposite.
    symmetry = _correlation(worth, mirrored.mean(axis=1))

    if symmetry > 0.5 and gap @ due > 0.2 * (due @ due):
        return None
    if worth.std() < 0.035 * abs(worth.mean()) and np.abs(gap).mean() < 0.05 * abs(worth.mean()):
        return Finding(
            "values-flat",
            "warning",
            f"The network values every state at about {worth.mean():.3g}, upright or falling.",
            "Count the endings in your buffer. If nearly all are falls, reset the cart after each fall. "
            "If none are, store the fall, and leave the next state's value out of its target.",
        )
    if symmetry < -0.8:
        return Finding(
            "values-untrained",
            "warning",
            "The values rise with a lean to one side and fall with the other, as a fresh network's do.",
            "Count your training steps: it takes thousands. Train inside the loop over moves, not after it, "
            "and save the network that you trained.",
        )
    if symmetry <= 0.5:
        return None
    seen = "The network has learned which states are good, but "
    if _correlation(gap, mirrored_gap) > 0.5:
        return Finding(
            "mirror-same-action",
            "warning",
            seen + "it prefers the same push in a state and in its mirror image.",
            "If you store mirrored transitions, swap the action too: left in a state is right in its mirror.",
        )
    return Finding(
        "actions-ignore-outcome",
        "warning",
        seen + "it does not prefer the push that leads to the better one.",
        "Print one stored transition. Its state must be copied before the step, so that it differs from its "
        "next state, and its action must be the one that was taken, swapped if the state is mirrored.",
    )


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
