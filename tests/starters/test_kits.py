import re

import numpy as np
import pytest

from qgrader.assignment import Assignment, BalanceRules, ChainRules
from qgrader.games import CART_GAMES
from qgrader.grading import grade_submission
from qgrader.starters import LANGUAGES, kit_files, starter_sources
from tests.starters.kits import ALL_CHECKS, completed_kit, each_language, needing, points, shell
from tests.support import EXAMPLES, codes, only, write_tree


@each_language
def test_an_untouched_kit_builds_starts_and_earns_nothing_else(language, tmp_path):
    kit = write_tree(tmp_path, kit_files(language, "cartpole"))

    report = grade_submission(kit, Assignment(points=ALL_CHECKS, chain=ChainRules(transitions=20_000)))
    # The best of a few random networks can balance the pole, so one must never be saved.
    training = shell(f"{quick_build(kit)} && {LANGUAGES[language].command} train 1", kit)

    assert (training.returncode, "never trained" in training.stderr) == (1, True)
    assert not (kit / "model.json").exists()
    assert points(report) == {"build": 5, "start": 5}
    assert report.check("build").metrics["command"] == LANGUAGES[language].command
    assert set(codes(report)) == {"no-model", "not-learning", "not-greedy"}


def quick_build(kit):
    """The kit's build script, without the optimising that only real training needs."""
    return (kit / "build.bash").read_text().replace("-O2", "-O0").strip() + " > /dev/null"


def test_each_step_of_the_readme_makes_its_own_check_pass(tmp_path):
    files = {name: data.decode() for name, data in kit_files("python", "cartpole").items()}
    finished = (EXAMPLES / "passes-python/learner.py").read_text()
    steps = {
        "chain": [r"def practise.*?\n\n"],
        "network": [r"HIDDEN_LAYERS\b"],
        "replay": [r"self.memory = np.zeros.*?\n", r"def remember.*?\n\n", r"def recall.*?\n\n"],
        "explore": [r"def choose.*?\n\n"],
    }
    assert re.findall(r"### Step [1-4].*`(\w+)`", files["README.md"]) == list(steps)

    for place, (check, parts) in enumerate(steps.items()):
        for part in parts:
            before, after = (re.search(part, source, re.S)[0] for source in (files["learner.py"], finished))
            files["learner.py"] = files["learner.py"].replace(before, after, 1)
        if check == "network":
            files["learner.py"] = files["learner.py"].replace("HIDDEN_LAYERS = []", "HIDDEN_LAYERS = [32]")
        this_and_next = only(**dict.fromkeys(list(steps)[place : place + 2], 1))
        report = grade_submission(write_tree(tmp_path, files), Assignment(points=this_and_next))

        assert [result.id for result in report.checks if result.points == 1] == [check]
        assert not report.needs_review


@pytest.mark.parametrize(
    ("language", "game"),
    [needing(language, language, "course") for language in LANGUAGES]
    + [("python", "cartpole")]
    + [pytest.param(language, "cartpole", marks=pytest.mark.slow) for language in ("java", "cpp")],
)
def test_a_completed_kit_trains_and_scores_100_in_the_folder_it_was_built_in(language, game, tmp_path):
    kit = completed_kit(tmp_path, language, game)

    training = shell(f"bash build.bash && {LANGUAGES[language].command} train 1", kit)
    # On `course` the grader builds several times over. The examples show that the build script works.
    (kit / "build.bash").write_text(f'echo "To run: {LANGUAGES[language].command}"')
    report = grade_submission(kit, Assignment(points=ALL_CHECKS, seed=5, balance=BalanceRules(game=game)))

    assert (training.returncode, training.stderr) == (0, "")
    assert training.stdout.endswith("up for 30.00 s of 30 on average\nSaved model.json.\n")
    assert (report.score, report.needs_review) == (100, False)
    assert set(codes(report)) <= {"compiled-file"}


@pytest.fixture(scope="module", params=[needing(name, name) for name in LANGUAGES])
def hasty_kit(request, tmp_path_factory):
    """A built kit whose training is too short to learn anything; its command; and a good model."""
    language = LANGUAGES[request.param]
    kit = completed_kit(tmp_path_factory.mktemp("kit"), request.param, "cartpole")
    learner = kit / language.learner
    learner.write_text(re.sub(r"\b2000\b", "2", learner.read_text()))
    shell(quick_build(kit), kit)
    return kit, language.command, (EXAMPLES / f"passes-{request.param}/model.json").read_text()


def test_training_replaces_only_a_model_that_is_no_better(hasty_kit):
    kit, command, good = hasty_kit
    always_left = '[{"type": "linear", "units": 2, "weights": [[0, 0, 0, 0], [0, 0, 0, 0]], "bias": [1, 0]}]'
    said, kept = {}, {}

    for name, model in {"good": good, "bad": always_left, "unreadable": good[:99]}.items():
        (kit / "model.json").write_text(model)
        training = shell(f"{command} train 1", kit)
        said[name], kept[name] = training.stdout + training.stderr, (kit / "model.json").read_text() == model
        assert training.returncode == 1

    assert kept == {"good": True, "bad": False, "unreadable": True}
    assert re.search(r"model.json keeps the best so far: up for 30[.,]00 s", said["good"])
    assert "Saved model.json." in said["bad"]
    assert "Move it away" in said["unreadable"]
    assert not (kit / "model.tmp").exists()


def test_a_kit_shows_the_pole(hasty_kit):
    kit, command, good = hasty_kit
    (kit / "model.json").write_text(good)

    # The JVM ignores a closed pipe, and would play to the end.
    show = shell(
        f"{command} > shown & until grep -qs '0[.,]04 s' shown || ! kill -0 $!; do sleep 0.05; done; kill $!",
        kit,
    )

    assert show.returncode == 0
    assert (kit / "shown").read_text().count("_[#]_") >= 2


def test_a_kit_answers_the_protocol(hasty_kit):
    kit, command, good = hasty_kit
    (kit / "model.json").write_text(good)
    conversation = {
        "hello 1 course": "unknown",
        "hello 2 cartpole": "unknown",
        "hello 1 cartpole": "ready",
        "act 0 0 0.1 1 0 0 -1e-01 -1": "1 0",
        "": "unknown",
        "predict 1": "unknown",
        "agent 2 3 0.5 10": "ready",
        "train 2": "ready",
        "remember 1 0 2 0.9 0 1 1": "ready",
        "train 30": "ready",
        "choose 0 1 0 1 0": "2 2",
        "dance to it": "unknown",
    }

    requests = "\n".join([*conversation, "act-values 0 0 0.1 1 0 0 -1e-01 -1\n"])
    *replies, values = shell(f"QGRADE=1 {command}", kit, requests).stdout.splitlines()

    assert [reply.replace(".0", "") for reply in replies] == [f"@qgrade {r}" for r in conversation.values()]
    assert np.array(values.split()[1:], float).reshape(2, 2).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_kit_is_its_passing_example_without_the_solution(language):
    example = {
        path.name: path.read_bytes() for path in (EXAMPLES / f"passes-{language}").iterdir() if path.is_file()
    }
    kit, learner = kit_files(language, "cartpole"), LANGUAGES[language].learner

    assert {name for name in example if kit.get(name) != example[name]} == {learner, "model.json"}
    assert set(kit) - set(example) == {"README.md"}
    assert "model.json" not in kit
    assert set(re.findall(rb"TODO, step (\d)", kit[learner])) == {b"1", b"2", b"3", b"4", b"5"}
    assert (learner, kit[learner]) in starter_sources()
    assert (learner, example[learner]) not in starter_sources()


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("game", CART_GAMES)
def test_each_kit_has_its_own_game_and_a_readme_that_names_every_source_file(language, game):
    kit = {name: data.decode() for name, data in kit_files(language, game).items()}

    assert any(f'"{game}"' in text for text in kit.values())
    assert "uv tool install" in kit["README.md"]
    for name in (*LANGUAGES[language].given.split(), LANGUAGES[language].learner, game):
        assert f"`{name}`" in kit["README.md"]
