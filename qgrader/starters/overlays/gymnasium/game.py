"""A game from Gymnasium, many episodes at once."""

import numpy as np

NAME = "LunarLander-v3"
OPTIONS = {}  # given to gymnasium.make
MAX_STEPS = 1000  # in one episode
TARGET = 200  # the mean return for full credit
EPISODES = 100  # how many the grader plays
OBSERVED = 8  # numbers that the grader sends for each episode
NUMBERED = False  # whether an observation is one whole number, the state's
INPUTS = 8  # numbers that `sense` makes of an observation
REWARD_SCALE = 0.05  # a network learns best when its targets are of modest size
ACTIONS = 4
MOVES = np.arange(ACTIONS)  # what the grader is told for each action


def make(**settings):
    """The game, with its observations and actions as the grader writes them."""
    import gymnasium  # only here, so that answering the grader starts quickly
    from gymnasium.wrappers import TransformAction, TransformObservation

    world = gymnasium.make(NAME, max_episode_steps=MAX_STEPS, **OPTIONS | settings)
    space, first_action = world.observation_space, int(world.action_space.start)
    world = TransformObservation(world, lambda observation: flat(space, observation), None)
    return TransformAction(world, lambda action: first_action + int(action), None)


def flat(space, observation):
    """An observation as one row of numbers."""
    if hasattr(space, "spaces"):  # it has several parts
        parts = space.spaces.items() if isinstance(observation, dict) else enumerate(space.spaces)
        return np.concatenate([flat(part, observation[key]) for key, part in parts])
    return np.ravel(observation) if space.shape else np.array([observation - getattr(space, "start", 0)])


def sense(observations):
    """The network's inputs, a row for each observation. Where states are numbered, 1 of 3 becomes 0, 1, 0."""
    rows = np.asarray(observations)
    return (rows == np.arange(INPUTS) if NUMBERED else rows).astype(np.float32)


class Games:
    """Episodes side by side. `states` has the network's inputs for each."""

    def __init__(self, count, rng):
        self.games = [make() for _ in range(count)]
        self.states = sense([game.reset(seed=int(rng.integers(2**31)))[0] for game in self.games])

    def step(self, actions):
        """One action in each: the rewards, the next states, and which of them ended the game.

        Running out of time is not an ending: the state that it leaves still has its value. After either,
        a new episode starts, so `states` may differ from the next states.
        """
        results = [game.step(action) for game, action in zip(self.games, actions, strict=True)]
        observations, rewards, ends, timeouts, _ = zip(*results, strict=True)
        next_states = sense(observations)
        self.states = next_states.copy()
        for i in np.flatnonzero(np.logical_or(ends, timeouts)):
            self.states[i] = sense([self.games[i].reset()[0]])
        return np.array(rewards, float), next_states, np.array(ends, bool)
