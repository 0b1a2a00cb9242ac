from datetime import datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import asdict

from qgrader.classroom.download import open_download
from qgrader.classroom.names import folder_name
from qgrader.classroom.platforms import CANVAS, MOODLE, rows_of_groups
from qgrader.classroom.platforms.dates import read_time
from qgrader.classroom.sheets import read_sheets
from qgrader.classroom.works import gather_works, merge_works
from qgrader.errors import UsageError
from tests.classroom.helpers import FULL, zipped
from tests.support import write_tree


def read(folder, files, platform=None, **options):
    write_tree(folder, files if isinstance(files, dict) else {name: name for name in files})
    with open_download(folder, platform, [], **options) as download:
        works, files = gather_works(download, "")
    works = merge_works({}, works, files)[0]
    return download, {one: SimpleNamespace(**asdict(work), files=files[one]) for one, work in works.items()}


@pytest.mark.parametrize(
    ("entry", "platform", "student_id", "name", "original"),
    [
        ("onestudent_101_5001_hw.zip", "Canvas", "101", "onestudent", "hw.zip"),
        ("one_student2_LATE_101_5001_hw_2.zip", "Canvas", "101", "one_student2", "hw_2.zip"),
        ("team_2_101_5001_hw.zip", "Canvas", "101", "team_2", "hw.zip"),
        ("one_101_5001_2027_03_01.zip", "Canvas", "101", "one", "2027_03_01.zip"),
        ("one_101_5001_hw_LATE_102_7_x.zip", "Canvas", "101", "one", "hw_LATE_102_7_x.zip"),
        ("one_101_5001_hw.tar-1.gz", "Canvas", "101", "one", "hw.tar.gz"),
        ("LATE_anon_a1B2c_5001_hw.zip", "Canvas", "a1B2c", "", "hw.zip"),
        ("Student One_7_assignsubmission_file_my_hw.zip", "Moodle", "7", "Student One", "my_hw.zip"),
        (". One_7_assignsubmission_file/hw.zip", "Moodle", "7", ". One", None),
        ("Student One_7_assignsubmission_file/hw.zip", "Moodle", "7", "Student One", None),
        ("Student One_7_assignsubmission_file_/hw.zip", "Moodle", "7", "Student One", None),
        ("HW_3_one_attempt_2027-03-01-10-00-00_my_hw.zip", "Blackboard", "one", "", "my_hw.zip"),
        ("20-93 - A One - Sep 20, 2024 1035 PM - a - b.zip", "Brightspace", "20", "A One", "a - b.zip"),
        ("20-93 - Student A-B - 20 September, 2024 2235/hw.zip", "Brightspace", "20", "Student A-B", None),
        ("student.one.TAR.GZ", "plain", "student.one", "", "student.one.TAR.GZ"),
    ],
)  # fmt: skip
def test_a_name_says_whose_file_it_is(tmp_path, entry, platform, student_id, name, original):
    download, students = read(tmp_path, [entry])
    assert (download.platform.name, list(students)) == (platform, [student_id])
    assert students[student_id].name == name
    assert list(students[student_id].files) == [original or entry.partition("/")[0]]
    assert students[student_id].late == ("LATE" in entry[:20] and "hw_LATE" not in entry)


def test_canvas_counters_go_unless_the_student_meant_them(tmp_path):
    files = {
        "one_101_1_build-1.bash": "",
        "one_101_2_agent.py": "old",
        "one_101_3_agent-2.py": "load('weights-3.json')",
        "one_101_4_weights-3.json": "",
        "one_101_5_layer-1.npy": "",
        "one_101_6_layer-2.npy": "",
    }
    found = read(tmp_path, files)[1]["101"].files
    assert list(found) == ["build.bash", "agent.py", "weights-3.json", "layer-1.npy", "layer-2.npy"]
    assert found["agent.py"].name == "one_101_3_agent-2.py"


def test_dates_in_plain_names_are_not_canvas_ids(tmp_path):
    assert len(read(tmp_path, ["hw_2027_03_one.zip", "hw_2027_03_two.zip"])[1]) == 2


def test_the_platform_can_be_named(tmp_path):
    assert list(read(tmp_path, ["one_101_5001_hw.zip"], platform="plain")[1]) == ["one_101_5001_hw"]
    with pytest.raises(UsageError, match="Choose from"):
        read(tmp_path, [], platform="other")


def test_blackboard_latest_attempt_and_its_time(tmp_path):
    files = {
        "HW_3_s_one_attempt_2027-03-01-10-00-00_old.zip": "",
        "HW_3_s_one_attempt_2027-03-02-00-00-01_new.zip": "",
        "HW_3_s_one_attempt_2027-03-02-00-00-01.txt": "Name: Student One (s_one)\r\nAssignment: HW_3\r\n",
        "HW_3_s_two_attempt_2027-03-01-23-59-00_hw.zip": "",
    }
    download, students = read(tmp_path, files)
    one, two = students["s_one"], students["s_two"]
    assert (one.name, list(one.files), one.time.day, two.time.day) == ("Student One", ["new.zip"], 2, 1)
    assert download.unclaimed == []


def test_brightspace_hours_may_be_unpadded(tmp_path):
    times = ["1205 AM", "1159 AM", "1205 PM", "105 PM", "930 PM"]
    names = [f"20-93 - Student One - Mar 1, 2027 {time} - {time}.zip" for time in times]
    download, students = read(tmp_path, [*names, "index.html"])
    assert (list(students["20"].files), download.unclaimed) == (["930 PM.zip"], [])


def test_what_belongs_to_nobody_is_listed_and_clutter_is_not(tmp_path):
    files = ["one_101_1_a.zip", "two_102_2_a.zip", "emailed.zip", "notes.txt", ".DS_Store", "__MACOSX/._a"]
    assert read(tmp_path, files)[0].unclaimed == ["emailed.zip", "notes.txt"]


def test_an_archive_with_no_extension_is_a_student_but_a_workbook_is_not(tmp_path):
    download, students = read(tmp_path, {"one": zipped(FULL), "marks.xlsx": zipped(FULL)})
    assert (list(students), download.unclaimed) == (["one"], ["marks.xlsx"])


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (["submissions/one_101_1_a.zip"], ["101"]),
        (["class/one.zip", "class/two.zip"], ["one", "two"]),
        (["class/one/build.bash", "class/two/src/build.bash"], ["one", "two"]),
        (["one/src/build.bash", "one/docs/report.txt"], ["one"]),
        (["Exercise/Submissions/one/a.zip", "Exercise/Submissions/two/a.zip"], ["one", "two"]),
        (
            ["x/Ex/Abgaben/one/a.zip", "x/Ex/Abgaben/two/a.zip", "x/Ex/Task/task.pdf", "x/Ex/a.xlsx"],
            ["one", "two"],
        ),
        (["Exercise/Submissions/one/a.zip"], ["one"]),
        (["a/b/One_7_assignsubmission_file/main.py"], ["7"]),
        (["one/old.zip", "one/new.zip", "two/a.zip"], ["one", "two"]),
    ],
)
def test_a_folder_around_the_class_is_not_a_student(tmp_path, files, ids):
    assert list(read(tmp_path, files)[1]) == ids


@pytest.mark.parametrize(
    ("files", "message"), [(["build.bash", "src/a.py"], "one submission"), (["notes.txt"], "no submissions")]
)
def test_what_is_no_class_is_refused(tmp_path, files, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, files)


def test_ids_that_differ_in_case_get_different_folders(tmp_path):
    students = read(tmp_path, ["One.zip", "one.tar", "two.zip"])[1]
    assert len({student.folder.lower() for student in students.values()}) == 3
    assert students["two"].folder == "two"


@given(st.text(max_size=300) | st.sampled_from([".", "..", "CON", "nul.txt", "a.", "../a", "a\n"]))
def test_any_id_makes_a_safe_folder(student_id):
    name = folder_name(student_id, has_lookalike=False)
    assert not set(name) & set('/\\:*?"<>|\0\n')
    assert name == name.strip(". ") and 0 < len(name.encode()) < 245
    assert name.lower().partition(".")[0] not in ("con", "nul")


def test_a_student_who_ran_qgrade_in_their_folder_is_not_taken_for_results(tmp_path):
    files = ["one/build.bash", "one/.qgrade/lock", "two/build.bash", "old/.qgrade/lock", "old/grades.csv"]
    assert list(read(tmp_path, files)[1]) == ["one", "two"]


@pytest.mark.parametrize("word", ["tentative", "Poging", "尝试", "Tentativa de envio"])
def test_blackboard_in_any_language(tmp_path, word):
    files = {
        f"TP 3_u_1_{word}_2027-02-03-10-00-00_old.zip": "",
        f"TP 3_u_1_{word}_2027-02-04-10-00-00_new.zip": "",
        f"TP 3_u_1_{word}_2027-02-04-10-00-00.txt": "Nom\xa0: Student One (u_1)\n",
        f"TP 3_u2_{word}_2027-02-03-10-00-00_tp.zip": "",
    }
    students = read(tmp_path, files)[1]
    assert {one.id: list(one.files) for one in students.values()} == {"u_1": ["new.zip"], "u2": ["tp.zip"]}


@pytest.mark.parametrize(
    "text",
    [
        "Feb 28, 2027 210 PM", "February 28, 2027 2:10\u202fp.m.", "28 févr. 2027 1410",
        "28 fe\u0301vr. 2027 14 h 10", "2027-02-28 1410",
        "28 de febrero de 2027 210 p. m.", "28. Februar 2027 14_10", "28 fev 2027 1410", "28 Şub 2027 14.10",
        "2027年2月28日 下午210", "2027년 2월 28일 오후 2:10", "2027. február 28., vasárnap, 14:10",
        "Sunday, 28 February 2027, 2:10 PM", "dimanche 28 février 2027, 14:10", "28 февраля 2027, 14:10",
    ],
)  # fmt: skip
def test_times_in_other_languages(text):
    assert read_time(text) == datetime(2027, 2, 28, 14, 10)


@pytest.mark.parametrize(
    "text",
    [
        "2 listopad 2027 1410",
        "2 jui 2027 1410",
        "03-02-2027 1410",
        "30 Feb 2027 1410",
        "Feb 2, 2027 210 xy",
        "-",
    ],
)
def test_a_time_is_never_guessed(text):
    assert read_time(text) is None


def test_brightspace_attempts_in_french_are_one_student(tmp_path):
    names = ["11-5 - Aa Bb - 28 févr. 2027 1410 - old.zip", "11-5 - Aa Bb - 2 mars 2027 910 - new.zip"]
    assert {one.id: list(one.files) for one in read(tmp_path, names)[1].values()} == {"11": ["new.zip"]}


@pytest.mark.parametrize(
    ("entry", "attempt"),
    [
        ("11-5 - Aa Bb - 2 xyz 2027 1410 - a.zip", "2 xyz 2027 1410"),
        ("11-5 - Aa Bb - 03-02-2027 1410/a.zip", "03-02-2027 1410"),
        ("HW_11_attempt_2027-13-01-10-00-00_a.zip", "2027-13-01-10-00-00"),
    ],
)
def test_an_attempt_with_an_unreadable_time_keeps_its_owner(tmp_path, entry, attempt):
    (upload,) = read(tmp_path, [entry])[0].uploads
    assert (upload.id, upload.attempt, upload.time) == ("11", attempt, None)


def test_canvas_renames_with_a_uuid_or_before_all_extensions(tmp_path):
    uuid = "7c1e4b0a-93d2-4a6f-b815-2f0c6d9e3a47"
    files = {
        f"one_101_1_build-{uuid}.bash": "",
        "one_101_2_net-1.weights.h5": "",
        f"one_101_3_data-{uuid}.tar.gz": "",
        f"one_101_4_Makefile-{uuid}": "cp run-2.cfg",
        "one_101_5_run-2.cfg": "",
        "one_101_6_gamma-0.9.json": "",
    }
    restored = ["build.bash", "net.weights.h5", "data.tar.gz", "Makefile", "run-2.cfg", "gamma-0.9.json"]
    assert list(read(tmp_path, files)[1]["101"].files) == restored


@pytest.mark.parametrize(
    ("entry", "feedback"),
    [
        ("team_2_101_5001_hw.zip", "feedback_101_5001_qgrade.html"),
        ("LATE_anon_a1B2c_5001_hw.zip", "anon_a1B2c_5001_qgrade.html"),
        ("one_101_text.html", ""),
        ("Student One_7_assignsubmission_file_hw.zip", "Student One_7_assignsubmission_file/feedback.html"),
        ("One_2_7_assignsubmission_file_/hw.zip", "One 2_7_assignsubmission_file/feedback.html"),
        ("Default group_assignsubmission_file/hw.zip", ""),
        ("one.zip", ""),
    ],
)
def test_feedback_is_named_as_the_bulk_upload_reads_it(tmp_path, entry, feedback):
    assert [upload.feedback for upload in read(tmp_path, [entry])[0].uploads] == [feedback]


WORKSHEET_ROWS = """
Teilnehmer/in9,Student One,Abgegeben,Team_A,,"10,00",Ja,"Montag, 1. März 2027, 22:35",-,
Teilnehmer/in10,Student Two,Abgegeben,Team_A,,"10,00",Ja,"Montag, 1. März 2027, 22:35",-,gut
Teilnehmer/in11,Student Three,"Verlängert bis: Freitag, 5. März 2027, 12:00",Team B,,"10,00",Ja,-,-,
Teilnehmer/in12,Student Four,Keine Abgabe,Team-B,,"10,00",Ja,-,-,
"""
ENGLISH = (
    "Identifier,Full name,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments"
)
GERMAN = "ID,Name,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet,Kommentar"


def worksheet(tmp_path, header):
    (tmp_path / "worksheet.csv").write_text(header + WORKSHEET_ROWS, encoding="utf-8")
    return MOODLE.read_layout(next(read_sheets(tmp_path / "worksheet.csv")))


@pytest.mark.parametrize("header", [ENGLISH, GERMAN], ids=["English", "German"])
def test_a_moodle_group_is_found_by_name_and_never_by_number(tmp_path, header):
    layout = worksheet(tmp_path, header)
    folders = {"11": "Team A", "9": "Team B", "10": "Renamed"}
    assert rows_of_groups(layout, folders) == {"11": [1, 2], "9": [], "10": []}
    assert rows_of_groups(layout, {"9": "Team A-Student One", "11": "Student Three"}) == {}
    assert (layout.times, layout.comments) == (dict.fromkeys([1, 2], datetime(2027, 3, 1, 22, 35)), 9)
    assert layout.extensions == {3: datetime(2027, 3, 5, 12)}


def test_a_worksheet_that_says_it_has_groups_matches_no_stranger_by_number(tmp_path):
    assert rows_of_groups(worksheet(tmp_path, ENGLISH), {"9": "Renamed"}) == {"9": []}


def test_a_column_added_by_hand_to_a_canvas_export_can_take_grades(tmp_path):
    header = "Student,ID,SIS User ID,Section,Notes,Quiz (7),Current Score,Note finale,Deep Q\n"
    (tmp_path / "export.csv").write_text(header + "Points Possible,,,,,5,,(lecture seule),\nOne,1,,A,,3,,,\n")
    assert CANVAS.read_layout(next(read_sheets(tmp_path / "export.csv"))).maxima == {5: "5", 8: ""}


SECTION = {f"{name}.zip": "" for name in ("one", "two", "three")}


@pytest.mark.parametrize(
    "files",
    [
        {f"{section}/{name}": "" for section in "AB" for name in SECTION},
        {"A/one_101_1_hw.zip": "", "B/two_102_2_hw.zip": ""},
        {"download.zip": zipped(SECTION)},
        {"download.zip": zipped({f"class/{name}/build.bash": "" for name in "abc"})},
    ],
    ids=["sections", "platform sections", "zipped archives", "zipped folders"],
)
def test_a_class_is_never_one_student_unless_staff_say_so(tmp_path, files):
    with pytest.raises(UsageError, match="a whole class in"):
        read(tmp_path, files)
    assert read(tmp_path, {}, platform="plain")[1]


def test_one_folder_of_several_submissions_among_students_gets_a_notice(tmp_path):
    download, students = read(tmp_path, SECTION | {f"late/{name}": "" for name in SECTION})
    assert len(students) == 4 and download.notices[0].endswith(": late.")


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (["a.pth", "b.c.weights.h5", "d.zip", "e.pth.tar", "f/m.pt", "x.txt"], ["a", "b.c", "d", "e", "f"]),
        (["class/a.pth", "class/b.pth"], ["a", "b"]),
        (["hw_2027_03_a.pth", "hw_2027_03_b.pth"], ["hw_2027_03_a", "hw_2027_03_b"]),
        (["a_101_1_dqn-1.pth", "b_102_2_dqn.zip"], ["101", "102"]),
    ],
)  # fmt: skip
def test_a_bare_model_is_a_student_where_models_are_collected(tmp_path, files, ids):
    assert list(read(tmp_path, files, bare_models=True)[1]) == ids
