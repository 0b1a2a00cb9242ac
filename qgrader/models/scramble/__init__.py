"""Changing the weights in a file of any format, to see whether a program's actions depend on them."""

from qgrader.models.scramble.candidates import find_number_files, too_large_to_scramble
from qgrader.models.scramble.files import scramble

__all__ = ["find_number_files", "scramble", "too_large_to_scramble"]
