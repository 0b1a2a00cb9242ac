"""How reliably and how fast the reference learns, on seeds that its settings were not tuned on.

    python benchmarks/training.py [--seeds 20] [--peers PYTHON] [--peer-seeds 20]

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

QGRADE = Path(sys.executable).with_name("qgrade")
FIRST_SEED = 501  # the settings were tuned on seeds below 200 and from 1000 up
FRESH_SEED = 10**9
TARGET_RATIO = 40
MAX_MEGABYTES = 100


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
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.loads(output)


def train(arguments: str, seed: int, folder: str) -> Run:
    model = Path(folder, f"{arguments} {seed}.json")
    command = [QGRADE, "reference", "train", *arguments.split(), "--seed", seed, "-o", model, "--json"]
    seconds, megabytes, result = measure(*command)
    return Run(seconds, megabytes, model if result["learned"] else None)


def compare_with_stable_baselines3(peer_python: Path | str, seeds: int = 20) -> Comparison:
    """`train cartpole --plain` and Stable-Baselines3's tuned DQN, taking turns on the same seeds."""
    ours, theirs = [], []
    with TemporaryDirectory() as folder:
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            ours.append(train("cartpole --plain", seed, folder))
            if not ours[-1].model:
                raise RuntimeError(f"The reference did not learn on seed {seed}, so its time means nothing.")
            theirs.append(measure(peer_python, Path(__file__).with_name("training_peer.py"), seed))
    return Comparison(
        median(run.cpu_seconds for run in ours),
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


def mean_seconds_on_course(model: Path) -> float:
    from qlearner.controls import CONTROLS
    from qlearner.qfunctions import load_q

    from qgrader.games import CART_GAMES
    from qgrader.players.episodes import play_episodes

    controls = CONTROLS["course"]
    act = partial(controls.act, load_q(model, controls.encode, len(controls.pushes)))
    return play_episodes(CART_GAMES["course"], act, range(FRESH_SEED, FRESH_SEED + 1000), 10).seconds.mean()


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
]


def report(target: Target, runs: list[Run]) -> bool:
    scores = [target.judge(run.model) for run in runs if run.model]
    passed = sum(target.worst_of(score, target.bound) == target.bound for score in scores)
    seconds, megabytes = [run.cpu_seconds for run in runs], max(run.megabytes for run in runs)
    met = passed == len(runs) and median(seconds) < target.median_cpu_seconds and megabytes < MAX_MEGABYTES
    print(
        f"{target.arguments:17}{passed:3}/{len(runs):<4}"
        f"{median(seconds):8.2f}{max(seconds):7.2f}{megabytes:6.0f}  "
        f"{target.worst_of(scores, default=float('nan')):.4g} {target.label} (target {target.bound})"
        + ("" if met else "  MISSED")
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--peer-seeds", type=int, help="default: as many as --seeds")
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)

    # A child's peak memory starts at its parent's, so everything is timed before the judges' imports.
    comparison = options.peers and compare_with_stable_baselines3(
        options.peers, options.peer_seeds or len(seeds)
    )
    with TemporaryDirectory() as folder:
        runs = [[train(target.arguments, seed, folder) for seed in seeds] for target in TARGETS]
        print(f"{'train':18}{'seeds':7}{'CPU s':>8}{'worst':>7}{'MB':>6}  worst seed")
        met = [report(*pair) for pair in zip(TARGETS, runs, strict=True)]
    if comparison:
        met.append(comparison.ratio >= TARGET_RATIO)
        print(
            f"To a mean of 475: ours {comparison.ours:.2f} CPU s, Stable-Baselines3 {comparison.theirs:.1f} "
            f"({comparison.their_learning:.1f} without imports; "
            f"reached on {comparison.peer_reached} of {options.peer_seeds or len(seeds)} seeds): "
            f"{comparison.ratio:.0f}× (target {TARGET_RATIO}×)"
        )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
