import numpy as np
import pytest

from qgrader.checks.learner.replay import check_replay
from tests.learner.agents import Agent, Table, by_hand, run
from tests.support import codes


def evict_at_random(self, transitions):
    room = self.memory - len(self.rows)
    self.rows = np.concatenate([self.rows, transitions[:room]])
    self.rows[self.dice.integers(self.memory, size=len(transitions[room:]))] = transitions[room:]


def empty_when_full(self, rows):
    return rows[(len(rows) - 1) // self.memory * self.memory :]


def train_at_once(self, transitions):
    Agent.remember(self, transitions)
    self.fit(
        transitions[:, : self.inputs],
        transitions[:, self.inputs].astype(int),
        transitions[:, self.inputs + 1],
    )


BUGS = {
    "newest": ("replay-not-random", 0, {"sample": lambda self: self.rows[-self.batch :]}),
    "oldest": ("replay-not-random", 0, {"sample": lambda self: self.rows[: self.batch]}),
    "too small": ("replay-not-random", 0, {"keep": lambda self, rows: rows[-300:]}),
    "last request": ("replay-not-random", 0, {"remember": lambda self, rows: setattr(self, "rows", rows)}),
    "emptied": ("replay-not-random", 0.5, {"keep": empty_when_full}),
    "unbounded": ("replay-unbounded", 0.5, {"keep": lambda self, rows: rows}),
    "twice the size": ("replay-unbounded", 0.5, {"keep": lambda self, rows: rows[-2 * self.memory :]}),
    "random eviction": ("replay-unbounded", 0.5, {"remember": evict_at_random}),
    "refuses": ("replay-drops-newest", 0.5, {"keep": lambda self, rows: rows[: self.memory]}),
    "never trains": ("not-learning", 0, {"practise": lambda self: None}),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "make",
    [
        Agent,
        Table,
        lambda: Table(rate=0.01, batch=4),
        lambda: Agent(keep=lambda self, rows: rows[-1000:]),
        lambda: Agent(future=lambda self, values: values.min(axis=1) + 5),
    ],
)
def test_a_right_buffer_passes(make, seed):
    agent = make()
    outcome = run(check_replay, agent, seed)
    assert (outcome.status, outcome.findings, agent.allowed) == ("passed", [], [60])
    assert outcome.metrics["kept"] == pytest.approx([1] * 8, abs=0.41)


@pytest.mark.parametrize("learner", [Agent, Table])
@pytest.mark.parametrize("name", BUGS)
def test_each_bug_gets_its_name_and_its_credit_in_few_steps(name, learner):
    code, credit, bug = BUGS[name]
    agent = learner(**bug)
    outcome = run(check_replay, agent, seed=5)
    assert (outcome.status, codes(outcome), outcome.credit) == ("failed", [code], credit)
    assert agent.steps < 3000


@pytest.mark.parametrize("name", ["newest", "oldest", "unbounded", "refuses"])
def test_the_recipe_shows_the_fault_by_hand(name):
    finding = run(check_replay, Table(**BUGS[name][2])).findings[0]
    promised = float(finding.hint.split("near ")[-1].split(",")[0])
    right, wrong = (by_hand(finding, Table(rate=0.01, batch=1, **bug))[0] for bug in ({}, BUGS[name][2]))
    assert abs(right[0, 0] - promised) < 0.1 < 0.3 < abs(wrong[0, 0] - promised)


def test_values_that_jump_between_the_two_rewards_do_not_pass_by_luck():
    agent = Table(rate=1, values=lambda self, x: Table.values(self, x) * (1 if self.steps == 32 else 0))
    assert run(check_replay, agent, obstacle=lambda: "any").status == "failed"


def test_a_learner_without_a_buffer_does_not_pass():
    online = Table(remember=train_at_once, practise=lambda self: None)
    assert codes(run(check_replay, online)) == ["replay-not-random"]
    unseen = run(check_replay, Table(remember=train_at_once))
    assert [(finding.code, finding.severity) for finding in unseen.findings] == [
        ("trains-in-remember", "review")
    ]
    assert (unseen.status, unseen.credit) == ("failed", 0)


@pytest.mark.parametrize("make", [Agent, Table])
def test_a_slow_learners_buffer_is_not_blamed(make):
    outcome = run(check_replay, make(rate=1e-5, batch=1, fails=("time-limit", 2000)))
    assert (codes(outcome), outcome.credit) == (["time-limit", "still-converging"], 0)


def test_a_network_that_can_learn_only_one_state_is_not_told_of_its_buffer():
    def first_state_alone(self, states):
        return Table.values(self, states) * states[:, :1]

    outcome = run(check_replay, Table(predict=first_state_alone), obstacle=lambda: "any")
    assert codes(outcome) == ["not-learning"]


def test_a_network_that_is_stuck_once_gets_a_second_trial():
    class Unlucky(Table):
        trials = 0

        def agent(self, *shape):
            super().agent(*shape)
            self.trials += 1
            self.rate = 1e-9 if self.trials in (1, 3) else 0.1

    assert run(check_replay, Unlucky()).status == "passed"


def test_the_report_is_the_same_whatever_the_secret_rewards():
    outcomes = [run(check_replay, Table(**BUGS["refuses"][2]), seed) for seed in range(3)]
    assert outcomes[0] == outcomes[1] == outcomes[2]
    assert outcomes[0].metrics["kept"] == [-1] * 8


def test_a_state_that_is_right_by_chance_does_not_hide_the_end_in_use():
    def oldest_is_lucky_at_first(self, states):
        values = Table.values(self, states)
        if self.steps > 256 and self.rows[0, 0] and values.any():
            values[0, 0] = self.rows[0, 9]
        return values

    outcome = run(check_replay, Table(predict=oldest_is_lucky_at_first, **BUGS["newest"][2]))
    assert codes(outcome) == ["replay-not-random"] and "only the newest" in outcome.findings[0].message
