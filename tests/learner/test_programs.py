"""The learning checks on real programs."""

import shutil

import pytest

from qgrader.assignment import Assignment, Limits
from qgrader.grading import grade_submission
from tests.support import EXAMPLES, codes, only, write_tree

POINTS = only(chain=20, network=15, replay=10, explore=5)
# Only the network check's agent has 12 inputs.
ON_PREDICT = """        elif request == "predict" and self.inputs == 12:
            {}
        elif request == "predict":
"""


def kit(folder, file, old, new):
    shutil.copytree(EXAMPLES / "passes-python", folder, dirs_exist_ok=True)
    source = (folder / file).read_text()
    assert old in source
    return write_tree(folder, {file: source.replace(old, new)})


@pytest.mark.parametrize(
    ("slip", "code", "said"),
    [
        ('return "0.5 0.5"', "bad-reply", "Expected 352 numbers in reply to `predict`"),
        ('return "nan " * 352', "bad-reply", "finite numbers"),
        ('return "unknown"', "bad-reply", "`predict x x …`"),
        ('__import__("time").sleep(99)', "time-limit", "`predict`"),
    ],
)
def test_a_bad_answer_fails_that_one_check(tmp_path, slip, code, said):
    folder = kit(tmp_path, "protocol.py", '        elif request == "predict":\n', ON_PREDICT.format(slip))
    limits = Limits(run_seconds=1.5 if code == "time-limit" else 60)
    report = grade_submission(folder, Assignment(points=POINTS, limits=limits))
    assert (report.score, codes(report)) == (35, [code])
    assert said in report.findings[0].message + report.findings[0].hint


def test_a_bug_on_a_secret_chain_is_shown_on_the_students_one(tmp_path):
    folder = kit(tmp_path, "learner.py", "np.where(ends, 0,", "np.where(False, 0,")
    secret, public = (grade_submission(folder, Assignment(seed=s, points=only(chain=20))) for s in (41, 0))
    assert codes(secret) == ["ignores-terminal"]
    assert secret.findings == public.findings and "your Q(state" in secret.findings[0].message


def test_the_network_check_does_not_wait_out_a_bug_that_chain_has_named(tmp_path):
    folder = kit(tmp_path, "learner.py", "self.network.train(states,", "self.network.train(next_states,")
    report = grade_submission(folder, Assignment(points=POINTS))
    assert codes(report) == ["trains-on-next-state", "does-not-generalise"]
    assert (report.check("network").metrics["steps"], report.check("replay").status) == (1024, "passed")
