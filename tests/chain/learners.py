"""In-process learners, right and buggy, written apart from the grader's own description of the bugs."""

import numpy as np

from qgrader.assignment import Assignment, ChainRules
from qgrader.checks.chain import check_chain
from qgrader.errors import SubmissionError
from qgrader.results import Finding

PUBLISHED = [0.4, 1.5, 0.4, 2.5, 1.5, 2.5]


class Table:
    """A right learner, unless `target` or `report` puts a bug in."""

    def __init__(self, rate=0.5, target=None, report=None, start=0.0):
        self.rate, self.start = rate, start
        self.target = target or (lambda self, s, r, s2, end: r + (not end) * self.gamma * max(self.q[s2]))
        self.report = report or (lambda self, q: q)
        self.allowed, self.games, self.sent = [], [], []

    def allow(self, seconds):
        self.allowed.append(seconds)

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
            self.step(int(s), int(a), self.target(self, int(s), r, int(s2), end))

    def step(self, s, a, target):
        self.q[s][a] += self.rate * (target - self.q[s][a])

    def values(self, count):
        values = np.ravel(self.report(self, np.array(self.q)))
        if len(values) != count or not np.isfinite(values).all():
            raise fault("bad-reply")
        return values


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
    "frozen": ("not-learning", {"rate": 0}),
}


def fault(code):
    return SubmissionError(Finding(code, "error", "It stopped.", "Mend it."))


def check(learner, seed=0, transitions=3000, **rules):
    return check_chain(
        lambda: learner, Assignment(seed=seed, chain=ChainRules(transitions=transitions, **rules))
    )
