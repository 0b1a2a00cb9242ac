"""qgrade beside check50 and Stable-Baselines3: whole processes, taking turns.

    python benchmarks/peers.py [--peers PYTHON] [--only check,grade,score,lint,help,train]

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
from training import TARGET_RATIO, compare_with_stable_baselines3

HERE = Path(__file__).resolve().parent
CLASS_SIZE = 60


def install_peers() -> Path:
    python = HERE / ".peers/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", HERE / ".peers"], check=True)
    packages = ["check50", "gymnasium", "stable-baselines3"]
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

    def run_check50(self, archive):
        # check50 exits with 1 if its check fails.
        checks = HERE / "check50_checks"
        return timed(self.check50, "--dev", checks, "--output", "ansi", cwd=self.folder / archive.stem)

    def check(self):
        return in_turn(
            lambda: timed(QGRADE, "check", self.zips[0]), lambda: self.run_check50(self.zips[0]), 15
        )

    def grade(self):
        def ours():
            shutil.rmtree(self.folder / "grades", ignore_errors=True)
            return timed(QGRADE, "grade", self.folder / "class", "-o", self.folder / "grades", "--jobs", 2)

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
        return in_turn(lambda: timed(QGRADE, "score", model), lambda: timed(*peer, "evaluate", model), 7)

    def lint(self):
        return in_turn(lambda: timed(QGRADE, "lint", self.zips[0]), lambda: timed(self.check50, "--help"), 15)

    def help(self):
        return in_turn(lambda: timed(QGRADE, "--help"), lambda: timed(self.check50, "--help"), 15)

    def train(self):
        result = compare_with_stable_baselines3(self.python)
        return Cost(result.ours, result.our_megabytes), Cost(result.theirs, result.their_megabytes)


TARGETS = {"check": 2.5, "grade": 4, "score": 15, "lint": 2, "help": 2, "train": TARGET_RATIO}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", type=Path, metavar="PYTHON")
    parser.add_argument("--only", default=",".join(TARGETS))
    options = parser.parse_args()
    missed = False
    with TemporaryDirectory() as folder:
        pairs = Pairs(options.peers.absolute() if options.peers else install_peers(), Path(folder))
        print(f"{'':6}{'ours s':>9}{'MB':>6}{'peer s':>9}{'MB':>6}{'ratio':>8}{'target':>8}")
        for name in options.only.split(","):
            ours, theirs = getattr(pairs, name)()
            ratio, target = theirs.seconds / ours.seconds, TARGETS[name]
            missed |= ratio < target
            print(
                f"{name:6}{ours.seconds:9.3f}{ours.megabytes:6.0f}{theirs.seconds:9.3f}{theirs.megabytes:6.0f}"
                f"{ratio:7.1f}×{target:7g}×{'  MISSED' * (ratio < target)}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
