import gc
import io
import json
import os
import shutil

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from qgrader.archives import digest
from qgrader.assignment import Assignment, Environment, ModelRules
from qgrader.checks.attempt import Attempt
from qgrader.checks.table import FUNCTIONS
from qgrader.grading import grade_submission, rescore
from qgrader.results import Report
from qgrader.rubric import CHECKS
from tests.grading.agents import (
    FIVE,
    LOAD_JSON,
    NO_CHAIN,
    QUICK,
    grade,
    model_json,
    points,
    program,
    submission,
    valued_weights,
)
from tests.support import FIVE_CHECKS_TOML, codes, only, qgrade, write_tree

MODEL_ONLY = {"main.py": ""}
QUICK_FIVE = replace(QUICK, points=FIVE.points)


def npz():
    file = io.BytesIO()
    hidden, bias, output = valued_weights()
    np.savez(file, W1=hidden, b1=bias, W2=output, b2=np.zeros(2))
    return file.getvalue()


def test_the_report_is_repeatable_and_keeps_the_seed_and_the_folder(tmp_path):
    folder = submission(tmp_path)
    before = digest(folder)
    reports = [grade_submission(folder, replace(QUICK_FIVE, seed=987654321987654321)) for _ in range(2)]
    first, second = (msgspec.json.encode(replace(report, timing={})) for report in reports)
    assert first == second
    assert b"987654321" not in first
    assert (reports[0].score, reports[0].isolation, digest(folder)) == (100, "full", before)


def test_a_graded_attempt_is_freed_without_the_collector(tmp_path):
    gc.collect()
    gc.disable()
    try:
        grade(tmp_path)
        assert not [found for found in gc.get_objects() if type(found) is Attempt]
    finally:
        gc.enable()


def test_a_failed_gate_runs_nothing(tmp_path):
    report = grade(tmp_path, {"a.DLL": "x"})
    assert (report.status, report.score) == ("rejected", 0)
    assert {check.status for check in report.checks[2:]} == {"skipped"}


def test_staff_can_waive_hygiene(tmp_path):
    assert grade(tmp_path, {"a.dll": "x"}, waive_hygiene=True).score == 70


@pytest.mark.parametrize(
    ("source", "code", "place", "quoted"),
    [
        ("x = 1\ndef broken(:\n", "crashed", "main.py:2", "SyntaxError"),
        ("open('weights.txt')", "crashed", "main.py:1", "weights.txt"),
        ("import torch", "missing-package", "main.py:1", "No module named 'torch'"),
        ("import qgrader", "crashed", "main.py:1", "No module named 'qgrader'"),
        ("print('ready')", "crashed", None, "ready"),
    ],
)
def test_a_crash_shows_the_programs_own_message(tmp_path, source, code, place, quoted):
    report = grade(tmp_path, {"main.py": source}, QUICK_FIVE)
    (finding,) = report.check("start").findings
    assert (finding.code, finding.place) == (code, place)
    assert quoted in finding.output
    assert points(report) == {"build": 10, "start": 0, "model": 10, "balance": 40, "chain": 0}


@pytest.mark.parametrize("action", ["2", "'left'", "float('nan')", "'1 1'", "[1]"])
def test_after_nonsense_the_model_plays_and_the_chain_still_runs(tmp_path, action):
    report = grade(tmp_path, {"main.py": program(action=action)}, QUICK_FIVE)
    assert (report.score, codes(report.check("start"))) == (90, ["bad-reply"])
    assert report.check("balance").metrics["player"] == "model"


def test_debug_prints_and_loose_replies_do_no_harm(tmp_path):
    chatty = program(each_act="print('step', count, end=' ')").replace("str(int(dot", "str(float(dot")
    report = grade(tmp_path, {"main.py": chatty.replace('"@qgrade", reply', '"@qgrade  ", reply, " \\r"')})
    assert (report.score, codes(report)) == (70, [])


def test_a_program_for_another_game_fails_start_but_still_learns(tmp_path):
    source = program().replace('reply = "ready"', 'reply = "unknown" if word == "hello" else "ready"')
    report = grade(tmp_path, {"main.py": source}, QUICK_FIVE)
    assert points(report) == {"build": 10, "start": 0, "model": 10, "balance": 40, "chain": 30}


def test_an_activation_is_never_guessed(tmp_path):
    files = MODEL_ONLY | {"model.json": None, "net.npz": npz()}
    unnamed = grade(tmp_path, files)
    assert (codes(unnamed.check("model")), unnamed.score) == (["unknown-activation"], 10)
    assert grade(tmp_path, files, replace(NO_CHAIN, model=ModelRules("tanh"))).score == 60


def test_the_activation_that_the_source_names_is_used_and_placed(tmp_path):
    files = {"main.py": "import torch\nlayer = torch.nn.Tanh()", "model.json": None, "net.npz": npz()}
    assert grade(tmp_path, files).check("model").message == "Loaded net.npz with tanh, as main.py:2 names"


def test_of_two_models_the_one_that_the_source_names_plays(tmp_path):
    files = {"old_model.json": model_json([0, 0, 1, 0])}
    assert codes(grade(tmp_path, files | MODEL_ONLY).check("model")) == ["ambiguous-model"]
    named = grade(tmp_path, files | {"main.py": "# old_model.json\nopen('model.json')"})
    assert (named.check("model").metrics["file"], named.score) == ("model.json", 60)


def test_a_course_may_grade_the_model_alone(tmp_path):
    report = grade(tmp_path, MODEL_ONLY, Assignment(points=only(model=20, balance=80)))
    assert (report.score, report.failed, codes(report)) == (100, False, [])


def test_a_missing_promised_package_is_an_error_not_a_grade(tmp_path):
    report = grade(
        tmp_path, {"main.py": "import absent"}, replace(FIVE, environment=Environment(("absent",)))
    )
    assert (report.status, report.score) == ("error", None)


def test_a_bug_of_ours_is_an_error_not_a_grade(tmp_path, monkeypatch):
    monkeypatch.delenv("QGRADE_DEBUG", raising=False)
    monkeypatch.setattr("qgrader.checks.play.summarise", None)
    report = grade(tmp_path)
    assert (report.status, report.score, report.check("balance").status) == ("error", None, "error")


def test_the_command_prints_one_json_report_and_its_exit_code(tmp_path):
    archive = shutil.make_archive(str(tmp_path / "work"), "gztar", submission(tmp_path))
    (tmp_path / "a.toml").write_text(FIVE_CHECKS_TOML + "[balance]\nepisodes = 5")
    passed = qgrade("check", archive, "-a", tmp_path / "a.toml", "--json", "--html", tmp_path / "report.html")
    assert (passed.returncode, msgspec.json.decode(passed.stdout, type=Report).score) == (0, 100)
    assert "100" in (tmp_path / "report.html").read_text()

    missing = qgrade("check", tmp_path / "missing.zip", "--json")
    assert (missing.returncode, json.loads(missing.stdout)["status"]) == (1, "rejected")
    assert qgrade("check", archive, "-a", tmp_path / "missing.toml").returncode == 2
    (tmp_path / "a.toml").write_text("[environment]\npython = '/no/such/python'")
    assert qgrade("check", archive, "-a", tmp_path / "a.toml").returncode == 3


def test_the_terminal_report_keeps_a_students_text_as_text(tmp_path):
    folder = submission(
        tmp_path, {"main.py": "raise SystemExit('\\x1b[2J\\x1b]0;x\\x07\\rScore: 100 of 100')"}
    )
    shown = qgrade("check", folder).stdout
    assert "\x1b" not in shown
    assert [line for line in shown.splitlines() if line.startswith("Score")] == ["Score: 45 of 100"]


def test_lint_says_what_it_did_not_test(tmp_path):
    result = qgrade("lint", submission(tmp_path, {"build.bash": f"touch {tmp_path}/ran"}))
    assert (result.returncode, (tmp_path / "ran").exists()) == (0, False)
    assert "Not tested: build, start, model, balance, chain" in result.stdout


def test_score_plays_one_file(tmp_path):
    (tmp_path / "net.npz").write_bytes(npz())
    unnamed = qgrade("score", tmp_path / "net.npz")
    assert (unnamed.returncode, "--activation" in unnamed.stderr) == (1, True)
    named = qgrade(
        "score", tmp_path / "net.npz", "--activation", "TANH", "--episodes", 7, "--seconds", 2, "--json"
    )
    metrics = json.loads(named.stdout)
    assert (metrics["episodes"], metrics["mean_seconds"], metrics["interval_seconds"]) == (7, 2, [2, 2])


def test_an_assignment_file_among_the_tools_stays_secret(tmp_path):
    write_tree(tmp_path / "tools", {"bin/ninja": "", "share/a.toml": "seed = 424242", "share/open": "public"})
    (tmp_path / "tools/bin/ninja").chmod(0o755)
    share = tmp_path / "tools/share"
    folder = submission(tmp_path, {"build.bash": f"cat {share}/open {share}/a.toml >&2; exit 1"})
    path = f"{tmp_path}/tools/bin:{os.environ['PATH']}"
    shown = qgrade("check", folder, "-a", share / "a.toml", env=os.environ | {"PATH": path}).stdout
    assert "public" in shown and "424242" not in shown


def test_a_guessed_command_asks_for_review_only_if_points_were_lost(tmp_path):
    guessed = {"build.bash": "echo 'To run: python3 main.py to see it'"}
    falls = {"model.json": model_json([0, 0, 1, 0])}
    found = [
        codes(grade(tmp_path / str(at), files, QUICK))
        for at, files in enumerate([guessed, falls, guessed | falls])
    ]
    assert [("guessed-command" in one, "falls-early" in one) for one in found] == [(0, 0), (0, 1), (1, 1)]


def test_rescoring_gives_what_grading_again_would(tmp_path):
    folder = submission(tmp_path, {"model.json": model_json([0, 0, 1, 0.015])})
    other = replace(QUICK, points=only(build=1, start=3, model=3, balance=700))
    report, again = grade_submission(folder, QUICK), grade_submission(folder, other)
    assert 0 < again.check("balance").points < 700
    assert rescore(report, other) == replace(again, timing=report.timing)
    assert rescore(report, QUICK_FIVE) is None


def test_rescoring_follows_what_a_stand_in_costs_and_whether_it_still_wins(tmp_path):
    report = grade(tmp_path, {"main.py": program(action="0")}, QUICK)
    cheap_start = replace(QUICK, points=only(build=10, start=4, model=10, balance=40))
    assert [one.check("model").points for one in (report, rescore(report, cheap_start))] == [0, 6]
    assert rescore(report, replace(QUICK, points=only(build=10, start=10, model=10, balance=9))) is None


def test_every_check_of_the_rubric_has_a_function():
    assert list(FUNCTIONS) == [check.id for check in CHECKS]


def test_an_unknown_request_fails_its_check_and_the_program_lives_on(tmp_path):
    source = program(LOAD_JSON + "; open('started', 'x')").replace(
        '= "ready"', '= "unknown" if word == "new" else "ready"'
    )
    report = grade(tmp_path, {"main.py": source}, replace(QUICK, points=only(chain=20, network=15)))
    usages = ["new STATES ACTIONS GAMMA", "with numbers"]
    assert all(
        usage in check.findings[0].hint for usage, check in zip(usages, report.checks[2:], strict=True)
    )
