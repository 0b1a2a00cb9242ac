"""A course's own game: walk right along a corridor."""

import gymnasium
import numpy as np


class Corridor(gymnasium.Env):
    """Its states and actions count from 1."""

    def __init__(self, fault=None):
        self.observation_space = gymnasium.spaces.Discrete(6, start=1)
        self.action_space = gymnasium.spaces.Discrete(2, start=1)
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        self.place = 1
        print("A game may print.")
        return self.place, {}

    def step(self, action):
        assert action in self.action_space
        # Odd cells need action 1, and even cells action 2.
        self.place = self.place + 1 if action % 2 == self.place % 2 else 1
        if self.fault and self.place == 5:
            return (self.place, np.nan, True, False, {}) if self.fault == "nan" else 1 / 0
        return self.place, -1, self.place == 6, False, {}


gymnasium.register("Corridor-v0", Corridor, max_episode_steps=20)
