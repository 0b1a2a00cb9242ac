"""The scored checks, in the order that they run. [points], the handout and the grade columns follow this."""

from typing import NamedTuple


class Check(NamedTuple):
    id: str
    points: float
    title: str
    # Completes "Passes when".
    sentence: str
    # Without any such check, a bare model file is a submission.
    runs_code: bool = True


CHECKS = (
    Check("build", 5, "Build script", "the build script succeeds and prints the run command"),
    Check("start", 5, "Start", "the program answers `hello`, and its first `act` with valid actions"),
    Check("model", 10, "Saved model", "a saved model is what plays, and its weights were learned", False),
    Check("balance", 30, "Balance", "the pole stays up", False),
    # With a [play] section, this takes the place and the points of `balance`.
    Check("play", 0, "Play", "the mean return reaches the target", False),
    Check("chain", 20, "Update rule", "the learner finds the exact Q-values of small games"),
    Check("network", 15, "Network", "the learner generalises to states that it never saw"),
    Check(
        "replay", 10, "Replay buffer", "the buffer is bounded, forgets the oldest and is sampled at random"
    ),
    Check("explore", 5, "Exploration", "it explores at the rate it is told, and is greedy otherwise"),
)


def stand_in_credit(rubric: dict[str, float]) -> float:
    """What is left of `model` when the saved model plays for a program that runs. It costs what a failed
    `start` would, so that breaking the program altogether gains nothing."""
    return max(1 - rubric.get("start", 0) / rubric.get("model", 1), 0.0)


def stand_in_wins(rubric: dict[str, float], gain: float) -> bool:
    """Whether that is worth it, where the model earns `gain` more of the play's credit than the program."""
    play = rubric.get("play") or rubric.get("balance", 0)
    return round(play * gain - rubric.get("model", 0) * (1 - stand_in_credit(rubric)), 6) > 0
