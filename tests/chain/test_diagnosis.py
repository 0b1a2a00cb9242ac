import random
import re

import numpy as np
import pytest

from tests.chain.learners import BUGS, Table, check, discounted, fixed_gamma
from tests.support import codes


class StoredTargets(Table):
    """Right, but it trains on targets that were computed when they joined a long queue."""

    def __init__(self, length):
        super().__init__(rate=0.1)
        self.length, self.dice = length, random.Random(0)

    def new(self, states, actions, gamma):
        super().new(states, actions, gamma)
        self.queue = []

    def step(self, *memory):
        self.queue.append(memory)
        super().step(*self.queue[-self.dice.randint(1, min(self.length, len(self.queue)))])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", BUGS)
def test_each_bug_gets_its_name_and_no_other(name, seed):
    code, options = BUGS[name]
    outcome = check(Table(**options), seed)
    assert (outcome.status, codes(outcome)) == ("failed", [code])
    assert re.search(r"your Q\(state \d, action \d\) is -?[\d.]+; it should be", outcome.findings[0].message)


@pytest.mark.parametrize("tolerance", [0.001, 0.25])
@pytest.mark.parametrize("name", ["0.6", "mean", "endless"])
def test_bugs_are_named_at_any_tolerance(name, tolerance):
    code, options = BUGS[name]
    assert codes(check(Table(**options), tolerance=tolerance)) == [code]


def test_evidence_comes_from_the_published_chain_and_adds_up():
    message = check(Table(target=fixed_gamma(0.9))).findings[0].message
    assert message == (
        "Your learner discounts by about 0.9, whatever γ it is sent. On the published chain, your "
        "Q(state 0, action 1) is 9; it should be 0 + 0.6 × max(0.4, 2.5) = 1.5. "
        "Yours fits 0 + 0.9 × max(7.6, 10) = 9."
    )


def test_sarsa_on_random_experience_is_a_mean():
    dice = random.Random(0)
    sarsa = discounted(lambda self, s, s2: self.gamma * dice.choice(self.q[s2]))
    assert codes(check(Table(0.1, sarsa))) == ["mean-not-max"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "make",
    [
        *(lambda rate=rate: Table(rate) for rate in (1e-5, 3e-4, 1e-3, 3e-3, 1e-2)),
        lambda: Table(1e-3, start=100.0),
        lambda: StoredTargets(1000),
        lambda: StoredTargets(10_000),
    ],
)
def test_a_slow_learner_is_never_accused(make, seed):
    outcome = check(make(), seed)
    assert [(finding.code, finding.severity) for finding in outcome.findings] == [
        ("still-converging", "review")
    ]


def test_a_jumpy_learner_is_told_to_calm_down():
    noise = np.random.default_rng(0)
    outcome = check(Table(report=lambda self, q: q + noise.normal(0, 0.2, q.shape)), transitions=20_000)
    assert codes(outcome) == ["still-converging"]
    assert "Lower the learning rate" in outcome.findings[0].hint


def test_an_unknown_bug_is_not_guessed():
    assert codes(check(Table(report=lambda self, q: -q))) == ["unexplained-values"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rate", "expected"), [(2.2, []), (40, ["bad-reply"])])
def test_values_that_blow_up(rate, expected):
    outcome = check(Table(rate))
    assert codes(outcome) == [*expected, "diverging-values"]
    assert outcome.credit == 0
