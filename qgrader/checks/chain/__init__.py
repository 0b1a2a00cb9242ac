"""The `chain` check: does the program's learner find the exact Q-values of small games, and if not, why?"""

from qgrader.checks.chain.check import check_chain
from qgrader.checks.chain.runs import Learner

__all__ = ["Learner", "check_chain"]
