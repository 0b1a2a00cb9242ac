"""How often the chain check names the right bug, and whether it ever accuses or passes the wrong learner.

    python benchmarks/diagnosis.py [--seeds 50] [--first-seed 1000]

Every learner is graded with every bug, and with none, on each seed's chains under the default assignment.
Needs g++. Exits 1 if a target is missed. The diagnosis was tuned on seeds below 1000.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qgrader.assignment import Assignment
from qgrader.checks.chain import check_chain
from qgrader.errors import SubmissionError
from qgrader.results import Finding

NAMED_TARGET = 0.95
PUBLISHED_VALUES = np.array([0.4, 1.5, 0.4, 2.5, 1.5, 2.5])


class Design(NamedTuple):
    network: bool
    rate: float
    queue: int = 1
    stores_targets: bool = False
    refresh: int = 0  # transitions between copies to a target network

    def __str__(self):
        parts = ["network" if self.network else "table", f"rate {self.rate:g}"]
        if self.queue > 1:
            parts.append(f"{self.queue:,} stored {'targets' if self.stores_targets else 'transitions'}")
        return ", ".join(parts + [f"refreshed every {self.refresh:,}"] * bool(self.refresh))


DESIGNS = [
    Design(False, 1.0),
    Design(False, 0.1),
    Design(False, 0.01),
    Design(False, 0.1, 1000, True),
    Design(True, 0.1, 100, True),
    Design(True, 0.03, 1000, True),
    Design(True, 0.01, 10_000, True),
    Design(True, 0.01, 1000, refresh=500),
]
# Right, but too slow or too jumpy to converge. They are here to tempt the diagnosis into an accusation.
AWKWARD_DESIGNS = [
    *(Design(False, rate) for rate in (1e-3, 3e-4, 1e-4, 3e-5, 1e-5)),
    *(Design(True, rate) for rate in (0.3, 1e-4, 3e-5, 1e-5)),
    *(Design(network, 0.03, queue, True) for network in (False, True) for queue in (30_000, 100_000)),
    Design(False, 0.001, 100_000, True),
    Design(True, 0.2, 100_000, True),
    Design(False, 0.5, refresh=20_000),
    Design(False, 0.5, refresh=40_000),
    Design(True, 0.03, refresh=30_000),
]


class Bug(NamedTuple):
    code: str | None
    update: int = 0  # the enum of diagnosis_learner.cpp
    gamma: float | None = None


BUGS = {
    "γ fixed at 0.6": Bug("wrong-discount", gamma=0.6),
    "γ fixed at 0.9": Bug("wrong-discount", gamma=0.9),
    "no discount": Bug("wrong-discount", gamma=1.0),
    "no bootstrap": Bug("no-bootstrap", gamma=0.0),
    "mean": Bug("mean-not-max", 1),
    "SARSA": Bug("mean-not-max", 2),
    "min": Bug("min-not-max", 3),
    "current state": Bug("max-of-current-state", 4),
    "wrong reward": Bug("reward-of-wrong-state", 5),
    "ignores endings": Bug("ignores-terminal", 6),
    "clipped": Bug("clipped-output", 7),
    "swapped": Bug("swapped-actions"),
    "never trains": Bug("not-learning"),
    "recites": Bug("hard-coded-values"),
}


class Learner:
    def __init__(self, library, design, bug, seed):
        self.library, self.design, self.bug, self.seed = library, design, bug, seed

    def allow(self, seconds):
        pass

    def new(self, states, actions, gamma):
        network, rate, queue, stores_targets, refresh = self.design
        discount = gamma if self.bug.gamma is None else self.bug.gamma
        reals = map(ctypes.c_double, (rate, discount))
        self.library.start(self.seed, network, queue, stores_targets, refresh, self.bug.update, *reals)

    def learn(self, transitions):
        if self.bug.code not in ("not-learning", "hard-coded-values"):
            self.library.learn(transitions.ctypes, len(transitions))

    def values(self, count):
        if self.bug.code == "hard-coded-values":
            return np.resize(PUBLISHED_VALUES, count)
        values = np.empty((count // 2, 2))
        self.library.values(values.ctypes, len(values))
        if not np.isfinite(values).all():
            raise SubmissionError(Finding("bad-reply", "error", "A value is not finite.", ""))
        return values[:, ::-1].ravel() if self.bug.code == "swapped-actions" else values.ravel()


def compile_learners():
    source = Path(__file__).with_name("diagnosis_learner.cpp")
    flags = ["-std=c++17", "-O3", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", *flags, "-shared", "-fPIC", source, "-o", f"{folder}/learner.so"], check=True)
        return ctypes.CDLL(f"{folder}/learner.so")


def verdict(library, design, bug, seed):
    learner = Learner(library, design, bug, seed)
    outcome = check_chain(lambda: learner, Assignment(seed=seed))
    return "passed" if outcome.status == "passed" else outcome.findings[-1].code


def print_table(title, rows):
    print(f"\n{title}")
    for name, counts in rows.items():
        print(f"  {name!s:<68}", ", ".join(f"{count} {what}" for what, count in counts.most_common()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    library = compile_learners()
    correct, by_bug, by_design = defaultdict(Counter), defaultdict(Counter), defaultdict(Counter)
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        print(f"seed {seed}", end="\r", file=sys.stderr)
        for design in DESIGNS + AWKWARD_DESIGNS:
            correct[design][verdict(library, design, Bug(None), seed)] += 1
        for design in DESIGNS:
            for name, bug in BUGS.items():
                code = verdict(library, design, bug, seed)
                for counts in (by_bug[name], by_design[design]):
                    counts["named" if code == bug.code else code] += 1
    print_table("Correct learners", correct)
    print_table("Buggy learners, by bug", by_bug)
    print_table("Buggy learners, by design", by_design)

    right, buggy = sum(correct.values(), Counter()), sum(by_bug.values(), Counter())
    no_bug_named = ("passed", "still-converging", "unexplained-values", "diverging-values", "bad-reply")
    accused, misnamed = (sum(n for code, n in c.items() if code not in no_bug_named) for c in (right, buggy))
    named = buggy["named"] / buggy.total()
    print(f"\nCorrect learners diagnosed with a bug: {accused} of {right.total():,} (target 0)")
    print(f"Buggy learners that passed: {buggy['passed']} of {buggy.total():,} (target 0)")
    print(
        f"Bugs named rightly: {named:.1%} (target {NAMED_TARGET:.0%}); wrongly: {misnamed - buggy['named']}"
    )
    return int(accused > 0 or buggy["passed"] > 0 or named < NAMED_TARGET)


if __name__ == "__main__":
    sys.exit(main())
