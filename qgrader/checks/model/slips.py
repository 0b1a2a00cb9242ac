"""Why a program plays worse than the saved network that it was meant to run."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, permutations

import numpy as np

from qgrader.checks.attempt import Attempt
from qgrader.checks.model.integrity import AGREEMENT, Sample, agreement
from qgrader.errors import GraderError, SubmissionError
from qgrader.models import Network
from qgrader.results import Finding

_MOST_INPUTS_SWAPPED = 16

MIXES = Finding(
    "program-differs-from-model",
    "error",
    "Your program's action for an observation changes with the others in the request, or with earlier "
    "requests.",
    "Check how you split the numbers: each observation's are side by side, as in reshape(-1, SIZE). "
    "Take the best action in each row.",
)


def explores(sample: Sample) -> Finding:
    message = (
        f"Asked twice about the same observations, your program changed {sample.noise:.1%} of its moves."
    )
    hint = "Play greedily in `act`: set ε to 0 there, and turn dropout off, as with model.eval() in PyTorch."
    return Finding("explores-in-play", "error", message, hint)


def differs(attempt: Attempt, sample: Sample, network: Network, file: str) -> Finding:
    cause, hint = _slip(attempt, sample, network, file)
    message = f"Your program plays worse than the model in {file} does on raw observations. {cause}"
    return Finding("program-differs-from-model", "error", message, hint, file)


def _slip(attempt: Attempt, sample: Sample, network: Network, file: str) -> tuple[str, str]:
    played, values = sample.played, network(sample.observations)
    if sample.episodes.failure:
        return "It failed during play.", "Fix that failure first."
    if sample.noise:
        return "It still acts at random.", "Always take the action with the best value."
    if sample.mixes:
        return MIXES.message, MIXES.hint
    if not np.ptp(played):
        return (
            "It always makes the same move.",
            "Check that you load the file, and take argmax along each row.",
        )
    fitting = [
        (cause, hint)
        for other_values, cause, hint in _slips(attempt, sample.observations, network, file)
        if agreement(other_values, played) >= AGREEMENT
    ]
    if len({hint for _, hint in fitting}) == 1:
        return fitting[0]
    return (
        f"They make the same move in {agreement(values, played):.0%} of its states.",
        "Check that you load this file, and use the same input order, scaling and activation as in training.",
    )


def _slips(
    attempt: Attempt, observations: np.ndarray, network: Network, file: str
) -> Iterator[tuple[np.ndarray, str, str]]:
    """The values that each common slip would give, with its name and its cure."""
    yield (
        -network(observations),
        "It takes the action that the network values least.",
        "Take the largest Q-value, not the smallest, and see that the actions are not swapped.",
    )
    for order in _other_orders(observations.shape[1]):
        yield (
            network(observations[:, order]),
            "Its moves are the network's with the inputs in another order.",
            "Give the network an observation's numbers in the order that they come.",
        )
    for model in attempt.models:
        told = (f"Its moves are those of {model.name}.", "Load the file that you mean to hand in.")
        if model.name == file:
            told = (
                "Its moves are the network's with another activation.",
                "Use the activation that the network was trained with.",
            )
        with suppress(GraderError, SubmissionError):  # a format that cannot be run here
            yield from ((reading(observations), *told) for reading in attempt.readings(model))


def _other_orders(size: int) -> Iterator[list[int]]:
    if size <= 4:
        yield from map(list, list(permutations(range(size)))[1:])
        return
    yield list(range(size))[::-1]
    for first, second in combinations(range(min(size, _MOST_INPUTS_SWAPPED)), 2):
        order = list(range(size))
        order[first], order[second] = second, first
        yield order
