"""Gymnasium's CartPole-v1, for many carts at once: a row of x, v, theta, omega for each."""

import numpy as np

NAME = "cartpole"
STEP_SECONDS = 0.02
TRACK = 2.4  # from the middle to either end
OBSERVED = 4  # numbers that the grader sends for each cart
INPUTS = 4  # numbers that `sense` makes of them
MOVES = np.array([0, 1])  # what the grader is told for each action: push left, push right
ACTIONS = len(MOVES)

GRAVITY, CART_MASS, POLE_MASS, HALF_POLE, PUSH = 9.8, 1.0, 0.1, 0.5, 10.0


def start(count, rng):
    """Where the grader's episodes start."""
    return rng.uniform(-0.05, 0.05, (count, 4))


def start_anywhere(count, rng):
    """Harder starts, for training: a network only learns about the states that it meets."""
    return rng.uniform(-1, 1, (count, 4)) * [2.2, 1.0, 0.12, 0.5]


def step(carts, actions):
    """The carts one step later."""
    _, v, theta, omega = carts.T
    sin, cos, mass = np.sin(theta), np.cos(theta), CART_MASS + POLE_MASS
    drive = (np.where(actions == 1, PUSH, -PUSH) + POLE_MASS * HALF_POLE * omega**2 * sin) / mass
    swing = (GRAVITY * sin - cos * drive) / (HALF_POLE * (4 / 3 - POLE_MASS * cos**2 / mass))
    speedup = drive - POLE_MASS * HALF_POLE * swing * cos / mass
    return carts + STEP_SECONDS * np.column_stack([v, speedup, omega, swing])


def tilt(carts):
    """Radians from upright."""
    return carts[:, 2]


def ended(carts):
    return (abs(carts[:, 0]) > TRACK) | (abs(tilt(carts)) > np.radians(12))


def sense(carts):
    """The network's inputs. They are left unscaled, so the grader can also play model.json by itself."""
    return carts.copy()
