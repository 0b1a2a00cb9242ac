"""Nothing that a program printed after it saw secret input reaches its report."""

import msgspec
import pytest
from msgspec.structs import replace

from qgrader.games import CART_GAMES
from tests.grading.agents import QUICK, grade, program
from tests.support import only

SEED = 31415926535
SECRET = replace(QUICK, seed=SEED, points=only(build=10, start=10, model=10, balance=40, chain=30))
# The digits of the first secret observation.
DIGITS = f"{CART_GAMES['cartpole'].start([SEED])[0, 0]:.9f}"[5:10]
IS_SECRET = f"'{DIGITS}' in line"
LEAKS = {
    "stderr": f"print(line, file=sys.stderr); assert not {IS_SECRET}",
    "a reply": f"print('@qgrade', line, flush=True) if {IS_SECRET} else 0",
    "a package's name": f"__import__('x{DIGITS}') if {IS_SECRET} else 0",
    "an exception's name": f"if {IS_SECRET}: raise type('E{DIGITS}Error', (Exception,), dict())",
}


def leaked(report):
    return DIGITS.encode() in msgspec.json.encode(
        [report.findings, [check.message for check in report.checks]]
    )


@pytest.mark.parametrize("leak", LEAKS)
def test_a_failure_on_secret_input_is_not_quoted(tmp_path, leak):
    report = grade(tmp_path, {"main.py": program(each_act=LEAKS[leak])}, SECRET)
    assert (report.check("start").findings[0].withheld, leaked(report)) == (True, False)


def test_the_kind_of_exception_and_its_line_are_shown(tmp_path):
    report = grade(tmp_path, {"main.py": program(each_act=f"1 / (not {IS_SECRET})")}, SECRET)
    (crash,) = report.findings
    assert ("ZeroDivisionError" in crash.message, crash.place, crash.output) == (True, "main.py:10", None)


def test_a_file_cannot_carry_a_secret_to_the_next_start(tmp_path):
    load = "assert not os.path.exists('seen'), open('seen').read()"
    report = grade(tmp_path, {"main.py": program(load, each_act="open('seen', 'w').write(line)")}, SECRET)
    assert (report.check("chain").status, leaked(report)) == ("failed", False)


def test_the_same_failure_on_public_input_is_quoted_with_its_request(tmp_path):
    report = grade(tmp_path, {"main.py": program(each_act="raise KeyError(line[:20])")}, SECRET)
    (crash,) = report.findings
    assert (crash.withheld, leaked(report)) == (False, False)
    assert "KeyError: 'act 0.0136961685" in crash.output
    assert "The request was `act 0.0136961685 " in crash.message


def test_the_episodes_start_where_the_seed_says(tmp_path):
    replays = [
        grade(tmp_path / str(seed), assignment=replace(QUICK, seed=seed)).check("balance").metrics["replays"]
        for seed in (0, SEED)
    ]
    starts = [CART_GAMES["cartpole"].start([seed])[0, 0].round(3) for seed in (0, SEED)]
    assert [replay["worst"]["x"][0] for replay in replays] == starts
