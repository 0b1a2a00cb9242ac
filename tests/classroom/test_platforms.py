from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.classroom.download import open_download
from qgrader.classroom.names import folder_name
from qgrader.classroom.platforms import PLAIN
from qgrader.classroom.students import gather_students
from qgrader.errors import UsageError
from tests.classroom.helpers import FULL, zipped
from tests.support import write_tree


def read(folder, files, deadline=None, platform=None):
    write_tree(folder, files if isinstance(files, dict) else {name: name for name in files})
    with open_download(folder, platform, []) as download:
        students = gather_students(download.uploads, deadline, one_upload_each=download.platform is PLAIN)
    return download, {student.id: student for student in students}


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


@pytest.mark.parametrize("zone", [None, UTC])
def test_blackboard_latest_attempt_and_deadline(tmp_path, zone):
    files = {
        "HW_3_s_one_attempt_2027-03-01-10-00-00_old.zip": "",
        "HW_3_s_one_attempt_2027-03-02-00-00-01_new.zip": "",
        "HW_3_s_one_attempt_2027-03-02-00-00-01.txt": "Name: Student One (s_one)\r\nAssignment: HW_3\r\n",
        "HW_3_s_two_attempt_2027-03-01-23-59-00_hw.zip": "",
    }
    download, students = read(tmp_path, files, datetime(2027, 3, 1, 23, 59, tzinfo=zone))
    one, two = students["s_one"], students["s_two"]
    assert (one.name, list(one.files), one.late, two.late) == ("Student One", ["new.zip"], True, False)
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
