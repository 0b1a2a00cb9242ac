"""chain: does the program's learner find the exact Q-values of small games, and if not, why?"""

from qgrader.checks.attempt import Attempt
from qgrader.checks.chain.scoring import check_chain
from qgrader.checks.outcome import Outcome

__all__ = ["check", "check_chain"]

SPOILS_ANY_FIT: tuple[str, ...] = ()


def check(attempt: Attempt) -> Outcome:
    if attempt.start_failure:
        return attempt.skipped_without_program()
    return attempt.once(_check)


def _check(attempt: Attempt) -> Outcome:
    return check_chain(attempt.program, attempt.assignment)
