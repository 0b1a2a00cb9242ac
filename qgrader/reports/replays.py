"""A cart's episode as the page draws it: a frame for each step, and a few poses for the still."""

import math
from typing import Any, NamedTuple

# Of a longer episode, its end is what shows why it ended.
MAX_STEPS = 1000
STILL_POSES = 7
# In the picture's own units.
TRACK_HALF_WIDTH, POLE_LENGTH = 100, 80

# The cart's place in the picture, the pole's tilt in degrees, and the push that follows, from -1 to 1.
Frame = tuple[float, float, float]


class Replay(NamedTuple):
    frames: list[Frame]
    first_step: int
    step_seconds: float
    limit: float | None  # in degrees; reports from 0.1.0 have neither this nor the pushes
    widest_tilt: float

    @property
    def poses(self) -> list[Frame]:
        last = len(self.frames) - 1
        return [self.frames[n * last // (STILL_POSES - 1)] for n in range(STILL_POSES)]

    @property
    def half_width(self) -> int:
        """Of the picture: room for a pole that falls outwards at the end of the track."""
        lean = math.radians(min(max(self.widest_tilt, self.limit or 0), 90))
        return round(TRACK_HALF_WIDTH + POLE_LENGTH * math.sin(lean)) + 30


def make_replay(episode: dict[str, Any], metrics: dict[str, Any]) -> Replay:
    steps = len(episode["x"]) - 1
    forces = episode.get("force", [0] * steps)
    scale, strongest = TRACK_HALF_WIDTH / metrics["track_half_width"], max([1, *map(abs, forces)])
    first = max(steps - MAX_STEPS, 0)
    states = zip(episode["x"][first:], episode["tilt"][first:], [*forces[first:], 0], strict=True)
    frames = [
        (round(x * scale, 1), round(math.degrees(tilt), 1), round(force / strongest, 2))
        for x, tilt, force in states
    ]
    limit = round(math.degrees(metrics["fallen_radians"]), 1) if "fallen_radians" in metrics else None
    widest_tilt = round(math.degrees(max(map(abs, episode["tilt"][first:]))), 1)
    return Replay(frames, first, episode["seconds"] / (steps or 1), limit, widest_tilt)
