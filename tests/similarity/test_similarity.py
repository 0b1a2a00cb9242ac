import json
import random

import msgspec
import numpy as np
import pytest

from qgrader.classroom import similarity
from qgrader.classroom.profiles import MAX_FINGERPRINTS, Profile, make_profile, starter_profile
from qgrader.classroom.similarity import find_similar, table
from qgrader.errors import UsageError
from qgrader.fingerprints.weights import sketch, sketch_of_text
from qgrader.starters import kit_files
from tests.similarity.programs import FILE_NAMES, disguised_program, disguised_python, functions, program
from tests.similarity.solutions import LEARNERS
from tests.support import write_tree

LANGUAGES = list(FILE_NAMES)


@pytest.fixture
def groups_of(submit):
    """The groups of a class of {id: files}, with each profile stored as a run stores it."""

    def find(students, starter=None):
        stored = {id: msgspec.msgpack.encode(make_profile(submit(files))) for id, files in students.items()}
        return find_similar(
            list(stored), lambda id: msgspec.msgpack.decode(stored[id], type=Profile), starter
        )

    return find


@pytest.fixture
def compare(groups_of):
    return lambda students: [pair for group in groups_of(students) for pair in group.pairs]


def names(numbers):
    return sorted(f"s{n}" for n in numbers)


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


HANDOUT = {"lecture.py": program(99, count=20)["agent.py"]}


def test_what_most_of_the_class_shares_is_one_group_and_hides_no_copy(groups_of, tmp_path):
    students = {f"s{n}": HANDOUT | program(n) for n in range(6)} | {"copier": HANDOUT | disguised_program(0)}
    everybody, copy = groups_of(students)
    assert (everybody.widespread, everybody.members, len(everybody.pairs)) == (True, sorted(students), 6)
    assert {passage.a.path for pair in everybody.pairs for passage in pair.passages} == {"lecture.py"}
    assert (copy.widespread, copy.members) == (False, ["copier", "s0"])
    assert {passage.a.path for passage in copy.pairs[0].passages} == {"agent.py"}

    starter = starter_profile([write_tree(tmp_path / "given", HANDOUT) / "lecture.py"])
    assert [group.members for group in groups_of(students, starter)] == [["copier", "s0"]]


def test_starter_code_that_cannot_be_used_is_refused(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        starter_profile([tmp_path / "absent.zip"])
    with pytest.raises(UsageError, match="no code or model"):
        starter_profile([write_tree(tmp_path / "given", {"handout.pdf": "text"})])


def test_a_ring_of_most_of_the_class_stands_out_from_a_handout_that_it_has_too(groups_of):
    ring = {f"s{n}": disguised_program(50) if n % 2 else program(50) for n in range(7)}
    students = {
        id: HANDOUT | files for id, files in (ring | {f"s{n}": program(n) for n in (7, 8, 9)}).items()
    }
    assert [group.members for group in groups_of(students)] == [names(range(10)), names(range(7))]


def test_a_large_ring_is_found_though_each_rewrote_a_part(groups_of):
    def rewritten(student):
        own, draw = functions(student, count=12), random.Random(student)
        parts = [own[n] if draw.random() < 0.2 else part for n, part in enumerate(functions(50, count=12))]
        return {"agent.py": "".join(parts)}

    [ring] = groups_of({f"s{n}": rewritten(n) if n < 16 else program(n) for n in range(20)})
    assert ring.members == names(range(16))


def test_rings_under_and_over_fifty_are_each_one_group(groups_of):
    seeds = [1000] * 51 + [1001] * 10 + list(range(50))
    groups = groups_of({f"s{n}": program(seed, count=3) for n, seed in enumerate(seeds)})
    assert [(group.members, group.widespread, len(group.pairs)) for group in groups] == [
        (names(range(51)), True, 50),
        (names(range(51, 61)), False, 45),
    ]
    lines = table(groups).decode().splitlines()
    assert (lines[0], lines[-1]) == ("a,b,code_similarity,same_model,group", "s59,s60,1,false,2")


def test_pairs_that_share_a_student_are_one_group(groups_of):
    both = program(0) | {"more.py": program(1)["agent.py"]}
    [group] = groups_of({"a": program(0), "b": both, "c": program(1), "d": program(2)})
    assert (group.members, couples(group.pairs)) == (["a", "b", "c"], [("a", "b"), ("b", "c")])


def notebook(code):
    cells = [
        {"cell_type": "markdown", "source": ["# Mine"]},
        {"cell_type": "code", "source": "%pip install x"},
    ]
    output = {"data": {"image/png": "A" * 600_000}}
    cells += [{"cell_type": "code", "outputs": [output], "source": code.splitlines(keepends=True)}]
    return json.dumps({"cells": cells})


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.py", lambda code: code.encode("utf-16")),
        ("a.py", lambda code: code.replace("name", "é").encode("cp1252")),
        ("a.ipynb", notebook),
        ("vendor/a.py", str),
    ],
    ids=["UTF-16", "Windows-1252", "notebook", "vendor"],
)
def test_a_copy_is_found_however_it_is_saved(compare, name, save):
    copy = {name: save(program(0)["agent.py"]), "broken.ipynb": '{"cells": 1}'}
    [pair] = compare({"author": program(0), "copier": copy})
    assert pair.code_similarity == 1
    assert "\0" not in pair.passages[0].b.text and pair.passages[0].b.path == name


def test_a_long_passage_is_whole(compare):
    [pair] = compare({"a": program(0, count=100), "b": program(0, count=100)})
    [passage] = pair.passages
    assert passage.a.text == passage.b.text == program(0, count=100)["agent.py"].rstrip()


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


def two_layers(seed, change=lambda weights: weights):
    draw = np.random.default_rng(seed)
    first, last = (change(draw.normal(size=shape)).tolist() for shape in [(16, 4), (2, 16)])
    return json.dumps(
        [{"type": "linear", "weights": first}, {"type": "tanh"}, {"type": "linear", "weights": last}]
    )


@pytest.mark.parametrize("change", [lambda w: w * 1.001, lambda w: w * 3, lambda w: w.round(2)])
def test_a_scaled_or_rounded_model_is_the_same(compare, change):
    students = {f"s{n}": {"model.json": two_layers(n)} for n in range(3)}
    students["trained on"] = {"model.json": two_layers(0, lambda w: w + 0.1 * np.sin(50 * w))}
    [pair] = compare(students | {"copier": {"model.json": two_layers(0, change)}})
    assert (pair.a, pair.b, pair.same_model) == ("s0", "copier", True)


def test_scaled_weights_in_a_format_of_ones_own_are_the_same(compare):
    scaled = ",\n".join(f"{1.001 * float(number):.5f}" for number in own_format(0).split())
    assert couples(compare({"a": {"w.txt": own_format(0)}, "b": {"w.txt": scaled}})) == [("a", "b")]


def test_tables_that_converged_to_the_same_values_are_not_copies():
    assert sketch([np.random.default_rng(0).normal(size=(48, 4))]) == b""
    assert sketch_of_text(" ".join(f"{0.9 ** (n % 9) - 0.6:.6f}" for n in range(192)).encode()) == b""


def test_a_model_that_most_of_the_class_has_is_one_group_unless_it_was_handed_out(groups_of, tmp_path):
    students = {f"s{n}": {"model.json": model_json(n == 0)} | program(n == 0) for n in range(6)}
    [group] = groups_of(students)
    assert (group.members, group.widespread) == (names(range(1, 6)), True)
    assert all(pair.same_model for pair in group.pairs)
    assert groups_of(students, starter_profile([write_tree(tmp_path / "given", students["s1"])])) == []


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
