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
        ("[play]\ngame = 'Taxi-v4'\n[balance]", "keep one"),
        ("[points]\nplay = 5\nbalance = 5", "keep one"),
        ("[play]\ntarget = 5", "`game`"),
        ("[manual]\nreport = -5", "manual"),
        ("[late]\npercent = 5", "`max_percent` under [late]"),
        ("[environment]\nsystem_packages = ['a; rm b']", "system_packages"),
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


NEW = {
    "build": 5,
    "start": 5,
    "model": 10,
    "balance": 30,
    "chain": 20,
    "network": 15,
    "replay": 10,
    "explore": 5,
}
PLAY = "[play]\ngame = 'Taxi-v4'\n"


@pytest.mark.parametrize(
    ("text", "rubric", "is_told"),
    [
        ("", NEW, False),
        ("[points]", {"build": 10, "start": 10, "model": 10, "balance": 40, "chain": 30}, True),
        ("[points]\nchain = 1", {"build": 10, "start": 10, "model": 10, "balance": 40, "chain": 1}, True),
        ("[points]\nexplore = 7", NEW | {"explore": 7}, False),
        (PLAY, NEW | {"balance": 0, "play": 30}, False),
        (PLAY + "[points]\nplay = 50", NEW | {"balance": 0, "play": 50}, False),
        (PLAY + "[points]\nplay = 0", NEW | {"balance": 0}, False),
    ],
)
def test_a_points_table_keeps_the_meaning_that_it_was_written_with(tmp_path, capsys, text, rubric, is_told):
    assignment = load(tmp_path, text)
    assert assignment.rubric == {name: points for name, points in rubric.items() if points}
    assert assignment.points.total == sum(rubric.values())
    assert capsys.readouterr().err.count("network, replay, explore are off") == is_told
