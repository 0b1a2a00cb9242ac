import random
import re

import numpy as np
import pytest

from tests.chain.learners import BUGS, Sweeping, Table, check, discounted, fixed_gamma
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
    finding = outcome.findings[0]
    shown = re.search(r"your Q\(state \d, action \d\) is (-?[\d.]+); it should be", finding.message)
    assert shown or (seed and finding.withheld)
    if fitted := re.search(r"Yours fits .* = (-?[\d.]+)\.$", finding.message):
        assert float(fitted[1]) == pytest.approx(float(shown[1]), abs=0.06)


@pytest.mark.parametrize("tolerance", [0.001, 0.25])
@pytest.mark.parametrize("name", ["0.6", "mean", "endless"])
def test_bugs_are_named_at_any_tolerance(name, tolerance):
    code, options = BUGS[name]
    assert codes(check(Table(**options), tolerance=tolerance)) == [code]


def test_evidence_comes_from_the_published_chain_and_adds_up():
    message = check(Sweeping(1, fixed_gamma(0.9))).findings[0].message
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


UNKNOWN_BUGS = {
    "negated": {"report": lambda t, q: -q},
    "shifted": {"report": lambda t, q: q + 0.4},
    "squashed": {"report": lambda t, q: 2 * np.tanh(q)},
    "states reversed": {"report": lambda t, q: q[::-1]},
    "subtracts": {"target": discounted(lambda t, s, s2: -t.gamma * max(t.q[s2]))},
    "first action": {"target": discounted(lambda t, s, s2: t.gamma * t.q[s2][0])},
    "size of reward": {"target": lambda t, s, r, s2, end: abs(r) + (not end) * t.gamma * max(t.q[s2])},
    "blend": {"target": lambda t, s, r, s2, end: 0.7 * (r + (not end) * t.gamma * max(t.q[s2]))},
    "two bugs": {"target": discounted(lambda t, s, s2: 0.2 * min(t.q[s2])), "report": lambda t, q: 3 * q},
}


@pytest.mark.parametrize("name", UNKNOWN_BUGS)
def test_an_unknown_bug_is_not_guessed(name):
    for seed in range(3):
        assert codes(check(Table(**UNKNOWN_BUGS[name]), seed)) == ["unexplained-values"]


def test_values_that_grow_for_another_reason_are_not_put_down_to_the_discount():
    summed = discounted(lambda t, s, s2: t.gamma * sum(t.q[s2]))
    for rate in (0.02, 0.5):
        assert codes(check(Table(rate, summed)))[-1] in ("diverging-values", "unexplained-values")


def test_a_learner_that_creeps_toward_the_right_values_is_not_said_to_discount_twice():
    def creeping(t, s, s2):
        return t.gamma ** (2 - 0.04 * np.log2(t.seen / 1500 + 1e-3)) * max(t.q[s2])

    assert codes(check(Table(target=discounted(creeping)))) == ["still-converging"]


def test_a_saturated_tanh_is_named_though_its_values_fit_no_update():
    outcome = check(Table(0.05, report=lambda self, q: np.tanh(5 * q + 1)))
    assert codes(outcome) == ["clipped-output"]
    assert "ends in tanh" in outcome.findings[0].message and "(1 − GAMMA) / 2" in outcome.findings[0].hint


@pytest.mark.parametrize("name", ["mean", "0.97", "endless", "tanh", "int", "scaled", "no axis"])
def test_a_plain_bug_is_told_after_little_experience(name):
    learner = Table(**BUGS[name][1])
    assert codes(check(learner, transitions=100_000)) == [BUGS[name][0]]
    assert sum(len(sent) for rounds in learner.sent for sent in rounds) <= 5000


def test_a_bug_that_a_late_target_network_mimics_is_waited_for_on_one_chain():
    outcome = check(Table(target=fixed_gamma(0)), transitions=100_000)
    assert [chain["transitions"] for chain in outcome.metrics["chains"]] == [53_248, 256, 256, 256]


def test_values_that_never_change_are_waited_for_on_one_chain():
    outcome = check(Table(rate=0, start=0.1), transitions=20_000)
    assert [chain["transitions"] for chain in outcome.metrics["chains"]] == [20_000, 1024, 1024, 1024]


@pytest.mark.parametrize("start", [0.0, 1.0])
def test_a_target_network_that_is_refreshed_late_passes(start):
    def frozen(t, s, s2):
        if t.seen % 1500 == 1:
            t.frozen = [max(row) for row in t.q]
        return t.gamma * t.frozen[s2]

    assert check(Table(1, discounted(frozen), start=start), transitions=15_000, hidden=1).status == "passed"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rate", "expected"), [(2.2, []), (40, ["bad-reply"])])
def test_values_that_blow_up(rate, expected):
    outcome = check(Table(rate))
    assert codes(outcome) == [*expected, "diverging-values"]
    assert outcome.credit == 0


def test_a_network_that_has_learned_only_a_rough_shape_goes_to_review():
    class Additive(Table):
        """A part for the state plus a part for the action, as a young network with the action as an input."""

        def learn(self, transitions):
            _, _, r, s2, end = np.unique(transitions, axis=0).T
            for _ in range(20):
                goal = (r + (1 - end) * self.gamma * np.max(self.q, axis=1)[s2.astype(int)]).reshape(-1, 2)
                self.q = goal.mean(axis=0) + goal.mean(axis=1, keepdims=True) - goal.mean()

    outcome = check(Additive())
    assert [(f.code, f.severity) for f in outcome.findings] == [("still-converging", "review")]
    assert [chain["transitions"] for chain in outcome.metrics["chains"][1:]] == [3000] * 3
