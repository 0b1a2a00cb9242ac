"""Shows the saved model playing. With `train [SEED]`, trains and saves. Under QGRADE, answers the grader."""

import os
import sys
from pathlib import Path

import numpy as np

import game
import play
import protocol
from learner import train_network
from network import MODEL_FILE, Network

MODEL = Path(__file__).with_name(MODEL_FILE)


class Blank:
    """Stands in for the saved model until there is one."""

    def predict(self, states):
        return np.zeros((len(states), game.ACTIONS))

    def best_actions(self, states):
        return np.zeros(len(states), int)


def saved_network():
    if MODEL.exists():
        return Network.load(MODEL)
    print(f"There is no {MODEL.name} yet, so a blank network plays. See README.md.", file=sys.stderr)
    return Blank()


def score_to_beat():
    if not MODEL.exists():
        return -np.inf
    try:
        score = play.score(Network.load(MODEL))
    except Exception as error:
        sys.exit(f"{MODEL.name} cannot play this game: {error}\nMove it away or delete it, and train again.")
    print(f"The saved {MODEL.name}: {play.describe(score)}", flush=True)
    return score


def save(network):
    """Write beside the model and then swap, so that Ctrl-C cannot leave half a file."""
    draft = MODEL.with_suffix(".tmp")
    network.save(draft)
    draft.replace(MODEL)
    print(f"Saved {MODEL.name}.", flush=True)


def train(rng):
    """Q-learning with a network has unlucky runs, so try a few times and keep the best."""
    best = score_to_beat()
    for attempt in range(1, play.ATTEMPTS + 1):
        network = train_network(rng)
        if not network.is_trained():
            sys.exit("The network was never trained, so nothing is saved. See README.md.")
        score = play.score(network)
        print(f"Attempt {attempt}: {play.describe(score)}", flush=True)
        if score >= best:
            best = score
            save(network)
        if score >= play.GOAL:
            break
    if score < best:
        print(f"{MODEL.name} keeps the best so far: {play.describe(best)}.")
    if score < play.GOAL:
        sys.exit("No attempt reached the goal. See README.md.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["train"]:
        train(np.random.default_rng(int(sys.argv[2]) if sys.argv[2:] else None))
    elif sys.argv[1:]:
        sys.exit("Usage: python3 main.py [train [SEED]]")
    elif "QGRADE" in os.environ:
        protocol.serve(saved_network())
    else:
        play.show(saved_network())
