import pytest

from qgrader.assignment import Assignment, BalanceRules, ChainRules
from qgrader.games import CART_GAMES
from qgrader.grading import grade_submission
from qgrader.starters import LANGUAGES, kit_files
from tests.starters.kits import completed_kit, each_language, shell
from tests.support import EXAMPLES, FIVE_CHECKS, codes, write_tree


@each_language
def test_an_untouched_kit_builds_starts_and_earns_nothing_else(language, tmp_path):
    kit = write_tree(tmp_path, kit_files(language, "cartpole"))

    # The best of a few random networks can balance the pole, so one must never be saved.
    training = shell(f"bash build.bash && {LANGUAGES[language].command} train 1", kit)
    report = grade_submission(kit, Assignment(points=FIVE_CHECKS, chain=ChainRules(transitions=20_000)))

    assert (training.returncode, "never trained" in training.stderr) == (1, True)
    assert {check.id: check.points for check in report.checks if check.points} == {"build": 10, "start": 10}
    assert report.check("build").metrics["command"] == LANGUAGES[language].command
    assert set(codes(report)) - {"compiled-file"} == {"no-model", "not-learning"}


@each_language
def test_a_completed_course_kit_trains_and_scores_100_in_the_folder_it_was_built_in(language, tmp_path):
    kit = completed_kit(tmp_path, language, "course")

    training = shell(f"bash build.bash && {LANGUAGES[language].command} train 1", kit)
    report = grade_submission(
        kit, Assignment(points=FIVE_CHECKS, seed=5, balance=BalanceRules(game="course"))
    )

    assert (training.returncode, training.stderr) == (0, "")
    assert (report.score, report.needs_review) == (100, False)
    assert set(codes(report)) <= {"compiled-file"}


@each_language
def test_a_completed_cartpole_kit_trains_shows_the_pole_and_answers_the_protocol(language, tmp_path):
    kit, command = completed_kit(tmp_path, language, "cartpole"), LANGUAGES[language].command
    conversation = {
        "hello 1 course": "unknown",
        "hello 2 cartpole": "unknown",
        "hello 1 cartpole": "ready",
        "act 0 0 0.1 1 0 0 -1e-01 -1": "1 0",
        "": "unknown",
        "predict 1": "unknown",
        "agent 2 3 0.5 10": "ready",
        "train 2": "ready",
        "remember 1 0 2 0.5 0 1 1": "ready",
        "train 200": "ready",
        "choose 0 1 0 1 0": "2 2",
        "dance to it": "unknown",
        "dance 1 2": "unknown",
    }

    training = shell(f"bash build.bash && {command} train 1", kit)
    # The JVM ignores a closed pipe, and would play to the end.
    show = shell(
        f"{command} > shown & until grep -qs '0[.,]04 s' shown || ! kill -0 $!; do sleep 0.05; done; kill $!",
        kit,
    )
    replies = shell(f"QGRADE=1 {command}", kit, "\n".join(conversation) + "\n")

    assert training.stdout.endswith("up for 30.00 s of 30 on average\nSaved model.json.\n")
    assert show.returncode == 0
    assert (kit / "shown").read_text().count("_[#]_") >= 2
    assert replies.stdout.replace(".0", "").splitlines() == [f"@qgrade {r}" for r in conversation.values()]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_kit_is_its_passing_example_without_the_solution(language):
    example = {
        path.name: path.read_bytes() for path in (EXAMPLES / f"passes-{language}").iterdir() if path.is_file()
    }
    kit, learner = kit_files(language, "cartpole"), LANGUAGES[language].learner

    assert {name for name in example if kit.get(name) != example[name]} == {learner, "model.json"}
    assert set(kit) - set(example) == {"README.md"}
    assert "model.json" not in kit
    assert kit[learner].count(b"TODO") == 6


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("game", CART_GAMES)
def test_each_kit_has_its_own_game_and_a_readme_that_names_every_source_file(language, game):
    kit = {name: data.decode() for name, data in kit_files(language, game).items()}

    assert any(f'"{game}"' in text for text in kit.values())
    for name in (*LANGUAGES[language].given.split(), LANGUAGES[language].learner, game):
        assert f"`{name}`" in kit["README.md"]
