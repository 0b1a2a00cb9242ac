"""Runs other people's commands in a work folder, within limits. docs/security.md gives the model."""

from qgrader.sandbox.box import Sandbox, open_sandbox
from qgrader.sandbox.endings import Ending, Stopped
from qgrader.sandbox.folders import scratch_folder
from qgrader.sandbox.group import Shell
from qgrader.sandbox.process import Process
from qgrader.sandbox.tools import find_tool

__all__ = ["Ending", "Process", "Sandbox", "Shell", "Stopped", "find_tool", "open_sandbox", "scratch_folder"]
