"""qgrade, the grader for a deep Q-learning assignment."""

__version__ = "0.2.0"
