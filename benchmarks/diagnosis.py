"""Whether the four learning checks pass honest learners, fail buggy ones, and name the right bug.

    python benchmarks/diagnosis.py [--learners 1000] [--first-seed 100000] [--checks chain replay] [--misses]

Each seed draws an honest learner and its games. It is graded as it is, then with a bug for one of the checks.
Every fifth seed also draws an awkward learner. Needs g++. Exits 1 if a target is missed.
The checks were tuned on seeds below 100,000.
"""

import argparse
import sys
from collections import Counter, defaultdict

import numpy as np
from diagnosis_learners import LINEAR, Learner, awkward_design, honest_design

from qgrader.assignment import Assignment
from qgrader.checks.chain import check_chain
from qgrader.checks.learner.explore import check_explore
from qgrader.checks.learner.network import check_network
from qgrader.checks.learner.replay import check_replay

NAMED_TARGET = 0.98
CHECKS = {"chain": check_chain, "network": check_network, "replay": check_replay, "explore": check_explore}
# Verdicts that say what was seen, and claim no cause.
NO_BUG_NAMED = {
    "passed",
    "still-converging",
    "unexplained-values",
    "diverging-values",
    "bad-reply",
    "time-limit",
}
BUGS = {
    "chain": {
        "γ fixed at 0.6": "wrong-discount",
        "γ fixed at 0.9": "wrong-discount",
        "γ fixed at 0.99": "wrong-discount",
        "no bootstrap": "no-bootstrap",
        "mean": "mean-not-max",
        "SARSA": "mean-not-max",
        "min": "min-not-max",
        "current state": "max-of-current-state",
        "wrong reward": "reward-of-wrong-state",
        "ignores endings": "ignores-terminal",
        "clipped": "clipped-output",
        "ends in tanh": "clipped-output",
        "swapped": "swapped-actions",
        "scaled": "wrong-scale",
        "scaled twice": "wrong-scale",
        "whole rewards": "rounded-rewards",
        "all outputs": "same-target-for-all-actions",
        "greedy action": "trains-greedy-action",
        "no axis": "max-over-batch",
        "argmax": "argmax-not-max",
        "discounted reward": "discounted-reward",
        "next state": "trains-on-next-state",
        "others to 0": "other-actions-trained",
        "never trains": "not-learning",
        "recites": "hard-coded-values",
    },
    "network": {
        "table": "does-not-generalise",
        "grid": "does-not-generalise",
        "linear": "does-not-generalise",
        "never trains": "not-learning",
    },
    "replay": {
        "newest batch": "replay-not-random",
        "oldest batch": "replay-not-random",
        "holds 200": "replay-not-random",
        "unbounded": "replay-unbounded",
        "holds 10,000": "replay-unbounded",
        "refuses when full": "replay-drops-newest",
        "evicts the newest": "replay-drops-newest",
        "never trains": "not-learning",
    },
    "explore": {
        "ε ignored": "never-explores",
        "ε fixed": "wrong-exploration-rate",
        "ε halved": "wrong-exploration-rate",
        "ε squared": "wrong-exploration-rate",
        "ε inverted": "wrong-exploration-rate",
        "always random": "not-greedy",
        "argmin": "not-greedy",
        "always action 0": "not-greedy",
        "last action left out": "action-never-tried",
    },
}
# What a design must have for the bug to be one.
NEEDS = {
    "table": {"bins": 1000, "rate": 0.2},
    "grid": {"bins": 2, "rate": 0.2},
    "linear": {"activation": LINEAR},
    "ends in tanh": {"tanh_output": True},
    "no axis": {"batch": 32, "stores_targets": False},
}


class Tally:
    def __init__(self, shows_misses):
        self.verdicts, self.seconds, self.shows_misses = defaultdict(Counter), defaultdict(list), shows_misses

    def grade(self, group, check, design, seed, bug=""):
        learner = Learner(design, seed, bug)
        outcome = CHECKS[check](lambda: learner, Assignment(seed=seed))
        verdict = "passed" if outcome.status == "passed" else outcome.findings[-1].code
        if bug and verdict == BUGS[check][bug]:
            verdict = "named"
        self.verdicts[group, check, bug][verdict] += 1
        if design.batch > 1:
            self.seconds[group].append(learner.seconds)
        expected = {"honest": ["passed"], "awkward": ["passed", "still-converging"], "buggy": ["named"]}[
            group
        ]
        if self.shows_misses and verdict not in expected:
            print(seed, group, check, bug, verdict, design, flush=True)

    def total(self, group):
        return sum((counts for key, counts in self.verdicts.items() if key[0] == group), Counter())

    def bugs_named(self, group):
        return sum(count for verdict, count in self.total(group).items() if verdict not in NO_BUG_NAMED)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--learners", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--misses", action="store_true", help="print each learner that gets another verdict")
    options = parser.parse_args()
    tally, bugs = Tally(options.misses), [(check, bug) for check in options.checks for bug in BUGS[check]]
    for seed in range(options.first_seed, options.first_seed + options.learners):
        print(f"seed {seed}", end="\r", file=sys.stderr)
        random = np.random.default_rng(seed)
        design, awkward = honest_design(random), awkward_design(random)
        for check in options.checks:
            tally.grade("honest", check, design, seed)
            if seed % 5 == 0:
                tally.grade("awkward", check, awkward, seed)
        check, bug = bugs[seed % len(bugs)]
        tally.grade("buggy", check, design._replace(**{"tanh_output": False} | NEEDS.get(bug, {})), seed, bug)

    for key, counts in sorted(tally.verdicts.items()):
        print(f"{' '.join(key):<36}", ", ".join(f"{count} {what}" for what, count in counts.most_common()))
    honest, buggy = tally.total("honest"), tally.total("buggy")
    failed, accused = (
        honest.total() - honest["passed"],
        tally.bugs_named("honest") + tally.bugs_named("awkward"),
    )
    named, misnamed = buggy["named"] / buggy.total(), tally.bugs_named("buggy") - buggy["named"]
    print(f"\nChecks that honest learners failed: {failed} of {honest.total():,} (target 0)")
    print(f"Honest or awkward learners told of a bug: {accused} (target 0)")
    print(f"Planted bugs that passed: {buggy['passed']} of {buggy.total():,} (target 0)")
    print(
        f"Planted bugs named rightly: {named:.1%} (target {NAMED_TARGET:.0%}); wrongly: {misnamed} (target 0)"
    )
    seconds = np.array(tally.seconds["buggy"])
    print(f"Verdicts at 2 ms a step: median {np.median(seconds):.1f} s; {(seconds <= 15).mean():.0%} in 15 s")
    return int(failed + accused + buggy["passed"] + misnamed > 0 or named < NAMED_TARGET)


if __name__ == "__main__":
    sys.exit(main())
