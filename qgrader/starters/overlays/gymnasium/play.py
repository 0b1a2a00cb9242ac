"""Playing the game with a network: to score it, and to show it."""

import numpy as np

import game

GOAL, ATTEMPTS = game.TARGET, 3


def episode(network, world, seed):
    """Play one episode, and give its return."""
    observation, _ = world.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        action = network.best_actions(game.sense([observation]))[0]
        observation, reward, ended, timed_out, _ = world.step(action)
        total, over = total + reward, ended or timed_out
    return total


def score(network):
    """The mean return. Every network gets the same episodes, so that scores can be compared."""
    with game.make() as world:
        return np.mean([episode(network, world, seed) for seed in range(game.EPISODES)])


def describe(mean):
    return f"a mean return of {mean:.2f}, and the target is {GOAL:g}"


def show(network):
    with game.make(render_mode="human") as world:
        print(f"Return: {episode(network, world, None):.2f}")
