"""Changing a file's weights and nothing else, one kind of file a module."""
