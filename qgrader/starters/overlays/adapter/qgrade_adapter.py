"""Connects your own deep Q-learner to qgrade. Fill in the six functions marked TODO.

Each should only call the code that trained your saved model. An "agent" is whatever holds your network and
your replay buffer: an object of your class, or a tuple. States are numpy arrays of float32.
Run `qgrade check` as you go: a function that is still to do answers `unknown` to the checks that need it.
"""

import os
import sys

import numpy as np

# Import your code here. Its training must be under `if __name__ == "__main__":`, or importing would run it.

GAME = "cartpole"
OBSERVED = 4  # numbers that the grader sends for each observation
ONE_HOT = 0  # where an observation is a state's number: how many states there are
MOVES = [0, 1]  # what the grader is told for each of your actions
ENDS_IN_TANH = False  # True if your outputs cannot leave ±1; a chain's values are then scaled to fit


class ToDo(Exception):
    """Stands in for a function that is not written yet."""


def load_agent():
    """TODO: return an agent with your saved model in it. Use a relative path."""
    raise ToDo("load_agent")


def new_agent(inputs, actions, gamma, memory):
    """TODO: return an untrained agent of this size and discount, whose buffer holds `memory` transitions."""
    raise ToDo("new_agent")


def q_values(agent, states):
    """TODO: return a row of Q-values for each row of `states`, as an array, a tensor or lists."""
    raise ToDo("q_values")


def remember(agent, state, action, reward, next_state, end):
    """TODO: put this transition in the buffer, and do not train. `end` says that the episode ended."""
    raise ToDo("remember")


def train(agent):
    """TODO: take one training step from the buffer. Update your target network here too, if you have one."""
    raise ToDo("train")


def choose(agent, state, epsilon):
    """TODO: return your ε-greedy action for this state, with this epsilon."""
    raise ToDo("choose")


def sense(observations):
    """The saved model's inputs. If you scaled the game's observations in training, do the same here."""
    return observations == np.arange(ONE_HOT) if ONE_HOT else observations


# Nothing below needs changing.

CHAIN_MEMORY, MOST_STEPS_A_LINE = 10_000, 500


def table(agent, states):
    values = q_values(agent, np.array(states, np.float32))
    # tolist() also frees a tensor from its gradients and its device.
    return np.reshape(values.tolist() if hasattr(values, "tolist") else values, (len(states), -1))


class Session:
    """Each method answers the request of its name. None means `ready`."""

    def __init__(self):
        self.player = self.agent = None

    def act(self, numbers):
        return np.take(MOVES, self.act_values(numbers).argmax(axis=1))

    def act_values(self, numbers):
        if self.player is None:
            self.player = load_agent()
        return table(self.player, sense(numbers.reshape(-1, OBSERVED)))

    def start(self, numbers):
        inputs, actions, gamma, memory = [*numbers.tolist(), CHAIN_MEMORY][:4]
        self.inputs, self.scale = int(inputs), (1 - gamma) / 2 if ENDS_IN_TANH else 1
        self.agent = new_agent(int(inputs), int(actions), gamma, int(memory))

    def learn(self, numbers):
        one_hot, rows = np.eye(self.inputs, dtype=np.float32), numbers.reshape(-1, 5).tolist()
        for s, action, reward, s2, end in rows:
            remember(
                self.agent, one_hot[int(s)], int(action), reward * self.scale, one_hot[int(s2)], end == 1
            )
        self.train([min(len(rows), MOST_STEPS_A_LINE)])

    def values(self, _):
        return table(self.agent, np.eye(self.inputs)) / self.scale

    def remember(self, numbers):
        n = self.inputs
        for row in numbers.astype(np.float32).reshape(-1, 2 * n + 3):
            remember(self.agent, row[:n], int(row[n]), float(row[n + 1]), row[n + 2 : -1], bool(row[-1]))

    def train(self, numbers):
        for _ in range(int(numbers[0])):
            train(self.agent)

    def predict(self, numbers):
        return table(self.agent, numbers.reshape(-1, self.inputs))

    def choose(self, numbers):
        states = numbers[1:].astype(np.float32).reshape(-1, self.inputs)
        return [int(choose(self.agent, state, float(numbers[0]))) for state in states]


def answer(session, request, words):
    if request == "hello":
        return "ready" if words == ["1", GAME] else "unknown"
    name = "start" if request in ("new", "agent") else request.replace("-", "_")
    needs_agent = name in ("learn", "values", "remember", "train", "predict", "choose")
    if not (name in ("act", "act_values", "start") or (needs_agent and session.agent is not None)):
        return "unknown"
    try:
        result = getattr(session, name)(np.array(words, float))
    except ToDo as function:
        print(f"{function}() in qgrade_adapter.py is still to do.", file=sys.stderr, flush=True)
        return "unknown"
    return "ready" if result is None else " ".join(map(str, np.ravel(result).tolist()))


if __name__ == "__main__":
    if "QGRADE" not in os.environ:
        sys.exit(f"This file answers the grader. To watch your model: qgrade play {GAME} --player .")
    session = Session()
    for line in sys.stdin:
        request, *words = line.split() or [""]
        print("@qgrade", answer(session, request, words), flush=True)
