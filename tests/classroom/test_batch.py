import json
import shutil
from datetime import datetime

import pytest
from msgspec.structs import replace

from qgrader.assignment import BalanceRules
from qgrader.classroom import grade_class, jobs
from qgrader.errors import UsageError
from tests.classroom.helpers import (
    CRASHES,
    FORBIDDEN,
    FULL,
    QUICK,
    QUICK_FILE,
    row_of,
    scores,
    table,
    zipped,
)  # fmt: skip
from tests.grading.agents import model_json
from tests.support import only, qgrade, write_tree

BOOK = (
    "Student,ID,SIS Login ID,Section,Cart (7)\nPoints Possible,,,,10.00\n"
    "=One,101,a,A,{}\nTwo,102,b,A,{}\nThree,103,c,A,{}\nFour,104,d,A,1\n"
)


def test_from_a_canvas_download_to_its_gradebook(tmp_path):
    download = {
        "one_101_1_hw.zip": zipped(FULL),
        "one_101_2_report.docx": zipped({"word/document.xml": ""}),
        "two_LATE_102_3_build-1.bash": CRASHES["build.bash"],
        "two_LATE_102_4_run.sh": CRASHES["run.sh"],
        "three_103_5_hw.zip": zipped(FORBIDDEN),
        "five_105_6_hw.zip": zipped(FULL),
        "stray.txt": "",
    }
    write_tree(
        tmp_path, {"all.zip": zipped(download), "book.csv": BOOK.format("", "", ""), "a.toml": QUICK_FILE}
    )
    command = ["grade", "all.zip", "-o", "out", "-a", "a.toml", "--gradebook", "book.csv", "--column", "cart"]
    done = qgrade(*command, cwd=tmp_path)
    out = tmp_path / "out"
    assert done.returncode == 0, done.stderr
    assert (out / "gradebook.csv").read_text() == BOOK.format(10, 4, 0)
    assert [list(row.values())[:8] for row in table(out / "grades.csv")] == [
        ["101", "'=One", "graded", "100", "false", "false", "40", "60"],
        ["102", "Two", "graded", "40", "true", "false", "40", "0"],
        ["103", "Three", "rejected", "0", "false", "false", "0", "0"],
        ["105", "five", "graded", "100", "false", "false", "40", "60"],
        ["104", "Four", "missing", "", "false", "false", "", ""],
    ]
    assert [row["id"] for row in table(out / "review.csv")] == ["103", "105", ""]
    for text in (done.stdout, (out / "index.html").read_text(), (out / "review.csv").read_text()):
        assert "stray.txt" in text and "105" in text
    assert json.loads((out / "students/101/report.json").read_text())["submission"] == "hw.zip"
    assert not any(b"918273645" in path.read_bytes() for path in out.rglob("*") if path.is_file())

    command[1] = write_tree(tmp_path / "unzipped", download)
    again = json.loads(qgrade(*command, "--json", cwd=tmp_path).stdout)
    assert (again["platform"], again["graded_now"]) == ("Canvas", 0)


def test_what_is_graded_when_there_is_more_than_an_archive(grade):
    result = grade(
        {
            "readme/hw.zip": zipped(CRASHES),
            "readme/README.md": "",
            "mangled/hw.zip_": zipped(FULL),
            "mangled/notes.txt": "",
            "model/hw.zip": zipped(FULL),
            "model/trained.zip": zipped({"data": ""}),
            "forgot/hw.zip": zipped(CRASHES),
            "forgot/model.json": "",
            **{f"loose/src/{name}": text for name, text in FULL.items()},
            "loose/old.zip": zipped(CRASHES),
            "script/agent.py": "",
        }
    )
    assert scores(result) == {
        "readme": 40,
        "mangled": 100,
        "model": 100,
        "forgot": 40,
        "loose": 100,
        "script": 0,
    }
    assert [row.id for row in result.students if row.needs_review] == ["forgot"]
    assert row_of(result, "model").reasons == ["Only hw.zip was graded, not trained.zip."]
    assert row_of(result, "script").codes == ["no-build-script"]


def test_a_link_in_a_folder_is_not_followed(grade, tmp_path):
    write_tree(tmp_path / "in", {"one.zip": zipped(FULL), "two/README": ""})
    (tmp_path / "in/two/hw.zip").symlink_to(tmp_path / "in/one.zip")
    assert scores(grade()) == {"one": 100, "two": 0}


def test_a_comment_alone_or_a_rejected_last_attempt_is_for_staff(grade):
    result = grade(
        {
            "HW_one_attempt_2027-03-01-10-00-00.txt": "Name: Student One (one)\n",
            "HW_two_attempt_2027-03-01-10-00-00_hw.zip": zipped(FULL),
            "HW_two_attempt_2027-03-01-11-00-00_README.txt": "forgot this",
        }
    )
    assert [(row.status, row.needs_review) for row in result.students] == [("rejected", True)] * 2


def test_two_with_one_id_are_graded_apart(grade):
    result = grade({"one.tar": zipped(FULL), "one.zip": zipped(CRASHES)})
    assert scores(result) == {"one~1": 100, "one~2": 40}
    assert all(row.needs_review for row in result.students)
    assert "one.zip" in result.students[0].reasons[0]


def test_a_second_run_does_only_what_changed(grade, tmp_path):
    assert grade({"a.zip": zipped(FULL), "b.zip": zipped(CRASHES), "c.zip": b""}).graded_now == 3
    assert grade(assignment=replace(QUICK, deadline=datetime(2027, 3, 1))).graded_now == 0
    changed = grade({"b.zip": zipped(FULL)})
    assert (changed.graded_now, scores(changed)["b"]) == (1, 100)
    shutil.rmtree(tmp_path / "out/students/a")
    (tmp_path / "out/students/b/report.html").unlink()
    next((tmp_path / "out").glob(".qgrade/*/c.json")).write_text("")
    assert grade().graded_now == 2 and (tmp_path / "out/students/b/report.html").exists()
    assert grade(assignment=replace(QUICK, seed=1)).graded_now == 3


def test_another_version_regrades_only_when_asked(grade, monkeypatch):
    grade({"a.zip": b""})
    monkeypatch.setattr("qgrader.classroom.batch.__version__", "99")
    again = grade()
    assert again.graded_now == 0 and "add --regrade" in again.notices[0]
    assert grade(regrade=True).graded_now == 1


def test_an_error_is_no_grade_and_is_tried_again(grade, monkeypatch, tmp_path):
    (tmp_path / "book.csv").write_text("id,grade\na,7\n")
    with monkeypatch.context() as broken:
        broken.delenv("QGRADE_DEBUG", raising=False)
        broken.setattr(jobs, "stage", lambda *_: 1 / 0)
        (row,) = grade({"a.zip": zipped(FULL)}, gradebook=tmp_path / "book.csv", column="grade").students
    assert (row.status, row.score, row.codes) == ("error", None, ["grader-error"])
    assert (tmp_path / "out/gradebook.csv").read_text() == "id,grade\na,7\n"
    assert scores(grade()) == {"a": 100}


def test_a_fault_in_similarity_costs_no_grade(grade, monkeypatch):
    monkeypatch.delenv("QGRADE_DEBUG", raising=False)
    monkeypatch.setattr(jobs, "make_profile", lambda _: 1 / 0)
    (row,) = grade({"a.zip": zipped(FULL)}).students
    assert (row.score, row.needs_review) == (100, False) and "Not compared" in row.reasons[0]


def test_an_error_exits_3(tmp_path):
    promise = QUICK_FILE + '[environment]\npython = "not_installed_anywhere"\n'
    write_tree(tmp_path, {"in/a.zip": zipped(FULL), "a.toml": promise})
    done = qgrade("grade", "in", "-o", "out", "-a", "a.toml", cwd=tmp_path)
    assert done.returncode == 3 and "not_installed_anywhere" in done.stdout


def test_edits_and_inputs_are_left_alone(grade, tmp_path):
    out = tmp_path / "out"
    (tmp_path / "book.csv").write_text("id,grade\na,\n")
    grade({"a.zip": zipped(CRASHES)}, gradebook=tmp_path / "book.csv")
    write_tree(out, {"grades.csv": "mine", "students/a/report.html": "mine"})
    result = grade({"a.zip": zipped(FULL)}, gradebook=out / "gradebook.csv")
    assert (out / "grades.csv").read_text() == (out / "students/a/report.html").read_text() == "mine"
    assert (out / "gradebook.csv").read_text() == "id,grade\na,40\n"
    assert (out / "gradebook.new.csv").read_text() == "id,grade\na,100\n"
    assert table(out / "grades.new.csv")[0]["score"] == "100"
    assert sum("so it was kept" in notice for notice in result.notices) == 3

    (out / "grades.csv").unlink()
    grade()
    assert (out / "grades.csv").exists() and not (out / "grades.new.csv").exists()


def test_our_files_among_the_submissions_are_no_students(tmp_path):
    write_tree(tmp_path, {"a.zip": b"", "b.zip": b"", "book.csv": "id,grade\na,\n", "a.toml": QUICK_FILE})
    for output in ("out", "out", "results/today", "results/today"):
        result = grade_class(
            tmp_path, tmp_path / output, tmp_path / "a.toml", gradebook=tmp_path / "book.csv"
        )
        assert (list(scores(result)), result.unclaimed) == (["a", "b"], [])
    with pytest.raises(UsageError, match="submissions' own"):
        grade_class(tmp_path, tmp_path)


def test_copies_are_listed_and_lose_nothing(grade, tmp_path):
    def code():
        lines = [f"x = f(x{'*' * (n % 2 + 1)}y{', z' * n}){'[0]' * (n % 5)}" for n in range(20)]
        return FULL | {"agent.py": "\n".join(lines)}

    result = grade({"a.zip": zipped(code()), "b.zip": zipped(code()), "c.zip": zipped(FULL)})
    (pair,) = table(tmp_path / "out/similarity.csv")
    assert (pair["a"], pair["b"], pair["same_model"]) == ("a", "b", "false")
    assert float(pair["code_similarity"]) > 0.9 and set(scores(result).values()) == {100}
    grade({"b.zip": zipped(FULL)})
    assert not list((tmp_path / "out/similarity").iterdir())


def test_a_last_attempt_with_only_the_mended_file_is_for_staff(grade):
    first, last = "attempt_2027-03-01-10-00-00", "attempt_2027-03-01-11-00-00"
    result = grade(
        {
            **{f"HW_{one}_{first}_{name}": text for name, text in FULL.items() for one in "abc"},
            f"HW_a_{last}_build.bash": FULL["build.bash"],
            **{f"HW_b_{last}_{name}": text for name, text in CRASHES.items()},
            f"HW_c_{last}_hw.zip": zipped(CRASHES),
        }
    )
    assert [row.needs_review for row in result.students] == [True, False, False]
    assert "lacks run.sh" in result.students[0].reasons[-1]


def test_a_copy_of_the_build_script_does_not_hide_the_archive(grade):
    result = grade({"one/hw.zip": zipped(FULL), "one/build.bash": FULL["build.bash"], "two.zip": b""})
    assert scores(result)["one"] == 100


def test_a_second_archive_that_canvas_renamed_does_not_hide_the_first(grade):
    (row,) = grade({"one_101_1_hw.zip": zipped(FULL), "one_101_2_hw-1.zip": zipped(CRASHES)}).students
    assert (row.needs_review, row.reasons) == (True, ["Only hw-1.zip was graded, not hw.zip."])


@pytest.mark.parametrize(
    ("file", "export", "hint"),
    [
        ("One_101_assignsubmission_file_a.zip", "Surname,ID number,Cart\nOther,101,-\n", "grading worksheet"),
        ("one_101_1_a.zip", "Student,ID,SIS User ID,Cart (7)\nOther,555,101,\n", "this course"),
    ],
)
def test_a_platforms_number_is_not_matched_with_the_schools(grade, tmp_path, file, export, hint):
    write_tree(tmp_path, {"book.csv": export})
    with pytest.raises(UsageError, match=f"(?s)No submission's id.*{hint}"):
        grade({file: zipped(FULL)}, gradebook=tmp_path / "book.csv")


def test_staff_are_told_how_to_allow_a_missing_package(grade):
    result = grade({"a.zip": zipped(FULL | {"run.sh": "python3 -c 'import not_provided'"})})
    assert "add it to `environment.packages`" in result.notices[0]


@pytest.mark.parametrize("output", ["in/one", "in/one/results"])
def test_results_do_not_go_into_a_students_folder(tmp_path, output):
    write_tree(tmp_path / "in", {"one/src/build.bash": "", "two.zip": b"", "three.zip": b""})
    with pytest.raises(UsageError, match="student's folder"):
        grade_class(tmp_path / "in", tmp_path / output, QUICK)
    assert [path.name for path in (tmp_path / "in/one").iterdir()] == ["src"]


def test_the_summary_fits_a_terminal_without_accents(tmp_path, monkeypatch):
    write_tree(tmp_path, {"in/one.zip": b"", "in/two.zip": b"", "book.csv": "id,name,grade\none,Oné,\n"})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = qgrade("grade", "in", "-o", "out", "--gradebook", "book.csv", cwd=tmp_path)
    assert done.returncode == 0 and "one (On?)" in done.stdout


def test_bare_models_are_graded_and_each_choice_is_tried(grade, tmp_path):
    good = json.loads(model_json())
    bad = [*good[:-1], good[-1] | {"weights": good[-1]["weights"][::-1], "bias": [0.1, 0]}]
    files = {"a.json": json.dumps(good), "b/report.pdf": "%PDF"}
    files |= {"b/first.json": json.dumps(bad), "b/second.json": json.dumps(good)}
    rules = replace(QUICK, points=only(balance=100), balance=BalanceRules(episodes=5))
    result = grade(files, rules)
    row = row_of(result, "b")
    assert (scores(result), row.codes, row.files) == ({"a": 100, "b": 0}, ["ambiguous-model"], ["report.pdf"])
    offered = [(choice.cells, choice.score) for choice in row.choices[1:]]
    assert offered == [({"model": "first.json"}, 0), ({"model": "second.json"}, 100)]
    write_tree(tmp_path, {"o.csv": "id,model\nb,second.json\n"})
    result = grade(assignment=rules, overrides=tmp_path / "o.csv")
    assert (result.graded_now, row_of(result, "b").score, row_of(result, "b").state) == (1, 100, "ready")
