"""qgrade beside check50 and Stable-Baselines3: whole processes, taking turns.

    python benchmarks/peers.py [--peers PYTHON] [--only check,kit,grade,score,…]

Without --peers, the peers are installed from PyPI into benchmarks/.peers. Exits with 1 if a target is missed.
"""

import argparse
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import QGRADE, Cost, timed, typical
from training import RACES, compare_with_stable_baselines3

HERE = Path(__file__).resolve().parent
CLASS_SIZE = 60
KIT = HERE.parent / "submissions_example/passes-python"
LANDER = HERE.parent / "reference/qlearner/models/LunarLander-v3.json"
FIVE_CHECKS = "[points]\nbuild=10\nstart=10\nmodel=10\nbalance=40\nchain=30\nnetwork=0\nreplay=0\nexplore=0\n"


def install_peers() -> Path:
    python = HERE / ".peers/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", HERE / ".peers"], check=True)
    packages = ["check50", "gymnasium[box2d]", "stable-baselines3"]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    return python


def in_turn(ours, theirs, rounds):
    """Medians, after one round that warms the caches."""
    costs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]
    return tuple(typical(list(side)) for side in zip(*costs, strict=True))


class Pairs:
    def __init__(self, python: Path, folder: Path):
        self.python, self.folder = python, folder
        self.check50 = python.with_name("check50")
        timed(sys.executable, HERE / "submissions.py", folder / "class", CLASS_SIZE)
        self.zips = sorted((folder / "class").iterdir())
        for archive in self.zips:
            shutil.unpack_archive(archive, folder / archive.stem)
        (folder / "five.toml").write_text(FIVE_CHECKS)
        self.five_checks = ("-a", folder / "five.toml")

    def run_check50(self, archive):
        # check50 exits with 1 if its check fails.
        checks = HERE / "check50_checks"
        return timed(self.check50, "--dev", checks, "--output", "ansi", cwd=self.folder / archive.stem)

    def check(self):
        return in_turn(
            lambda: timed(QGRADE, "check", self.zips[0], *self.five_checks),
            lambda: self.run_check50(self.zips[0]),
            15,
        )

    def kit(self):
        """The finished Python kit under the default rubric, beside the same run of check50."""
        timed(QGRADE, "pack", KIT, "-o", archive := self.folder / "kit.zip")
        return in_turn(lambda: timed(QGRADE, "check", archive), lambda: self.run_check50(self.zips[0]), 15)

    def grade(self):
        def ours():
            shutil.rmtree(self.folder / "grades", ignore_errors=True)
            return timed(
                QGRADE,
                "grade",
                self.folder / "class",
                "-o",
                self.folder / "grades",
                "--jobs",
                2,
                *self.five_checks,
            )

        def theirs():
            began = time.perf_counter()
            with ThreadPoolExecutor(2) as pool:
                megabytes = max(cost.megabytes for cost in pool.map(self.run_check50, self.zips))
            return Cost(time.perf_counter() - began, megabytes)

        costs = in_turn(ours, theirs, 3)
        if (self.folder / "grades/grades.csv").read_text().count(",graded,100") != CLASS_SIZE:
            sys.exit("Not every student scored 100, so the time means nothing.")
        return costs

    def score(self):
        model, peer = self.folder / "dqn.zip", (self.python, HERE / "score_peer.py")
        timed(*peer, "train", model)
        return in_turn(
            lambda: timed(QGRADE, "score", model), lambda: timed(*peer, "evaluate", model, "CartPole-v1"), 7
        )

    def score_lander(self):
        model, peer = self.folder / "lander.zip", (self.python, HERE / "score_peer.py")
        timed(*peer, "convert", model, LANDER)
        return in_turn(
            lambda: timed(QGRADE, "score", model, "--game", "LunarLander-v3"),
            lambda: timed(*peer, "evaluate", model, "LunarLander-v3"),
            5,
        )

    def check_lander(self):
        """The reference under the default rubric, beside a bare loop with its network."""
        (rules := self.folder / "lander.toml").write_text('[play]\ngame = "LunarLander-v3"')
        timed(QGRADE, "reference", "export", archive := self.folder / "reference.zip")
        return in_turn(
            lambda: timed(QGRADE, "check", archive, "-a", rules),
            lambda: timed(sys.executable, HERE / "lander_peer.py", LANDER),
            5,
        )

    def lint(self):
        return in_turn(lambda: timed(QGRADE, "lint", self.zips[0]), lambda: timed(self.check50, "--help"), 15)

    def help(self):
        return in_turn(lambda: timed(QGRADE, "--help"), lambda: timed(self.check50, "--help"), 15)

    def train(self, game="CartPole-v1", seeds=11):
        result = compare_with_stable_baselines3(self.python, game, seeds)
        return Cost(result.ours, result.our_megabytes), Cost(result.theirs, result.their_megabytes)

    def train_acrobot(self):
        return self.train("Acrobot-v1", 3)

    def train_lander(self):
        return self.train("LunarLander-v3", 3)


TARGETS = {
    "check": 2.5, "kit": 2, "grade": 4, "score": 20, "lint": 2, "help": 2,
    "score_lander": 3, "check_lander": 1,
    "train": RACES["CartPole-v1"][1], "train_acrobot": RACES["Acrobot-v1"][1],
    "train_lander": RACES["LunarLander-v3"][1],
}  # fmt: skip


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", type=Path, metavar="PYTHON")
    parser.add_argument("--only", default=",".join(TARGETS))
    options = parser.parse_args()
    missed = False
    with TemporaryDirectory() as folder:
        pairs = Pairs(options.peers.absolute() if options.peers else install_peers(), Path(folder))
        print(f"{'':14}{'ours s':>9}{'MB':>6}{'peer s':>9}{'MB':>6}{'ratio':>8}{'target':>8}")
        for name in options.only.split(","):
            ours, theirs = getattr(pairs, name)()
            ratio, target = theirs.seconds / ours.seconds, TARGETS[name]
            missed |= ratio < target
            print(
                f"{name:14}{ours.seconds:9.3f}{ours.megabytes:6.0f}{theirs.seconds:9.3f}{theirs.megabytes:6.0f}"
                f"{ratio:7.2f}×{target:7g}×{'  MISSED' * (ratio < target)}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
