"""A learning curve as lines of text."""

import numpy as np

_ROWS = 8
_COLUMNS = 60
# Scores that span more than this factor get a logarithmic axis, or most bars would be too short to see.
_WIDE_RANGE = 20


def draw_curve(title: str, scores: list[float], steps: int) -> list[str]:
    """A bar for each exam, left to right. Where there are too many, a bar shows the last of several."""
    bars = np.array([scores[((column + 1) * len(scores) - 1) // _COLUMNS] for column in range(_COLUMNS)])
    lowest, highest = bars.min(), bars.max() or 1
    if 0 < lowest < highest / _WIDE_RANGE:
        levels = np.geomspace(highest, lowest, _ROWS)
    else:
        levels = np.linspace(highest, 0, _ROWS, endpoint=False)
    rows = (f"{level:>8.3g} |{''.join(np.where(bars >= level, '#', ' '))}".rstrip() for level in levels)
    return [title, *rows, f"{'+':>10}" + "-" * _COLUMNS, f"{0:>11}" + f"{steps:,} steps".rjust(_COLUMNS - 1)]
