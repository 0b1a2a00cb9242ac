"""The course platforms. Each is one file, and one line here."""

from qgrader.classroom.platforms.base import Layout, Platform, Upload
from qgrader.classroom.platforms.blackboard import BLACKBOARD
from qgrader.classroom.platforms.brightspace import BRIGHTSPACE
from qgrader.classroom.platforms.canvas import CANVAS
from qgrader.classroom.platforms.moodle import MOODLE, rows_of_groups
from qgrader.classroom.platforms.plain import PLAIN

__all__ = ["CANVAS", "MOODLE", "PLAIN", "PLATFORMS", "Layout", "Platform", "Upload", "rows_of_groups"]

# The most distinctive first: where two recognise as much, the earlier one is taken.
PLATFORMS = (
    BLACKBOARD,
    BRIGHTSPACE,
    MOODLE,
    CANVAS,
)
