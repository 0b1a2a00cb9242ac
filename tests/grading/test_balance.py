import numpy as np
import pytest
from msgspec.structs import replace

from qgrader.assignment import BalanceRules
from tests.grading.agents import BY_HAND, GAINS, NO_CHAIN, grade, model_json, points, program
from tests.support import codes, only


def model_only(tmp_path, gains, assignment=NO_CHAIN):
    return grade(tmp_path, {"main.py": "", "model.json": model_json(gains)}, assignment).check("balance")


def test_pushing_by_angle_alone_earns_nothing(tmp_path):
    balance = model_only(tmp_path, [0, 0, 1, 0])
    assert (round(balance.metrics["mean_seconds"], 2), balance.points) == (0.82, 0)


@pytest.mark.parametrize(
    ("gains", "cause"),
    [
        ([0, 0, 0, 0], "one-action-only"),
        ([-gain for gain in GAINS], "pushes-wrong-way"),
        ([-1, -0.5, 20, 3], "drifts-off-track"),
        ([0, 0, 1, 0], "falls-early"),
    ],
)
def test_names_why_it_fell(tmp_path, gains, cause):
    balance = model_only(tmp_path, gains, replace(NO_CHAIN, balance=BalanceRules(target_seconds=10)))
    assert [finding.code for finding in balance.findings if finding.severity == "error"] == [cause]
    assert "model-played" in codes(balance)


def test_says_when_falling_states_are_valued_higher(tmp_path):
    balance = grade(tmp_path, {"main.py": "", "model.json": model_json([0, 0, 1, 0], -4)}).check("balance")
    assert balance.metrics["good_state_value"] < balance.metrics["bad_state_value"]
    assert "bad-states-valued-higher" in codes(balance)


def test_a_crash_ends_the_episodes_there(tmp_path):
    crash_at_three_seconds = program("", BY_HAND, "assert count <= 150")
    assignment = replace(NO_CHAIN, points=only(balance=40))
    report = grade(tmp_path, {"main.py": crash_at_three_seconds, "model.json": None}, assignment)
    assert points(report)["balance"] == round(40 * (3 - 1) / (4.75 - 1), 2)
    assert codes(report) == ["crashed"]


def test_nothing_after_the_target_affects_points(tmp_path):
    assignment = replace(NO_CHAIN, balance=BalanceRules())
    balance = grade(tmp_path, {"main.py": program(each_act="assert count <= 250")}, assignment).check(
        "balance"
    )
    assert (balance.status, balance.points, balance.findings[0].severity) == ("passed", 40, "warning")


def test_a_close_result_gets_more_episodes_and_then_review(tmp_path):
    gains = [0, 0, 1, 0.015]
    many = BalanceRules(episodes=1000, target_seconds=1.2)
    seconds = np.array(model_only(tmp_path, gains, replace(NO_CHAIN, balance=many)).metrics["seconds"])
    targets = np.arange(1.1, 10, 0.01)
    closest = min(targets, key=lambda target: abs(np.minimum(seconds, target).mean() - 0.95 * target))
    balance = model_only(
        tmp_path, gains, replace(NO_CHAIN, balance=BalanceRules(target_seconds=float(closest)))
    )
    assert balance.metrics["seconds"] == seconds.tolist()
    assert "borderline" in codes(balance)


def test_a_clear_result_stops_at_the_set_episodes(tmp_path):
    assert model_only(tmp_path, GAINS).metrics["episodes"] == 100
