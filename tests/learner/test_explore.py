import numpy as np
import pytest

from qgrader.checks.learner.explore import check_explore
from tests.chain.learners import fault
from tests.learner.agents import Agent, Table, run
from tests.support import codes


def at_rate(change):
    return {"explores": lambda self, epsilon, count: self.dice.random(count) < change(epsilon)}


def one_coin(self, epsilon, count):
    return self.dice.random() < epsilon


def unknown(self, *_):
    raise fault("bad-reply")


STYLES = {
    "plain": {},
    "never the best": {"anything": lambda self, best: (best + self.dice.integers(1, 3, len(best))) % 3},
    "one coin a request": {"explores": one_coin},
    "one action too": {"explores": one_coin, "anything": lambda self, best: self.dice.integers(3)},
    "whole percents": at_rate(lambda epsilon: epsilon + 0.01),
    "cannot train yet": {"remember": unknown, "values": lambda self, x: x * 0.1 + (0, 1, 0.9)},
    "rounded values": {
        "predict": lambda self, x: self.values(x).round(1),
        "greedy": lambda self, x: self.values(x).argmax(axis=1),
    },
}
BUGS = {
    "greedy": ("never-explores", 0, at_rate(lambda epsilon: 0)),
    "fixed": ("wrong-exploration-rate", 0.5, at_rate(lambda epsilon: 0.1)),
    "floor": ("wrong-exploration-rate", 0.5, at_rate(lambda epsilon: max(epsilon, 0.1))),
    "halved": ("wrong-exploration-rate", 0.5, at_rate(lambda epsilon: epsilon / 2)),
    "squared": ("wrong-exploration-rate", 0.5, at_rate(lambda epsilon: epsilon**2)),
    "inverted": ("wrong-exploration-rate", 0.5, at_rate(lambda epsilon: 1 - epsilon)),
    "whole number": ("wrong-exploration-rate", 0.5, at_rate(int)),
    "round rates": ("wrong-exploration-rate", 0.5, at_rate(lambda e: e * (e in (0.25, 0.5, 1)))),
    "random": ("not-greedy", 0, at_rate(lambda epsilon: 1)),
    "argmin": ("not-greedy", 0, {"greedy": lambda self, x: self.predict(x).argmin(axis=1)}),
    "two values": ("not-greedy", 0, {"greedy": lambda self, x: self.predict(x)[:, :2].argmax(axis=1)}),
    "constant": ("not-greedy", 0, {"greedy": lambda self, x: np.zeros(len(x), int)}),
    "dropout": (
        "not-greedy",
        0,
        {"predict": lambda self, x: self.values(x) * (self.dice.random(x.shape) > 0.3)},
    ),
    "two actions": (
        "action-never-tried",
        0.5,
        {"anything": lambda self, b: self.dice.integers(2, size=len(b))},
    ),
    "the next one": ("action-never-tried", 0.5, {"anything": lambda self, best: (best + 1) % 3}),
}


@pytest.mark.parametrize("style", STYLES)
def test_every_honest_style_passes(style):
    for seed in range(4):
        outcome = run(check_explore, Agent(seed=seed, **STYLES[style]), seed)
        assert (outcome.status, outcome.findings) == ("passed", [])


def test_a_plain_program_is_asked_little_and_the_secret_rate_stays_out():
    agent = Agent()
    rates = run(check_explore, agent, seed=9).metrics["rates"]
    assert agent.requests <= 15
    assert [rate["asked"] for rate in rates] == [0, 0.25, 0.5, 1]
    assert [rate["seen"] for rate in rates] == pytest.approx([0, 0.25, 0.5, 1], abs=0.15)


@pytest.mark.parametrize("name", BUGS)
def test_each_bug_gets_its_name_and_its_credit(name):
    code, credit, bug = BUGS[name]
    for seed in range(4):
        outcome = run(check_explore, Agent(seed=seed, **bug), seed)
        assert (outcome.status, codes(outcome), outcome.credit) == ("failed", [code], credit)


def test_a_fault_at_the_secret_rate_does_not_give_it_away():
    message = run(check_explore, Agent(**BUGS["round rates"][2]), seed=4).findings[0].message
    assert message == "You explore as told at round rates such as 0.25 and 0.5, but not at a rate in between."


def test_tied_values_are_trained_apart():
    assert run(check_explore, Table()).status == "passed"
    assert codes(run(check_explore, Table(**BUGS["constant"][2]))) == ["not-greedy"]


def test_values_that_stay_tied_earn_nothing():
    assert codes(run(check_explore, Table(rate=0))) == ["not-learning"]
    assert codes(run(check_explore, Table(remember=unknown))) == ["bad-reply"]


def test_a_network_that_prefers_the_left_out_action_everywhere_is_taught_another():
    def leaning(self, states):
        return Agent.values(self, states) * (1 if self.updates else 0.01) + (0, 0, 0.1)

    assert codes(run(check_explore, Agent(predict=leaning, **BUGS["two actions"][2]))) == [
        "action-never-tried"
    ]
    assert run(check_explore, Agent(predict=leaning)).status == "passed"
