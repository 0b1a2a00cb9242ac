import json
import random

import msgspec
import numpy as np
import pytest

from qgrader.classroom import similarity
from qgrader.classroom.profiles import MAX_FINGERPRINTS
from qgrader.classroom.similarity import Profile, find_similar, make_profile
from qgrader.starters import kit_files
from tests.similarity.programs import FILE_NAMES, disguised_program, disguised_python, functions, program
from tests.similarity.solutions import LEARNERS

LANGUAGES = list(FILE_NAMES)


@pytest.fixture
def compare(submit):
    """The pairs of a class of {id: files}, with each profile stored as a run stores it."""

    def find(students):
        stored = {id: msgspec.json.encode(make_profile(submit(files))) for id, files in students.items()}
        return find_similar(list(stored), lambda id: msgspec.json.decode(stored[id], type=Profile))

    return find


def couples(pairs):
    return [(pair.a, pair.b) for pair in pairs]


@pytest.mark.parametrize("others", [0, 1, 6])
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_disguised_copy_is_the_only_pair(compare, language, others):
    students = {"author": program(0, language), "copier": disguised_program(0, language)}
    pairs = compare(students | {f"s{n}": program(n + 1, language) for n in range(others)})
    assert couples(pairs) == [("author", "copier")]
    assert pairs[0].code_similarity > 0.85
    assert not pairs[0].same_model


def test_passages_quote_the_right_lines_of_both_sides(compare):
    copied = "".join(functions(0, count=2))
    one = {"one.py": "".join(functions(1, count=1)) + copied}
    other = {"deep/other.py": "# mine\n" * 40 + copied.replace("name_", "v") + "".join(functions(2, count=1))}
    [pair] = compare({"one": one, "other": other})
    [passage] = pair.passages
    assert 0.5 < pair.code_similarity < 0.8
    for excerpt, files in [(passage.a, one), (passage.b, other)]:
        lines = files[excerpt.path].splitlines()[excerpt.first_line - 1 : excerpt.last_line]
        assert excerpt.text == "\n".join(lines)
    assert passage.a.text.replace("name_", "v") == passage.b.text
    assert len(passage.a.text) > 0.8 * len(copied)


def test_padding_does_not_hide_a_copy(compare):
    [pair] = compare(
        {"author": program(0), "copier": program(0) | {"more.py": program(1, count=40)["agent.py"]}}
    )
    assert pair.code_similarity == 1


@pytest.mark.parametrize("game", ["cartpole", "course"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_starter_code_is_left_out(compare, language, game):
    kit = kit_files(language, game)
    assert compare({"a": kit, "b": kit, "c": kit | program(0, language)}) == []


def test_a_copy_of_a_short_solution_stands_far_above_independent_ones(compare):
    kit = kit_files("python", "cartpole")
    students = {f"s{n}": kit | {"learner.py": learner} for n, learner in enumerate(LEARNERS)}
    copy, *others = compare(students | {"copier": kit | {"learner.py": disguised_python(LEARNERS[0])}})
    assert (copy.a, copy.b) == ("s0", "copier")
    assert copy.code_similarity > 0.85
    assert all(pair.code_similarity < 0.4 for pair in others)


def test_a_few_equal_lines_are_no_whole_copy(compare):
    lines = {"q.py": "target = r + gamma * max(q[after])\nq[s][a] += rate * (target - q[s][a])"}
    assert compare({"a": lines, "b": lines}) == []


def test_what_most_of_the_class_shares_is_left_out(compare):
    handout = {"lecture.py": program(99, count=20)["agent.py"]}
    students = {f"s{n}": handout | program(n) for n in range(6)} | {"copier": handout | disguised_program(0)}
    [pair] = compare(students)
    assert (pair.a, pair.b) == ("s0", "copier")
    assert {passage.a.path for passage in pair.passages} == {"agent.py"}


def test_a_ring_of_ten_in_a_class_of_300_is_found_whole(compare):
    pairs = compare({f"s{n}": program(0 if n % 30 == 0 else n, count=3) for n in range(300)})
    assert set(couples(pairs)) == {(f"s{a}", f"s{b}") for b in range(0, 300, 30) for a in range(0, b, 30)}


def test_a_large_ring_is_bounded_and_crowds_out_no_other_pair(compare, monkeypatch):
    monkeypatch.setattr(similarity, "PAIRS_WITH_PASSAGES", 40)
    students = {f"s{n}": program(0 if n < 30 else n) for n in range(60)}
    pairs = compare(
        students | {"copier": program(59, count=3) | {"own.py": program(99, count=3)["agent.py"]}}
    )
    assert len(pairs) <= 30 * similarity.PAIRS_PER_STUDENT + 1
    assert {id for couple in couples(pairs) for id in couple} >= {f"s{n}" for n in range(30)}
    assert sum(bool(pair.passages) for pair in pairs) == 40
    assert couples(pairs)[-1] == ("s59", "copier")
    assert pairs[-1].passages


def model_json(seed):
    weights = np.random.default_rng(seed).normal(size=(2, 4)).tolist()
    return json.dumps([{"type": "linear", "units": 2, "weights": weights, "bias": [0.5, 0.25]}])


def own_format(seed):
    return " ".join(map(str, np.random.default_rng(seed).normal(size=200)))


@pytest.mark.parametrize(("name", "save"), [("model.json", model_json), ("weights.txt", own_format)])
def test_the_same_model_makes_a_pair_whatever_the_code(compare, name, save):
    students = {"a": {name: save(0)}, "b": {f"saved/my-{name}": save(0)}, "c": {name: save(1)}}
    [pair] = compare({id: files | program(id) for id, files in students.items()})
    assert (pair.a, pair.b, pair.same_model) == ("a", "b", True)
    assert pair.code_similarity < 0.1


def test_a_model_that_most_of_the_class_has_is_left_out(compare):
    assert compare({f"s{n}": {"model.json": model_json(n == 0)} for n in range(6)}) == []


def test_a_shared_readme_or_setting_is_no_shared_model(compare):
    files = kit_files("python", "cartpole") | {"settings.json": '{"rate": 0.01, "gamma": 0.9, "steps": 2000}'}
    assert compare({"a": files, "b": files}) == []


def test_libraries_and_tables_leave_a_small_profile_with_the_own_code_in_it(submit):
    draw = random.Random(0)
    table = "double w[] = {" + ",\n".join(str(draw.random()) for _ in range(100_000)) + "};"
    library = {f"lib/part{n}.py": program(n + 1, count=2)["agent.py"] for n in range(250)}
    code = {"src/main/agent.py": program(0)["agent.py"]}
    own = make_profile(submit(code))
    padded = make_profile(submit(code | library | {"weights.h": table, "venv/site-packages/a.py": "x"}))
    assert len(padded.fingerprints) == MAX_FINGERPRINTS
    assert set(own.fingerprints["hash"]) <= set(padded.fingerprints["hash"])
    assert len(msgspec.msgpack.encode(padded)) < 200_000


def test_empty_classes_and_submissions(compare):
    assert compare({}) == []
    assert compare({"a": {"a.py": ""}, "b": {"notes.txt": "nothing"}, "c": {"c.cpp": b"\xff\x00"}}) == []
