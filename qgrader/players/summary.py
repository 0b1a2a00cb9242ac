"""Episodes in figures: the `metrics` of the balance check and of `qgrade score`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qgrader.assignment import BalanceRules
from qgrader.players.episodes import ENDINGS, Episodes


def capped_mean(episodes: Episodes, rules: BalanceRules) -> float:
    return round(float(np.minimum(episodes.seconds, rules.target_seconds).mean()), 9)


def interval(seconds: NDArray[np.float64], cap: float) -> tuple[float, float]:
    """The 95% Student's t interval for the mean of min(seconds, cap)."""
    capped, freedom = np.minimum(seconds, cap), len(seconds) - 1
    if not freedom:
        return 0.0, cap
    # A series for the t quantile, within 1% from two degrees of freedom up.
    quantile = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 2.99 / freedom**5
    mean, margin = float(capped.mean()), quantile * float(capped.std(ddof=1)) / math.sqrt(len(capped))
    return round(max(mean - margin, 0.0), 4), round(min(mean + margin, cap), 4)


def summarise(episodes: Episodes, player: str, rules: BalanceRules) -> dict[str, Any]:
    game, seconds = episodes.game, episodes.seconds
    ranked = np.argsort(seconds, kind="stable")
    counts = np.bincount(episodes.endings, minlength=len(ENDINGS))
    return {
        "player": player,
        "game": game.name,
        "episodes": len(seconds),
        "mean_seconds": round(float(seconds.mean()), 4),
        "interval_seconds": list(interval(seconds, max(rules.episode_seconds, float(seconds.max())))),
        "capped_mean_seconds": round(capped_mean(episodes, rules), 4),
        "capped_interval_seconds": list(interval(seconds, rules.target_seconds)),
        "target_seconds": rules.target_seconds,
        "pass_seconds": round(rules.pass_seconds, 4),
        "episode_seconds": rules.episode_seconds,
        "seconds": seconds.tolist(),
        "endings": dict(zip(ENDINGS, counts.tolist(), strict=True)),
        "track_half_width": game.track_half_width,
        "step_seconds": game.step_seconds,
        "replays": {
            "worst": _replay(episodes, ranked[0]),
            "typical": _replay(episodes, ranked[len(ranked) // 2]),
        },
    }


def _replay(episodes: Episodes, episode: int) -> dict[str, Any]:
    own = episodes.moves.episode == episode
    states, actions = episodes.moves.states[own], episodes.moves.actions[own]
    states = np.concatenate([states, episodes.game.step(states[-1:], actions[-1:])])
    return {
        "seconds": float(episodes.seconds[episode]),
        "x": states[:, 0].round(3).tolist(),
        "tilt": episodes.game.tilt(states).round(3).tolist(),
    }
