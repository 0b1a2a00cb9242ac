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
