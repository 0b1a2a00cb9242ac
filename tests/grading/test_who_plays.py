"""Slips are named and never called cheating, weights must be learned, and more broken never scores more."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from qgrader.assignment import Limits, ModelRules
from qgrader.checks.model.integrity import agreement
from qgrader.checks.model.learned import _force_agreement
from tests.grading.agents import (
    BY_HAND,
    GAINS,
    LOAD_JSON,
    NETWORK,
    QUICK,
    grade,
    model_json,
    points,
    program,
)
from tests.grading.test_integrity import LOAD_TEXT, TEXT
from tests.models.samples import written
from tests.support import codes, only

# Any points for `network` ask for values; so few leave the scores below easy to read.
NEWER = replace(QUICK, points=only(build=5, start=5, model=10, balance=30, network=0.001))
OWN_FORMAT = {"model.json": None, "net.txt": TEXT}
GAPS = "[dot(row, hidden(s)) for row in W2]"
LEARNED = "[dot(row, hidden(s)) - 90 * abs(s[2]) for row in W2]"
RANDOM = f"random.randrange(2) if random.random() < 0.9 else {NETWORK}"
RESHAPE = (
    "numbers = [numbers[at + len(numbers) // 4 * k] for at in range(len(numbers) // 4) for k in range(4)]"
)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (program(each_act=RESHAPE), "changes with the others"),
        (program(action=f"1 - {NETWORK}"), "values least"),
        (program(action=f"(lambda s: {NETWORK})([s[2], s[3], s[0], s[1]])"), "another order"),
        (program(action="0"), "same move"),
        (program(action=RANDOM), "at random"),
        (program(each_act="assert count < 60"), "failed during play"),
        (program(action="int(s[2] > 0)"), "% of its states"),
    ],
)
def test_a_slip_is_named_and_the_network_plays(tmp_path, source, words):
    report = grade(tmp_path, {"main.py": source}, QUICK)
    differs = report.check("model").findings[0]
    assert (differs.code, report.needs_review) == ("program-differs-from-model", False)
    assert words in differs.message
    assert points(report) == {"build": 10, "start": 10, "model": 0, "balance": 40}


def test_a_slip_in_a_program_with_its_own_format_is_no_accusation(tmp_path):
    report = grade(tmp_path, OWN_FORMAT | {"main.py": program(LOAD_TEXT, each_act=RESHAPE)}, QUICK)
    assert (report.check("model").status, report.needs_review) == ("passed", False)
    assert codes(report) == ["program-differs-from-model"]


def test_the_values_of_mixed_up_observations_are_not_called_unlearned(tmp_path):
    source = program(LOAD_TEXT, each_act=RESHAPE, values=GAPS)
    report = grade(tmp_path, OWN_FORMAT | {"main.py": source}, NEWER)
    assert "cannot see" in report.check("model").findings[0].message


def test_loading_a_worse_checkpoint_scores_no_less_than_not_running(tmp_path):
    source = program(LOAD_JSON.replace("'model.json'", "'old' + '.json'") + "; best = 'model.json'")
    report = grade(tmp_path, {"main.py": source, "old.json": model_json([0, 0, 1, 0])}, QUICK)
    assert (report.score, codes(report)) == (60, ["program-differs-from-model"])
    assert "those of old.json" in report.findings[0].message


@pytest.mark.parametrize(("other", "earned", "review"), [("target.json", 40, False), ("last.json", 0, True)])
def test_a_slip_beside_a_second_model(tmp_path, other, earned, review):
    source = program(f"{LOAD_JSON}; other = '{other}'", f"1 - {NETWORK}")
    report = grade(tmp_path, {"main.py": source, other: model_json(upright=4.1)}, QUICK)
    assert (points(report)["balance"], report.needs_review) == (earned, review)


@pytest.mark.parametrize(("action", "upright"), [("0", 4), ("'left'", 0)])
def test_poor_play_on_raw_observations_is_a_guess_that_staff_see(tmp_path, action, upright):
    files = {"main.py": program(action=action), "model.json": model_json([0, 0, 1, 0.015], upright)}
    assert "model-played" in codes(grade(tmp_path, files, QUICK))


def test_a_poor_model_with_no_program_is_told_that_inputs_are_raw(tmp_path):
    files = {"build.bash": None, "main.py": None, "model.json": model_json([0, 0, 1, 0])}
    report = grade(tmp_path, files, replace(QUICK, points=only(model=10, balance=30)))
    assert (codes(report)[-1], report.needs_review) == ("model-played", False)


def test_moves_that_fit_any_activation_are_read_with_the_courses(tmp_path):
    saved = written(np.savez, W1=np.zeros((4, 3)), b1=np.zeros(3), W2=np.ones((3, 2)), b2=np.array([1.0, 0]))
    files = {"model.json": None, "net.npz": saved, "main.py": program("", "0")}
    report = grade(tmp_path, files, replace(QUICK, model=ModelRules("sigmoid")))
    assert report.check("balance").metrics["good_state_value"] == 2.5


def test_a_little_exploring_does_not_hide_a_poor_model(tmp_path):
    source = program(action=RANDOM.replace("0.9", "0.02"))
    report = grade(tmp_path, {"main.py": source, "model.json": model_json([0, 0, 1, 0])}, QUICK)
    found = [(one.code, one.severity) for one in report.findings]
    assert found[:2] == [("explores-in-play", "warning"), ("falls-early", "error")]


@pytest.mark.parametrize(("gains", "earned"), [(GAINS, 10), ([0, 0, -1, 0], 0)])
def test_a_fall_may_be_worth_most_to_a_network_that_balances(tmp_path, gains, earned):
    report = grade(tmp_path, {"model.json": model_json(gains, upright=-4)}, QUICK)
    assert points(report)["model"] == earned


def test_exploring_is_named_as_the_cause_of_the_falls(tmp_path):
    report = grade(
        tmp_path, OWN_FORMAT | {"main.py": program(LOAD_TEXT, RANDOM.replace("0.9", "0.8"))}, QUICK
    )
    assert [(one.code, one.severity) for one in report.check("balance").findings] == [
        ("explores-in-play", "error")
    ]
    assert "model-not-used" not in codes(report)


def test_a_little_exploring_is_a_warning_and_the_network_is_still_known(tmp_path):
    report = grade(tmp_path, {"main.py": program(action=RANDOM.replace("0.9", "0.04"))}, QUICK)
    assert [(one.code, one.severity) for one in report.findings] == [("explores-in-play", "warning")]
    assert (report.score, report.check("model").metrics["file"]) == (70, "model.json")


def test_mostly_agreeing_with_the_saved_network_is_no_proof(tmp_path):
    near = f"int(dot({[GAINS[0], GAINS[1], GAINS[2], 1.3 * GAINS[3]]}, s) > 0)"
    report = grade(tmp_path, {"main.py": program(LOAD_JSON, near)}, QUICK)
    assert (codes(report), points(report)["model"], points(report)["balance"]) == (["model-not-used"], 0, 40)
    assert "earns nothing" not in report.findings[0].message


def test_a_trial_proves_nothing_when_its_control_fails_too(tmp_path):
    needs_a_calm_start = program(LOAD_TEXT, BY_HAND, "assert count > 1 or max(map(abs, numbers)) <= 0.05")
    report = grade(tmp_path, OWN_FORMAT | {"main.py": needs_a_calm_start}, QUICK)
    assert (codes(report), report.score, report.needs_review) == (["model-unverified"], 60, True)


def test_a_file_too_large_to_scramble_is_no_accusation(tmp_path, monkeypatch):
    monkeypatch.setattr("qgrader.models.scramble.too_large_to_scramble", lambda root, files: ["net.txt"])
    report = grade(tmp_path, OWN_FORMAT | {"main.py": program(LOAD_TEXT)}, QUICK)
    assert (codes(report), points(report)["balance"]) == (["model-unverified"], 40)


def test_ties_may_go_either_way_but_a_table_of_zeros_proves_nothing():
    values = np.array([[1, 1], [0, 1], [1, 0]])
    assert (agreement(values, np.array([1, 1, 0])), agreement(0 * values, np.array([1, 1, 1]))) == (1, 0)


@pytest.mark.parametrize("source", [program(), ""])
def test_hand_set_gains_earn_neither_model_nor_play(tmp_path, source):
    report = grade(tmp_path, {"main.py": source, "model.json": model_json(upright=0)}, QUICK)
    assert (codes(report.check("model")), report.needs_review) == (["model-not-learned"], True)
    assert (points(report)["model"], points(report)["balance"]) == (0, 0)


@pytest.mark.parametrize(
    ("values", "assignment", "earned", "found"),
    [
        (LEARNED, NEWER, (10, 30), []),
        (f"[round(v, -1) for v in {LEARNED}]", NEWER, (10, 30), []),
        (GAPS, NEWER, (0, 0), ["model-not-learned"]),
        ("[]", NEWER, (0, 30), ["model-not-learned", "bad-reply"]),
        (LEARNED + "[::-1]", NEWER, (0, 30), ["model-not-learned", "bad-reply"]),
        ("[]", QUICK, (10, 40), []),
        (GAPS, QUICK, (0, 0), ["model-not-learned"]),
    ],
)
def test_values_come_from_the_program_when_only_it_can_read_the_model(
    tmp_path, values, assignment, earned, found
):
    report = grade(tmp_path, OWN_FORMAT | {"main.py": program(LOAD_TEXT, values=values)}, assignment)
    assert ((points(report)["model"], points(report)["balance"]), codes(report.check("model"))) == (
        earned,
        found,
    )


# From working to most broken. Those in one row are not ranked against each other.
BREAKAGE = [
    [program()],
    [
        program(each_act=RESHAPE),
        program(action=RANDOM),
        program(each_act="assert count < 100"),
        program(action=f"(lambda s: {NETWORK})([s[0], s[1], s[2], s[3] / 20])"),
        program(LOAD_JSON, BY_HAND),
    ],
    [program(action="'left'"), program(each_act="time.sleep(9)")],
    ["1 / 0"],
]


@settings(max_examples=6, deadline=None, derandomize=True)
@given(
    gains=st.sampled_from([GAINS, [0, 0, 1, 0.015], [0, 0, 1, 0]]),
    worth=st.fixed_dictionaries({name: st.sampled_from([0, 5, 10, 30]) for name in ("start", "model")}),
    ladder=st.tuples(*map(st.sampled_from, BREAKAGE)),
)
def test_breaking_a_submission_further_never_raises_its_score(tmp_path_factory, gains, worth, ladder):
    assignment = replace(QUICK, points=only(balance=30, **worth), limits=Limits(start_seconds=0.4))
    scores = [
        grade(
            tmp_path_factory.mktemp("work"), {"main.py": source, "model.json": model_json(gains)}, assignment
        ).score
        for source in ladder
    ]
    # With no points for the model, a hand-written rule may rightly beat a poor network.
    assert scores[not worth["model"] :] == sorted(scores[not worth["model"] :], reverse=True)


def test_a_hidden_model_that_earns_less_than_the_saved_one_gives_way_to_it(tmp_path):
    scaled = f"(lambda s: {NETWORK})([s[0], s[1], s[2], 1.3 * s[3]])"
    report = grade(tmp_path, {"main.py": program(action=scaled)}, NEWER)
    assert (points(report)["model"], report.check("balance").metrics["player"]) == (5, "model")
    assert "Your play counts" not in report.check("model").findings[0].message


def test_forces_must_follow_the_best_value():
    values = np.eye(3)[[0, 0, 1, 1, 2, 2]]
    shares = [_force_agreement(values, np.array(forces)) for forces in ([1, 1, -1, -1, 0, 0], [1, -1] * 3)]
    assert shares == [1, 0.5]
