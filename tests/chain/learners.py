"""In-process learners, right and buggy, written apart from the grader's own description of the bugs."""

import numpy as np

from qgrader.assignment import Assignment, ChainRules
from qgrader.checks.chain import check_chain
from qgrader.errors import SubmissionError
from qgrader.results import Finding

PUBLISHED = [0.4, 1.5, 0.4, 2.5, 1.5, 2.5]


class Table:
    """A right learner, unless `target`, `places` or `report` puts a bug in."""

    def __init__(self, rate=0.5, target=None, report=None, start=0.0, places=None):
        self.rate, self.start = rate, start
        # Which values a transition's target trains, and toward what.
        self.places = places or (lambda self, s, a, s2, target: [(s, a, target)])
        self.target = target or (lambda self, s, r, s2, end: r + (not end) * self.gamma * max(self.q[s2]))
        self.report = report or (lambda self, q: q)
        self.allowed, self.games, self.sent = [], [], []

    def allow(self, seconds):
        self.allowed.append(seconds)

    def close(self):
        pass

    def new(self, states, actions, gamma):
        self.q = [[self.start] * actions for _ in range(states)]
        self.gamma, self.landing, self.seen = gamma, [0.0] * states, 0
        self.games.append((states, actions, gamma))
        self.sent.append([])

    def learn(self, transitions):
        self.sent[-1].append(transitions)
        for s, a, r, s2, end in transitions.tolist():
            self.seen += 1
            self.landing[int(s2)] = r
            for place in self.places(
                self, int(s), int(a), int(s2), self.target(self, int(s), r, int(s2), end)
            ):
                self.step(*place)

    def step(self, s, a, target):
        self.q[s][a] += self.rate * (target - self.q[s][a])

    def values(self, count):
        values = np.ravel(self.report(self, np.array(self.q)))
        if len(values) != count or not np.isfinite(values).all():
            raise fault("bad-reply")
        return values


class Sweeping(Table):
    def learn(self, transitions):
        super().learn(np.tile(transitions, (20, 1)))


def discounted(ahead):
    return lambda self, s, r, s2, end: r + (not end) * ahead(self, s, s2)


def clipped(low, high):
    return lambda self, s, r, s2, end: min(max(r + (not end) * self.gamma * max(self.q[s2]), low), high)


def fixed_gamma(gamma):
    return discounted(lambda self, s, s2: gamma * max(self.q[s2]))


BUGS = {
    "0.6": ("wrong-discount", {"target": fixed_gamma(0.6)}),
    "0.2": ("wrong-discount", {"target": fixed_gamma(0.2)}),
    "0.97": ("wrong-discount", {"target": fixed_gamma(0.97)}),
    "undiscounted": ("wrong-discount", {"target": fixed_gamma(1)}),
    "twice": ("wrong-discount", {"target": discounted(lambda t, s, s2: t.gamma**2 * max(t.q[s2]))}),
    "complement": ("wrong-discount", {"target": discounted(lambda t, s, s2: (1 - t.gamma) * max(t.q[s2]))}),
    "reward alone": ("no-bootstrap", {"target": fixed_gamma(0)}),
    "mean": ("mean-not-max", {"target": discounted(lambda t, s, s2: t.gamma * sum(t.q[s2]) / 2)}),
    "min": ("min-not-max", {"target": discounted(lambda t, s, s2: t.gamma * min(t.q[s2]))}),
    "current": ("max-of-current-state", {"target": discounted(lambda t, s, s2: t.gamma * max(t.q[s]))}),
    "left": (
        "reward-of-wrong-state",
        {"target": lambda t, s, r, s2, end: t.landing[s] + (not end) * t.gamma * max(t.q[s2])},
    ),
    "endless": ("ignores-terminal", {"target": lambda t, s, r, s2, end: r + t.gamma * max(t.q[s2])}),
    "tanh": ("clipped-output", {"target": clipped(-1, 1)}),
    "sigmoid": ("clipped-output", {"target": clipped(0, 1)}),
    "relu": ("clipped-output", {"target": clipped(0, np.inf)}),
    "cut off": ("clipped-output", {"report": lambda t, q: q.clip(-1, 1)}),
    "swapped": ("swapped-actions", {"report": lambda t, q: q[:, ::-1]}),
    "transposed": ("swapped-actions", {"report": lambda t, q: q.T}),
    "scaled": ("wrong-scale", {"report": lambda t, q: q * (1 - t.gamma)}),
    "scaled twice": ("wrong-scale", {"report": lambda t, q: q * (1 - t.gamma) ** 2}),
    "scaled for the cart": ("wrong-scale", {"report": lambda t, q: q * 0.01}),
    "scaled back alone": ("wrong-scale", {"report": lambda t, q: q / (1 - t.gamma)}),
    "int": (
        "rounded-rewards",
        {"target": lambda t, s, r, s2, end: int(r) + (not end) * t.gamma * max(t.q[s2])},
    ),
    "brackets": (
        "discounted-reward",
        {"target": lambda t, s, r, s2, end: t.gamma * (r + (not end) * max(t.q[s2]))},
    ),
    "no axis": ("max-over-batch", {"target": discounted(lambda t, s, s2: t.gamma * max(map(max, t.q)))}),
    "argmax": (
        "argmax-not-max",
        {"target": discounted(lambda t, s, s2: t.gamma * (t.q[s2][1] > t.q[s2][0]))},
    ),
    "all outputs": (
        "same-target-for-all-actions",
        {"rate": 0.05, "places": lambda t, s, a, s2, y: [(s, 0, y), (s, 1, y)]},
    ),
    "greedy": (
        "trains-greedy-action",
        {"rate": 0.03, "places": lambda t, s, a, s2, y: [(s, int(t.q[s][1] > t.q[s][0]), y)]},
    ),
    "next state": ("trains-on-next-state", {"rate": 0.1, "places": lambda t, s, a, s2, y: [(s2, a, y)]}),
    "other to 0": (
        "other-actions-trained",
        {"rate": 0.03, "places": lambda t, s, a, s2, y: [(s, a, y), (s, 1 - a, 0)]},
    ),
    "next state's input": (
        "trains-on-next-state",
        {"rate": 0.08, "places": lambda t, s, a, s2, y: [(s2, a, y), (s2, 1 - a, t.q[s][1 - a])]},
    ),
    "next state's outputs": (
        "other-actions-trained",
        {"rate": 0.08, "places": lambda t, s, a, s2, y: [(s, a, y), (s, 1 - a, t.q[s2][1 - a])]},
    ),
    "frozen": ("not-learning", {"rate": 0}),
}


def fault(code):
    return SubmissionError(Finding(code, "error", "It stopped.", "Mend it."))


def check(learner, seed=0, transitions=3000, **rules):
    return check_chain(
        lambda: learner, Assignment(seed=seed, chain=ChainRules(transitions=transitions, **rules))
    )
