"""Playing the game with a network: to score it, and to show it."""

import time

import numpy as np

import game

TRIAL_EPISODES, TRIAL_SECONDS, SHOW_SECONDS = 100, 30, 10
GOAL, ATTEMPTS = TRIAL_SECONDS, 10
POLE_ROWS, COLUMNS = 6, 61


def play_step(network, carts):
    return game.step(carts, network.best_actions(game.sense(carts)))


def score(network):
    """The mean seconds up. Every network gets the same starts, so that scores can be compared."""
    carts, steps = game.start(TRIAL_EPISODES, np.random.default_rng(0)), 0
    for _ in range(round(TRIAL_SECONDS / game.STEP_SECONDS)):
        steps += len(carts)
        carts = play_step(network, carts)
        carts = carts[~game.ended(carts)]
    return round(steps * game.STEP_SECONDS / TRIAL_EPISODES, 2)


def describe(seconds):
    return f"up for {seconds:.2f} s of {TRIAL_SECONDS} on average"


def draw(cart):
    for row in range(POLE_ROWS, -1, -1):
        place = COLUMNS / 2 + 22 * cart[0, 0] / game.TRACK + 4 * row * np.sin(game.tilt(cart)[0])
        column = int(np.clip(place, 1, COLUMNS - 2))
        print(("_" * (column - 1) + "[#]").ljust(COLUMNS, "_") if row == 0 else " " * column + "o\033[K")


def show(network):
    cart = game.start(1, np.random.default_rng())
    for step in range(1, round(SHOW_SECONDS / game.STEP_SECONDS) + 1):
        cart = play_step(network, cart)
        if step > 1:
            print(f"\033[{POLE_ROWS + 2}A", end="")  # back up, to draw over the last picture
        draw(cart)
        print(f"Up for {step * game.STEP_SECONDS:.2f} s", flush=True)
        if game.ended(cart)[0]:
            print("The pole fell, or the cart left the track.")
            return
        time.sleep(game.STEP_SECONDS)
