"""The checks of the deep Q-learner that `agent` starts: its network, its buffer and its exploration."""
