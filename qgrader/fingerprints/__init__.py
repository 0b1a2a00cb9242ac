"""Fingerprints of source code that survive renaming, reordering, comments and formatting."""
