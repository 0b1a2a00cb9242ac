"""Gradescope: the autograder package, and the step that it runs for each submission."""
