from datetime import datetime

import pytest

from qgrader.assignment import Assignment, load_assignment
from qgrader.errors import UsageError

CLEAN = '# Réglages — cours d’été\nseed = 7\n[points]\nchain = 0\n[balance]\ngame = "course"\n'


def load(tmp_path, content):
    path = tmp_path / "assignment.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_assignment(path)


def test_every_key_is_optional(tmp_path):
    assert load(tmp_path, "") == Assignment()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.upper(),
        CLEAN.replace("7", '"7"'),
    ],
)
def test_as_people_save_it(tmp_path, saved):
    assignment = load(tmp_path, saved)
    assert (assignment.seed, assignment.points.total, assignment.balance.game) == (7, 70, "course")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[balance]\nepisods = 5", "`episodes` under [balance]"),
        ("episodes = 5", "`episodes` under [balance]"),
        ("[points]\nseed = 5", "`seed`, above the first table"),
        ("[limit]\nprocesses = 5", "[limits]"),
        ("[points]\nchain = -1", "points.chain"),
        ("[points]\nchain = nan", "points.chain"),
        ("[balance]\ngame = 'pong'", "balance.game"),
        ("[balance]\ntarget_seconds = 1", "target_seconds"),
        ("seed = 1\nSEED = 2", "twice"),
        ("[chain]\ntolerance = 0,1", "line 2"),
        ("deadline = '01/02/2027'", "deadline"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(UsageError) as raised:
        load(tmp_path, text)
    assert named in raised.value.message


def test_a_deadline_with_no_time_is_the_end_of_that_day(tmp_path):
    assert load(tmp_path, "deadline = 2027-03-01").deadline == datetime(2027, 3, 1, 23, 59, 59)


def test_extensions_may_be_spelled_loosely(tmp_path):
    rules = load(tmp_path, "[archive]\nforbidden-extensions = ['EXE', '*.jar']").archive
    assert rules.forbidden_extensions == (".exe", ".jar")
