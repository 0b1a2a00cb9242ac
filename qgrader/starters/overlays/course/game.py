"""The course's cart, for many carts at once: a row of x, v, theta, omega for each. Upright is theta = ±pi."""

import numpy as np

NAME = "course"
STEP_SECONDS = 0.05
TRACK = 1.0  # from the middle to either wall
OBSERVED = 4  # numbers that the grader sends for each cart
INPUTS = 4  # numbers that `sense` makes of them
MOVES = np.array([-1.0, 1.0])  # the force of each action; any forces within ±1 are allowed
ACTIONS = len(MOVES)

GRAVITY, CART_MASS, POLE_MASS, POLE, CART_FRICTION, POLE_FRICTION = 1.0, 10.0, 0.1, 10.0, 0.1, 0.3


def wrap(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def start(count, rng):
    """Where the grader's episodes start."""
    return near_upright(count, rng, [0, 0, 0.005, 0])


def start_anywhere(count, rng):
    """Harder starts, for training: a network only learns about the states that it meets."""
    return near_upright(count, rng, [1.0, 0.1, 0.06, 0.02])


def near_upright(count, rng, spread):
    carts = rng.uniform(-1, 1, (count, 4)) * spread
    carts[:, 2] = wrap(carts[:, 2] + np.pi)
    return carts


def step(carts, actions):
    """The carts one step later. A wall stops the cart, and the game goes on."""
    x, v, theta, omega = carts.T
    sin, cos, force = np.sin(theta), np.cos(theta), MOVES[actions]
    inertia = CART_MASS + POLE_MASS * sin**2
    whirl, drag = POLE_MASS * POLE * omega**2 * sin, POLE_FRICTION / POLE * omega
    speedup = (whirl + POLE_MASS * GRAVITY * sin * cos + force - CART_FRICTION * v + drag * cos) / inertia
    swing = (
        (force + CART_FRICTION * v - whirl) * cos
        - (CART_MASS + POLE_MASS) * GRAVITY * sin
        - (1 + CART_MASS / POLE_MASS) * drag
    ) / (POLE * inertia)
    v, omega = v + speedup, omega + swing
    x = x + v
    return np.column_stack([x.clip(-TRACK, TRACK), v * (abs(x) <= TRACK), wrap(theta + omega), omega])


def tilt(carts):
    """Radians from upright. Unlike theta, it does not jump there."""
    return wrap(carts[:, 2] - np.pi)


def ended(carts):
    return abs(tilt(carts)) > np.pi / 2


def sense(carts):
    """The network's inputs, each within about ±1 while the pole can still be saved."""
    return np.column_stack([carts[:, 0], 2 * carts[:, 1], 10 * tilt(carts), 20 * carts[:, 3]])
