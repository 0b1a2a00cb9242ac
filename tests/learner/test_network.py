import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.checks.learner.network import Game, check_network
from tests.learner.agents import Agent, Table, by_hand, run
from tests.support import codes


def linear(self, totals):
    return totals, 1


def relu(self, totals):
    return totals.clip(0), totals > 0


class Oracle(Agent):
    """Knows the true values, and gives a set share of what a linear fit leaves over as its error."""

    def __init__(self, ratio, shift=0.0):
        super().__init__(fails=("time-limit", 200), practise=lambda self: None)
        self.ratio, self.shift = ratio, shift

    def values(self, states):
        game = Game(0)
        terms = np.column_stack([states, np.ones(len(states))])
        plane = terms @ np.linalg.lstsq(terms[: len(game.fresh)], game.values(game.fresh))[0]
        return (self.ratio * plane + (1 - self.ratio) * game.values(states) + self.shift) * bool(self.steps)


@given(st.integers(0, 2**128))
def test_the_game_keeps_the_protocols_promises(seed):
    game = Game(seed)
    rows = game.transitions(game.states(200))
    states, actions, rewards, following, ends = (
        rows[:, :12],
        rows[:, 12],
        rows[:, 13],
        rows[:, 14:26],
        rows[:, 26],
    )
    assert np.abs(rows).max() <= 1 and np.abs(game.values(states)).max() < 0.7
    targets = rewards + 0.5 * (1 - ends) * game.values(following).max(axis=1)
    assert targets == pytest.approx(game.values(states)[np.arange(200), actions.astype(int)], abs=0.001)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"bend": relu},
        {"predict": lambda self, states: self.values(states).round(2)},
        {"sample": lambda self: Agent.sample(self)[: 32 * (len(self.rows) >= 1000)]},
    ],
)
def test_a_network_passes_in_few_steps(style, seed):
    agent = Agent(seed=seed, **style)
    outcome = run(check_network, agent, seed)
    assert (outcome.status, outcome.findings, agent.allowed) == ("passed", [], [60])
    assert agent.steps == outcome.metrics["steps"] <= 1024


def test_a_slip_in_the_max_is_not_charged_a_second_time():
    assert run(check_network, Agent(future=lambda self, values: values.min(axis=1))).status == "passed"
    assert run(check_network, Oracle(0.1, shift=0.4)).status == "passed"


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        (Table(), "lookup table does"),
        (Table(bins=2), "lookup table does"),
        (Table(bins=3, width=3), "table over a grid"),
        (Agent(bend=linear), "exactly linear"),
        (Agent(bend=linear, predict=lambda self, states: self.values(states).round(4)), "exactly linear"),
    ],
)
def test_tables_and_linear_models_are_told_so_early(agent, said):
    outcome = run(check_network, agent, seed=3)
    assert (outcome.status, codes(outcome), outcome.credit) == ("failed", ["does-not-generalise"], 0)
    assert said in outcome.findings[0].message
    assert agent.steps == 1024


def test_a_table_earns_nothing_even_where_it_beats_the_linear_fit():
    def coarse(self, states):
        return Game(0).values(np.sign(states) / 2) * 0.7071 * bool(self.steps)

    outcome = run(check_network, Agent(practise=lambda self: None, values=coarse))
    assert outcome.metrics["ratio"] < 0.95
    assert (codes(outcome), outcome.credit) == (["does-not-generalise"], 0)


def test_the_recipe_shows_the_fault_by_hand():
    finding = run(check_network, Table()).findings[0]
    assert by_hand(finding, Agent())[0][:, 0] == pytest.approx([0.5, -0.5, 0.5], abs=0.15)
    assert not by_hand(finding, Table(batch=1))[0].any()


@pytest.mark.parametrize(("ratio", "credit"), [(0.49, None), (0.51, 0.98), (0.75, 0.5), (1.0, 0), (1.2, 0)])
def test_credit_falls_from_half_the_linear_fits_error_to_all_of_it(ratio, credit):
    outcome = run(check_network, Oracle(ratio))
    assert outcome.status == ("passed" if credit is None else "failed")
    assert outcome.credit == pytest.approx(credit or 0, abs=1e-6)


@pytest.mark.parametrize("rate", [1e-6, 1e-4])
def test_a_slow_network_is_never_accused(rate):
    outcome = run(check_network, Agent(rate, batch=1, fails=("time-limit", 2100)))
    assert codes(outcome) == ["time-limit", "still-converging"]
    assert outcome.findings[1].severity == "review"


def test_values_that_never_moved_earn_nothing_even_if_they_are_right():
    knows = Agent(practise=lambda self: None, values=lambda self, states: Game(0).values(states))
    outcome = run(check_network, knows)
    assert (outcome.status, codes(outcome), outcome.credit) == ("failed", ["not-learning"], 0)


def test_a_learner_that_waits_for_a_full_buffer_gets_one_before_it_is_blamed():
    agent = Agent(practise=lambda self: None)
    assert codes(run(check_network, agent)) == ["not-learning"]
    assert len(agent.rows) == agent.memory


def test_values_that_blow_up():
    agent = Agent(practise=lambda self: None, values=lambda self, x: np.sin(x[:, :2]) * self.steps)
    assert codes(run(check_network, agent)) == ["diverging-values"]


def test_a_bug_that_chain_has_shown_is_not_waited_out():
    agent = Agent(batch=1, fit=lambda self, x, a, targets: Agent.fit(self, -x[:, ::-1], a, targets))
    outcome = run(check_network, agent, obstacle=lambda: "trains-on-next-state")
    assert (codes(outcome), agent.steps) == (["does-not-generalise"], 1024)
    assert "Mend `trains-on-next-state` first" in outcome.findings[0].hint


@pytest.mark.parametrize("after", [0, 70])
def test_a_crash_is_the_only_finding(after):
    assert codes(run(check_network, Agent(fails=("crashed", after)))) == ["crashed"]


def test_the_seed_decides_the_game_and_the_report_holds_no_state():
    first, again, other = (run(check_network, Agent(), seed) for seed in (7, 7, 8))
    assert msgspec.json.encode(first) == msgspec.json.encode(again) != msgspec.json.encode(other)
    assert set(first.metrics) == {"steps", "ratio", "pass_ratio", "points", "ratios"}
    true, predicted = np.array(first.metrics["points"]).T
    assert (np.diff(true) >= 0).all() and np.corrcoef(true, predicted)[0, 1] > 0.8
