"""How reliably and how fast the reference learns, on seeds that its settings were not tuned on.

    python benchmarks/training.py [--only GAME,GAME] [--seeds 20] [--peers PYTHON] [--peer-seeds 20]

PYTHON is an interpreter that has stable-baselines3. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from timing import ENVIRONMENT, QGRADE

FIRST_SEED = 601  # the settings were tuned on seeds below 600 and from 1000 up
FRESH_SEED = 10**9
# For each of Gymnasium's games: what `reference train` is given, and how many times faster it should be.
RACES = {
    "CartPole-v1": ("cartpole --plain", 100),
    "Acrobot-v1": ("Acrobot-v1", 10),
    "LunarLander-v3": ("LunarLander-v3", 10),
}
PATIENCE = 1.5  # the peer is stopped at this many times the time that would meet the target
MAX_MEGABYTES = 150


class Run(NamedTuple):
    cpu_seconds: float
    megabytes: float
    model: Path | None  # None if it did not learn


class Comparison(NamedTuple):
    """Median CPU seconds. Both sides count their imports; only ours counts its evaluation."""

    ours: float
    theirs: float
    their_learning: float  # without imports
    our_megabytes: float
    their_megabytes: float
    peer_reached: int  # a run that never got there counts for the time that it spent, which is too little

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def measure(*command: object) -> tuple[float, float, dict]:
    """CPU seconds, peak megabytes and the JSON output of a whole process."""
    with subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.PIPE, env=ENVIRONMENT
    ) as process:
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.loads(output)


def train(arguments: str, seed: int, folder: str) -> Run:
    model = Path(folder, f"{arguments} {seed}.json")
    command = [QGRADE, "reference", "train", *arguments.split(), "--seed", seed, "-o", model, "--json"]
    seconds, megabytes, result = measure(*command)
    return Run(seconds, megabytes, model if result["learned"] else None)


def compare_with_stable_baselines3(
    peer_python: Path | str, game: str = "CartPole-v1", seeds: int = 20, ours: list[Run] | None = None
) -> Comparison:
    """`reference train`, unless its runs are given, and Stable-Baselines3's tuned DQN."""
    arguments, target_ratio = RACES[game]
    chosen = range(FIRST_SEED, FIRST_SEED + seeds)
    with TemporaryDirectory() as folder:
        ours = ours or [train(arguments, seed, folder) for seed in chosen]
    our_seconds = median(run.cpu_seconds if run.model else float("inf") for run in ours)
    peer, limit = Path(__file__).with_name("training_peer.py"), PATIENCE * target_ratio * our_seconds
    theirs = [measure(peer_python, peer, game, seed, limit) for seed in chosen]
    return Comparison(
        our_seconds,
        median(result["setup_seconds"] + result["learning_seconds"] for _, _, result in theirs),
        median(result["learning_seconds"] for _, _, result in theirs),
        max(run.megabytes for run in ours),
        max(megabytes for _, megabytes, _ in theirs),
        sum(result["reached"] for _, _, result in theirs),
    )


def steps_in_gymnasium(model: Path, limit: int):
    """Read by the grader's loader and played on raw observations, so none of the learner's code helps."""
    from gymnasium_episodes import episode_steps

    from qgrader.models import load_model

    network = load_model(model)
    return episode_steps(lambda seen: network(seen).argmax(axis=1), 1000, limit, FRESH_SEED)


def mean_return(game: str, episodes: int, model: Path) -> float:
    """As above: the grader's loader and a plain Gymnasium loop."""
    import numpy as np
    from gymnasium_episodes import episode_returns

    from qgrader.models import load_model

    network = load_model(model)
    one_hot = np.eye(network.inputs)

    def act(seen):
        return network(one_hot[seen] if seen.ndim == 1 else seen).argmax(axis=1)

    limit = 200 if game == "CliffWalking-v1" else None  # it has none of its own
    return episode_returns(game, act, range(FRESH_SEED, FRESH_SEED + episodes), limit).mean()


def mean_seconds_on_course(model: Path) -> float:
    from qlearner.controls import CONTROLS
    from qlearner.qfunctions import load_q

    from qgrader.games.lookup import find_game
    from qgrader.players.episodes import play_episodes

    controls = CONTROLS["course"]
    act = partial(controls.act, load_q(model, controls.encode, len(controls.pushes)))
    return play_episodes(find_game("course"), act, range(FRESH_SEED, FRESH_SEED + 1000)).returns.mean()


def shown(game: str, model: Path) -> dict:
    return measure(QGRADE, "reference", "run", game, "--model", model, "--json")[2]


def moves_to_win(game: str, model: Path) -> float:
    result = shown(game, model)
    return result["moves"] if result["outcome"] == "won" else float("inf")


def chain_error(model: Path) -> float:
    result = shown("chain", model)
    return max(abs(learned - exact) for learned, exact in zip(result["values"], result["exact"], strict=True))


class Target(NamedTuple):
    arguments: str
    label: str
    judge: Callable[[Path], float]
    worst_of: Callable  # min where more is better, max where less is
    bound: float
    median_cpu_seconds: float = float("inf")
    share: float = 1  # of the seeds, that must meet the bound


def gymnasium_target(game: str, target: float, episodes: int) -> Target:
    return Target(game, "mean return", partial(mean_return, game, episodes), min, target, share=0.95)


TARGETS = [
    Target("cartpole --plain", "mean steps of 500", lambda m: steps_in_gymnasium(m, 500).mean(), min, 475),
    Target(
        "cartpole", "% lasting 60 s", lambda m: 100 * (steps_in_gymnasium(m, 3000) == 3000).mean(), min, 99, 2
    ),
    Target("course", "mean seconds of 10", mean_seconds_on_course, min, 10),
    Target("chain", "largest error", chain_error, max, 0.1),
    Target("cheese-1d", "moves to win", partial(moves_to_win, "cheese-1d"), max, 35),
    Target("cheese", "moves to win", partial(moves_to_win, "cheese"), max, 45),
    Target("princess", "moves to win", partial(moves_to_win, "princess"), max, 4),
    gymnasium_target("MountainCar-v0", -110, 300),
    gymnasium_target("Acrobot-v1", -100, 200),
    gymnasium_target("LunarLander-v3", 200, 100),
    gymnasium_target("FrozenLake-v1", 0.7, 2000),
    gymnasium_target("Taxi-v4", 7.5, 2000),
    gymnasium_target("CliffWalking-v1", -14, 10),
]


def report(target: Target, runs: list[Run]) -> bool:
    scores = [target.judge(run.model) for run in runs if run.model]
    passed = sum(target.worst_of(score, target.bound) == target.bound for score in scores)
    seconds, megabytes = [run.cpu_seconds for run in runs], max(run.megabytes for run in runs)
    reliable = passed >= target.share * len(runs)
    met = reliable and median(seconds) < target.median_cpu_seconds and megabytes < MAX_MEGABYTES
    print(
        f"{target.arguments:17}{passed:3}/{len(runs):<4}"
        f"{median(seconds):8.2f}{max(seconds):7.2f}{megabytes:6.0f}  "
        f"{target.worst_of(scores, default=float('nan')):.4g} {target.label} (target {target.bound})"
        + ("" if met else "  MISSED")
    )
    return met


def report_race(game: str, result: Comparison, seeds: int) -> bool:
    more = "more than " * (result.peer_reached <= seeds / 2)
    print(
        f"{game}: ours {result.ours:.2f} CPU s, Stable-Baselines3 {more}{result.theirs:.1f} "
        f"({result.their_learning:.1f} without imports; reached on {result.peer_reached} of {seeds} seeds): "
        f"{more}{result.ratio:.0f}× (target {RACES[game][1]}×)"
    )
    return result.ratio >= RACES[game][1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default=",".join(target.arguments for target in TARGETS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--peer-seeds", type=int, help="default: as many as --seeds")
    options = parser.parse_args()
    seeds, peer_seeds = range(FIRST_SEED, FIRST_SEED + options.seeds), options.peer_seeds or options.seeds
    targets = [target for target in TARGETS if target.arguments in options.only.split(",")]

    # A child's peak memory starts at its parent's, so everything is timed before the judges' imports.
    with TemporaryDirectory() as folder:
        runs = {each.arguments: [train(each.arguments, seed, folder) for seed in seeds] for each in targets}
        races = {
            game: compare_with_stable_baselines3(options.peers, game, peer_seeds, runs[arguments])
            for game, (arguments, _) in RACES.items()
            if options.peers and arguments in runs
        }
        print(f"{'train':18}{'seeds':7}{'CPU s':>8}{'worst':>7}{'MB':>6}  worst seed")
        met = [report(target, runs[target.arguments]) for target in targets]
    met += [report_race(game, result, peer_seeds) for game, result in races.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
