"""Transitions as rows of one array, which is quick to store and to draw from.

A row is: the state's numbers, the action, the reward, the next state's numbers, and 1 if the episode ended.
"""

import numpy as np


def pack(states, actions, rewards, next_states, ends):
    return np.column_stack([states, actions, rewards, next_states, ends]).astype(np.float32)


def unpack(rows):
    """The states, actions, rewards, next states and ends that were packed."""
    n = (rows.shape[1] - 3) // 2
    return rows[:, :n], rows[:, n].astype(int), rows[:, n + 1], rows[:, n + 2 : -1], rows[:, -1] == 1
