"""Shows the pole balancing. With `train [SEED]`, trains and saves. Under QGRADE, answers the grader."""

import os
import sys
import time
from pathlib import Path

import numpy as np

import game
import protocol
from learner import train_network
from network import Layer, Network

MODEL = Path(__file__).with_name("model.json")
ATTEMPTS, TRIAL_EPISODES, TRIAL_SECONDS, SHOW_SECONDS = 10, 100, 30, 10
POLE_ROWS, COLUMNS = 6, 61


def saved_network():
    if MODEL.exists():
        return Network.load(MODEL)
    print("There is no model.json yet, so a blank network plays. See README.md.", file=sys.stderr)
    return Network([Layer(np.zeros((game.ACTIONS, game.INPUTS)), np.zeros(game.ACTIONS))])


def play_step(network, carts):
    return game.step(carts, network.best_actions(game.sense(carts)))


def mean_seconds(network, rng):
    carts, steps = game.start(TRIAL_EPISODES, rng), 0
    for _ in range(round(TRIAL_SECONDS / game.STEP_SECONDS)):
        steps += len(carts)
        carts = play_step(network, carts)
        carts = carts[~game.ended(carts)]
    return round(steps * game.STEP_SECONDS / TRIAL_EPISODES, 2)


def train(rng):
    """Q-learning with a network has unlucky runs, so try a few times and keep the best."""
    best = 0
    for attempt in range(1, ATTEMPTS + 1):
        network = train_network(rng)
        if not network.is_trained():
            sys.exit("The network was never trained, so nothing is saved. See README.md.")
        seconds = mean_seconds(network, rng)
        print(f"Attempt {attempt}: up for {seconds:.2f} s of {TRIAL_SECONDS} on average", flush=True)
        if seconds > best:
            best = seconds
            network.save(MODEL)
        if seconds == TRIAL_SECONDS:
            print("Saved model.json.")
            return
    sys.exit("No attempt always kept the pole up. Saved the best as model.json. See README.md.")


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


if __name__ == "__main__":
    if sys.argv[1:2] == ["train"]:
        train(np.random.default_rng(int(sys.argv[2]) if sys.argv[2:] else None))
    elif sys.argv[1:]:
        sys.exit("Usage: python3 main.py [train [SEED]]")
    elif "QGRADE" in os.environ:
        protocol.serve(saved_network())
    else:
        show(saved_network())
