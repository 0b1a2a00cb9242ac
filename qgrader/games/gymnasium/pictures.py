"""An episode as the game's own renderer draws it: a strip of frames for a page, or text for a terminal."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np

from qgrader.games.gymnasium.engine import Env

_FRAMES = 36
_FRAME_SIZE = (300, 200)
# Enough for these drawings, and it keeps an episode to some tens of kilobytes.
_COLOURS = 32
_TEXT_SIZE = (20, 72)  # rows and columns
_SHADES = np.array(list(" .:+#@"))


def film(make: Callable[[str], Env], seed: int, actions: list[int]) -> dict[str, Any]:
    """Frames stacked top to bottom in one image, and the step that each shows. Empty if none can be drawn."""
    shown = set(np.linspace(0, len(actions), _FRAMES).round().astype(int).tolist())
    try:
        from PIL import Image

        with make("rgb_array") as env:
            env.reset(seed=seed)
            drawn = {0: np.array(env.render())}
            for step, action in enumerate(actions, 1):
                _, _, ended, timed_out, _ = env.step(action)
                if step in shown or ended or timed_out:
                    drawn[step] = np.array(env.render())
                if ended or timed_out:
                    break
        frames = [Image.fromarray(frame).convert("RGB") for frame in drawn.values()]
    except Exception:  # A game with no renderer is graded all the same.
        return {}
    for frame in frames:
        frame.thumbnail(_FRAME_SIZE, Image.Resampling.BOX)
    strip, file = Image.fromarray(np.concatenate(list(map(np.asarray, frames)))), BytesIO()
    strip.quantize(_COLOURS, Image.Quantize.FASTOCTREE).save(file, "WEBP", lossless=True, quality=50)
    width, height = frames[0].size
    image = f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"
    return {"image": image, "width": width, "height": height, "frame_steps": list(drawn)}


def as_text(env: Env) -> list[str]:
    drawn: Any = env.render() if env.render_mode else ""
    if isinstance(drawn, str):
        return drawn.strip("\n").splitlines()
    grey = drawn.mean(axis=2)
    for axis, size in enumerate(_TEXT_SIZE):
        edges = np.linspace(0, grey.shape[axis], size, endpoint=False).astype(int)
        grey = np.add.reduceat(grey, edges, axis) / np.add.reduceat(np.ones_like(grey), edges, axis)
    # The top left corner is sky in every built-in game, whether that is white or black.
    ink = np.sqrt(np.abs(grey - grey[0, 0]) / 256)
    return ["".join(row).rstrip() for row in _SHADES[(ink * len(_SHADES)).astype(int)]]
