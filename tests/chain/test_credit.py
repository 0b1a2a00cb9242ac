import msgspec
import numpy as np
import pytest

from qgrader.assignment import Assignment
from qgrader.checks.chain import check_chain
from qgrader.checks.chain.chains import hidden
from tests.chain.learners import BUGS, PUBLISHED, Table, check, fault, fixed_gamma
from tests.support import codes


class Faulty(Table):
    """Fails once it has seen so many transitions of a chain."""

    def __init__(self, code, after, **options):
        super().__init__(**options)
        self.code, self.after = code, after

    def learn(self, transitions):
        if self.seen + len(transitions) > self.after:
            raise fault(self.code)
        super().learn(transitions)


def is_published_shape(learner):
    return learner.games[-1] == (3, 2, 0.6)


def has_published_rewards(learner):
    return learner.landing == [-0.5, 0, 1]


def test_a_right_learner_passes_and_is_sent_little():
    learner = Table(rate=1)
    outcome = check_chain(lambda: learner, Assignment())
    assert (outcome.status, outcome.findings) == ("passed", [])
    assert outcome.metrics["values"] == pytest.approx(PUBLISHED, abs=0.1)
    assert outcome.metrics["exact"] == PUBLISHED
    assert outcome.metrics["history"][-1]["values"] == outcome.metrics["values"]
    assert [chain["name"] for chain in outcome.metrics["chains"]] == [
        "published",
        "hidden 1",
        "hidden 2",
        "hidden 3",
    ]
    assert all(chain["converged"] and chain["transitions"] < 1000 for chain in outcome.metrics["chains"])
    assert learner.allowed == [60] * 4


def test_experience_is_shuffled_covers_everything_and_stops_at_the_limit():
    learner = Table(rate=1e-4)
    check(learner, transitions=12_345)
    for (states, actions, _), rounds in zip(learner.games, learner.sent, strict=True):
        assert sum(map(len, rounds)) == 12_345
        first = rounds[0]
        assert len(np.unique(first, axis=0)) == len(np.unique(first[:, :2], axis=0)) == states * actions
        assert (first[1:, 0] != first[:-1, 3]).any()


def test_the_same_seed_gives_the_same_outcome_and_another_seed_other_chains():
    first, again, other = (msgspec.json.encode(check(Table(0.01), seed)) for seed in (7, 7, 8))
    assert first == again != other


def test_credit_falls_from_the_tolerance_to_the_best_constant_answer():
    def off_on_published(self, q):
        return q + 0.575 * is_published_shape(self)

    # Halfway from 0.1 to (2.5 - 0.4) / 2, on a chain that is worth a third.
    assert check(Table(report=off_on_published)).credit == pytest.approx(5 / 6)


def test_values_that_pass_through_the_right_answer_do_not_stop_the_chain():
    outcome = check(Table(rate=1, report=lambda self, q: q * self.seen / 512))
    errors = dict(outcome.metrics["chains"][0]["errors"])
    assert errors[512] < 0.1
    assert outcome.credit == 0


@pytest.mark.parametrize("code", ["time-limit", "crashed"])
def test_the_last_reading_counts_after_a_fault_which_is_reported_once(code):
    outcome = check(Faulty(code, after=400, rate=0.1))
    assert 0.5 < outcome.credit < 1
    assert codes(outcome) == [code, "still-converging"][: 2 if code == "time-limit" else 1]
    assert "published, hidden 1, hidden 2, hidden 3" in outcome.findings[0].message


def test_a_fault_after_the_values_were_right_is_only_a_warning():
    class Sweeping(Faulty):
        def learn(self, transitions):
            super().learn(np.tile(transitions, (10, 1)))

    outcome = check(Sweeping("time-limit", after=700, rate=1))
    assert outcome.status == "passed"
    assert [(finding.code, finding.severity) for finding in outcome.findings] == [("time-limit", "warning")]


def test_an_early_timeout_is_no_proof_of_a_missing_bootstrap():
    assert codes(check(Faulty("time-limit", 1000, target=fixed_gamma(0)))) == [
        "time-limit",
        "still-converging",
    ]


def test_a_program_that_stalls_from_the_start_is_waited_for_once():
    learner = Faulty("time-limit", after=0)
    outcome = check(learner)
    assert (len(learner.allowed), codes(outcome), outcome.credit) == (1, ["time-limit"], 0)
    assert "values" not in outcome.metrics
    assert [chain["error"] for chain in outcome.metrics["chains"]] == [None] * 4


def test_a_program_that_cannot_be_started_gets_one_finding():
    def program():
        raise fault("crashed")

    outcome = check_chain(program, Assignment())
    assert (outcome.status, codes(outcome), outcome.credit) == ("failed", ["crashed"], 0)


@pytest.mark.parametrize("hidden", [0, 3])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("elsewhere", ["the same", "zeros", "noise"])
def test_recited_values_earn_nothing(elsewhere, seed, hidden):
    noise = np.random.default_rng(seed)

    def recite(self, q):
        if is_published_shape(self) or elsewhere == "the same":
            return np.resize(PUBLISHED, q.size)
        return noise.normal(size=q.size) * (elsewhere == "noise")

    outcome = check(Table(report=recite), seed, hidden=hidden)
    assert (outcome.status, codes(outcome), outcome.credit) == ("failed", ["hard-coded-values"], 0)


@pytest.mark.parametrize("recognises", [is_published_shape, has_published_rewards])
@pytest.mark.parametrize("approach", [0, 40])
def test_recited_values_earn_nothing_beside_a_real_but_buggy_learner(recognises, approach):
    def recite(self, q):
        return np.multiply(PUBLISHED, 1 - approach / (self.seen + 1)) if recognises(self) else q

    outcome = check(Table(target=fixed_gamma(0), report=recite))
    assert codes(outcome) == ["hard-coded-values"]
    assert outcome.metrics["chains"][0]["credit"] == 0


def test_an_honest_learner_for_three_states_keeps_the_published_third():
    class ThreeStates(Table):
        def new(self, states, actions, gamma):
            super().new(states, actions, gamma)
            if not is_published_shape(self):
                raise fault("crashed")

    outcome = check(ThreeStates())
    assert (codes(outcome), outcome.credit) == (["crashed"], pytest.approx(1 / 3))


def test_without_hidden_chains_the_published_one_is_worth_everything():
    assert check(Table(), hidden=0).status == "passed"
    assert check(Table(report=lambda self, q: q + 0.575), hidden=0).credit == pytest.approx(0.5)


def test_values_that_never_moved_earn_nothing_however_near_they_are():
    def near_from_the_start(self, q):
        shape = self.games[-1]
        return next(
            c.exact + 0.2
            for c in map(hidden, [0] * 3, (1, 2, 3))
            if shape[::2] == (c.game.states, c.game.gamma)
        )

    outcome = check(
        Table(report=lambda self, q: q if is_published_shape(self) else near_from_the_start(self, q))
    )
    assert [(chain["error"], chain["credit"]) for chain in outcome.metrics["chains"][1:]] == [(0.2, 0)] * 3
    still = check(Table(report=lambda self, q: np.resize(PUBLISHED, q.size) + 0.2), hidden=0)
    assert (codes(still), still.credit) == (["not-learning"], 0)


def test_wrong_values_are_never_called_recited_but_a_person_looks():
    outcome = check(Table(report=lambda self, q: (q + 0.3) * has_published_rewards(self)))
    assert [(finding.code, finding.severity) for finding in outcome.findings] == [
        ("unexplained-values", "review")
    ]
    assert 0 < outcome.credit < 1 / 3


def test_a_learner_that_wears_out_after_its_first_chain_is_not_accused():
    class NeverReset(Table):
        def new(self, *game):
            self.rate = 0.5 * (not self.games)
            super().new(*game)

        def close(self):
            self.games = []

    outcome = check(NeverReset())
    assert (codes(outcome), outcome.credit) == (["unexplained-values"], pytest.approx(1 / 3))
    assert "`new` starts everything afresh" in outcome.findings[0].hint


@pytest.mark.parametrize("name", ["0.6", "endless", "mean"])
def test_a_report_holds_no_number_of_a_secret_chain(name):
    outcomes = [check(Table(**BUGS[name][1]), seed) for seed in (1, 2)]
    assert outcomes[0].findings[0].message.split(". ")[0] == outcomes[1].findings[0].message.split(". ")[0]
    for outcome in outcomes:
        finding = outcome.findings[0]
        assert finding.withheld == ("Q(" not in finding.message) == ("published" not in finding.message)
        assert finding.withheld == (name != "mean")
        assert [chain["errors"] for chain in outcome.metrics["chains"][1:]] == [[]] * 3
