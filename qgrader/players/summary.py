"""Episodes in figures: the `metrics` of the checks `play` and `balance`, and of `qgrade score`."""

import math
from typing import Any

import numpy as np

from qgrader.games import CartGame
from qgrader.players.episodes import Episodes, interval


def summarise(episodes: Episodes, player: str, *, pictures: bool = False) -> dict[str, Any]:
    """A cart's replays are a few numbers, so it always has them. Other games have them with `pictures`."""
    game, returns = episodes.game, episodes.returns
    metrics = {
        "player": player,
        "game": game.name,
        "episodes": len(returns),
        "mean_return": round(float(returns.mean()), 4),
        "interval_return": list(interval(returns)),
        "returns": returns.tolist(),
        "target": game.target,
        "floor": game.floor,
        "endings": {ending: int(episodes.ended(ending).sum()) for ending in episodes.ending_names},
    }
    if game.actions:
        metrics["action_counts"] = np.bincount(episodes.moves.actions, minlength=game.actions).tolist()
    if isinstance(game, CartGame):
        return metrics | _in_seconds(episodes, game) | {"replays": _replays(episodes, "seconds")}
    return metrics | ({"replays": _replays(episodes, "return")} if pictures else {})


def figure(number: float) -> str:
    """Four significant digits, and no exponent for a large return."""
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def _in_seconds(episodes: Episodes, game: CartGame) -> dict[str, Any]:
    seconds, longest = episodes.returns, game.ceiling
    cap = game.cap if game.cap < math.inf else longest

    def bounds(most: float) -> list[float]:
        low, high = interval(seconds, most) if len(seconds) > 1 else (0.0, most)
        return [max(low, 0.0), high]

    return {
        "mean_seconds": round(float(seconds.mean()), 4),
        "interval_seconds": bounds(longest),
        "capped_mean_seconds": round(episodes.mean, 4),
        "capped_interval_seconds": bounds(cap),
        "target_seconds": cap,
        "pass_seconds": round(game.target, 4),
        "episode_seconds": longest,
        "seconds": seconds.tolist(),
        "track_half_width": game.track_half_width,
        "step_seconds": game.step_seconds,
        "fallen_radians": round(game.fallen_radians, 4),
    }


def _replays(episodes: Episodes, unit: str) -> dict[str, Any]:
    game, moves = episodes.game, episodes.moves
    recorded = np.flatnonzero(np.bincount(moves.episode))
    ranked = recorded[np.argsort(episodes.returns[recorded], kind="stable")]
    replays = {}
    for name, episode in (("worst", ranked[0]), ("typical", ranked[len(ranked) // 2])):
        own = moves.episode == episode
        replays[name] = {
            unit: float(episodes.returns[episode]),
            "ending": episodes.ending_names[episodes.endings[episode]],
            "steps": int(own.sum()),
        } | game.replay(episodes.seeds[episode], moves.observations[own], moves.actions[own])
    return replays
