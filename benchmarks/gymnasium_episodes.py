"""Episodes in Gymnasium itself, by which both sides of training.py are judged."""

from collections.abc import Callable

import gymnasium
import numpy as np


def episode_steps(
    act: Callable[[np.ndarray], np.ndarray], episodes: int, limit: int, seed: int
) -> np.ndarray:
    """How many steps each CartPole-v1 episode lasts under a policy that takes all observations at once."""
    carts = gymnasium.make_vec("CartPole-v1", episodes, "vector_entry_point", max_episode_steps=limit)
    observations, _ = carts.reset(seed=seed)
    steps, standing = np.zeros(episodes), np.ones(episodes, dtype=bool)
    while standing.any():
        observations, _, terminated, truncated, _ = carts.step(act(observations))
        steps += standing
        standing &= ~(terminated | truncated)
    return steps


def episode_returns(
    game: str, act: Callable[[np.ndarray], np.ndarray], seeds: range, max_steps: int | None = None
) -> np.ndarray:
    """A plain loop, one episode after another. The policy is given a row of one observation."""
    env, returns = gymnasium.make(game, max_episode_steps=max_steps), np.zeros(len(seeds))
    for episode, seed in enumerate(seeds):
        observation, over = env.reset(seed=seed)[0], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(int(act(np.array([observation]))[0]))
            returns[episode] += reward
            over = terminated or truncated
    return returns
