"""Submissions as files: unpacking them safely, telling them apart, and writing them."""

from qgrader.archives.submission import Submission, digest
from qgrader.archives.unpacking import unpack

__all__ = ["Submission", "digest", "unpack"]
