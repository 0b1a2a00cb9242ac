"""The function behind each check of the rubric."""

from collections.abc import Callable

from qgrader.checks import build, chain, model, play, start
from qgrader.checks.attempt import Attempt
from qgrader.checks.learner import explore, network, replay
from qgrader.checks.outcome import Outcome

FUNCTIONS: dict[str, Callable[[Attempt], Outcome]] = {
    "build": build.check,
    "start": start.check,
    "model": model.check,
    "balance": play.check,
    "play": play.check,
    "chain": chain.check,
    "network": network.check,
    "replay": replay.check,
    "explore": explore.check,
}
