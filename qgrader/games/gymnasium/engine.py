"""Making a Gymnasium environment, reading its observations, and saying why one cannot be graded."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from qgrader.errors import GraderError, UsageError

Env = gymnasium.Env[Any, Any]

_MOST_NUMBERS = 1000
_MOST_STATES = 1_000_000
# Arguments of gymnasium.make itself, which would change how the game is played or shown.
_NOT_OPTIONS = ("id", "render_mode", "max_episode_steps", "disable_env_checker")
_NEEDS_DISCRETE = "Deep Q-learning needs a few discrete actions, as in LunarLander-v3 or Acrobot-v1."


def registered_id(name: str) -> str:
    """The id as Gymnasium spells it. A course's `package:` is imported, and kept."""
    package, colon, wanted = name.rpartition(":")
    if package:
        try:
            with _quiet():
                import_module(package)
        except Exception as error:
            raise UsageError(
                f"The game's package `{package}` cannot be imported: {_told(error)}",
                "Install it in the Python that runs qgrade, or put its folder on PYTHONPATH.",
            ) from error
    known = {game_id.lower(): game_id for game_id in gymnasium.registry}
    if wanted.lower() in known:
        return (package and package + colon) + known[wanted.lower()]
    # An id with no version is refused too: it would mean another game after an upgrade.
    stem = wanted.lower().rpartition("-v")[0] or wanted.lower()
    versions = sorted(game_id for game_id in known if game_id.rpartition("-v")[0] == stem)
    nearest = versions[-1:] or get_close_matches(wanted.lower(), known, 1, 0.6)
    hint = f"Did you mean {known[nearest[0]]}? " if nearest else ""
    raise UsageError(
        f"Gymnasium {gymnasium.__version__} has no game called {wanted}.",
        hint + "A course's own game is written package:Id-v0.",
    )


def make(name: str, options: dict[str, Any], max_steps: int | None, render_mode: str | None = None) -> Env:
    if render_mode:
        options = options | {"render_mode": render_mode}
        for device in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
            os.environ.setdefault(device, "dummy")
    with _quiet():
        return gymnasium.make(name, max_episode_steps=max_steps, disable_env_checker=True, **options)


def make_first(name: str, options: dict[str, Any]) -> Env:
    """Raises UsageError if the game does not suit deep Q-learning, or cannot be made."""
    if reserved := sorted(options.keys() & _NOT_OPTIONS):
        raise UsageError(
            f"`{reserved[0]}` cannot be among the game's options.",
            "Remove it from [play]. The step limit is `max_steps`.",
        )
    for key, value in options.items():
        # Any text counts as true, so the game would silently be another.
        if isinstance(value, str) and value.lower() in ("true", "false"):
            raise UsageError(
                f"The option `{key}` is text, not true or false.",
                f"Write {key} = {value.lower()}, with no quotes.",
            )
    if ".mujoco" in str(gymnasium.spec(name.rpartition(":")[2]).entry_point):
        raise UsageError(f"The actions of {name} are not discrete.", _NEEDS_DISCRETE)
    try:
        env = make(name, options, None)
        if options:  # Some wrong values show only in play.
            with _quiet():
                env.reset(seed=0)
                env.action_space.seed(0)
                env.step(env.action_space.sample())
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        raise UsageError(
            f"{name} needs a package that is not installed: {_told(error)}",
            "Install it in the Python that runs qgrade. For Box2D: pip install 'gymnasium[box2d]'",
        ) from error
    except Exception as error:
        cause = _told(error).partition(" was raised from the environment creator")[0].rstrip(".")
        raise UsageError(
            f"{name} cannot be made{' with these options' if options else ''}: {cause}.",
            "Check `options` under [play] against the game's documentation.",
        ) from error
    if not isinstance(env.action_space, spaces.Discrete):
        raise UsageError(f"The actions of {name} are not discrete choices, one at a time.", _NEEDS_DISCRETE)
    observed = env.observation_space
    too_many_states = isinstance(observed, spaces.Discrete) and observed.n > _MOST_STATES
    if too_many_states or observation_size(observed) > _MOST_NUMBERS:
        raise UsageError(
            f"The observations of {name} are pictures, or otherwise too large for qgrade.",
            f"Choose a game of up to {_MOST_NUMBERS:,} numbers, or up to {_MOST_STATES:,} states.",
        )
    return env


def observation_size(space: spaces.Space[Any]) -> float:
    """Infinite for a picture, and for what has no fixed size."""
    if isinstance(space, spaces.Tuple):
        return sum(map(observation_size, space.spaces))
    if isinstance(space, spaces.Dict):
        return sum(map(observation_size, space.spaces.values()))
    if space.shape is None or (len(space.shape) > 2 and space.dtype == np.uint8):
        return np.inf
    return int(np.prod(space.shape))


def flatten(space: spaces.Space[Any], observations: list[Any]) -> np.ndarray:
    """A row of numbers for each observation. A Discrete one is a single integer, counted from 0."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        return np.hstack([flatten(part, [whole[key] for whole in observations]) for key, part in parts])
    rows: np.ndarray = np.array(observations).reshape(len(observations), -1)
    if isinstance(space, spaces.Discrete):
        rows = rows.astype(int) - int(space.start)
    return rows if rows.dtype.kind == "f" else rows.astype(int)


@contextmanager
def running(name: str) -> Iterator[None]:
    """What goes wrong inside a game is never a student's grade."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        raise GraderError(
            f"The game {name} failed: {_told(error)}", "Mend the game or its options, then run again."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Our stdout may be JSON, and Gymnasium warns of old ids and of its own libraries."""
    with redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
        yield


def _told(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:300].rstrip('.')}."
