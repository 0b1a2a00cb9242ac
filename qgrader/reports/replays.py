"""An episode as the page draws it: frames for the moving picture, and a few poses for the still."""

import math
from typing import Any, NamedTuple

MAX_FRAMES = 500
STILL_POSES = 7
TRACK_HALF_WIDTH = 100  # in the picture's own units


class Replay(NamedTuple):
    seconds: float
    frames: list[tuple[float, float]]  # the cart's position in the picture, and the pole's tilt in degrees

    @property
    def poses(self) -> list[tuple[float, float]]:
        return _evenly(self.frames, STILL_POSES)

    @property
    def widest_tilt(self) -> float:
        return max(abs(tilt) for _, tilt in self.frames)


def make_replay(episode: dict[str, Any], track_half_width: float) -> Replay:
    steps = _evenly(list(zip(episode["x"], episode["tilt"], strict=True)), MAX_FRAMES)
    scale = TRACK_HALF_WIDTH / track_half_width
    return Replay(
        episode["seconds"], [(round(x * scale, 1), round(math.degrees(tilt), 2)) for x, tilt in steps]
    )


def _evenly(steps: list[tuple[float, float]], most: int) -> list[tuple[float, float]]:
    """At most so many steps, the first and the last among them."""
    if len(steps) <= most:
        return steps
    return [steps[n * (len(steps) - 1) // (most - 1)] for n in range(most)]
