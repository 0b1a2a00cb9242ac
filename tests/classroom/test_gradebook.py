import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgrader.classroom.gradebook import Gradebook
from qgrader.classroom.rows import Row
from qgrader.classroom.sheets import read_number, read_sheets
from qgrader.classroom.works import Work
from qgrader.errors import UsageError

# In each export, «old|new» marks a cell that a score of 87.5 out of 100 changes.
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Cart (77),Current Score\n"
    ",,,,,Manual Posting,\n"
    "    Points Possible,,,,,20.00,(read only)\n"
    '"Oné, Student",101,102,one,A,«|17.5»,0.10\n'
    '"Two, Student",102,0042,two,"A",3.00,=1+1\n'
)
CANVAS_SEMICOLONS = (
    "Student;ID;SIS User ID;SIS Login ID;Section;Cart (77)\r\n"
    "Points Possible;;;;;20,00\r\n"
    "One, Student;101;;one;A;«2,00|17,5»"
)
MOODLE = (
    '\ufeffIdentifier,"Full name",Status,Grade,"Maximum Grade","Feedback comments"\n'
    '"Participant 101","Student One","Submitted - 2 hours late",«|8.75»,10.00,"two\nlines, ""quoted"""\n'
)
MOODLE_GERMAN = (
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann geändert werden\n"
    'Teilnehmer/in101,Student One,one@example.org,Abgegeben,«|"8,75"»,"10,00",Ja\n'
    'Teilnehmer/in102,Student Two,two@example.org,Keine Abgabe,,"10,00",Ja\n'
)
BLACKBOARD = (
    '\ufeff"Last Name"\t"First Name"\t"Username"\t"Total [Total Pts: up to 50 Score] |1"\t'
    '"Cart [Total Pts: 50 Score] |2"\r\n'
    '"Oné"\t"Student"\t"101"\t"0.00"\t«"Needs Grading"|"43.75"»\r\n'
)
BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,Cart Points Grade <Numeric MaxPoints:40 Weight:5>,"
    "End-of-Line Indicator\r\n#101,#one,One,Student,«|35»,#\r\n#102,#two,Two,Student,,#\r\n"
)
OWN = "Marks, week 3\n\nname,student_id,grade\nStudent One,0101«|,87.5»\n\n"


def spelled(export, side):
    parts = export.replace("»", "«").split("«")
    return "".join(part.split("|")[side] if number % 2 else part for number, part in enumerate(parts))


def open_book(tmp_path, text, students=("101",), column="cart", encoding="utf-8", filled_before=None):
    path = tmp_path / "export.csv"
    path.write_bytes(spelled(text, 0).encode(encoding))
    book = Gradebook(path, column, filled_before)
    known_as = students if isinstance(students, dict) else {one: (one,) for one in students}
    book.match({one: Work(id=one, known_as=names, fingerprint="") for one, names in known_as.items()})
    return book


def annotated(book, row):
    book.annotate(row)
    return row


def graded(student_id="101", **changes):
    return Row(**{"id": student_id, "status": "graded", "score": 87.5, "max_score": 100} | changes)


@pytest.mark.parametrize(
    ("export", "encoding"),
    [
        (CANVAS, "utf-8"),
        (CANVAS, "cp1252"),
        (CANVAS.replace("\n", "\r"), "utf-8-sig"),
        (CANVAS_SEMICOLONS, "utf-8"),
        (MOODLE, "utf-8"),
        (MOODLE_GERMAN, "utf-8"),
        (BLACKBOARD, "utf-16-le"),
        (BLACKBOARD, "utf-16-be"),
        (BRIGHTSPACE, "utf-8"),
        (OWN, "utf-8"),
    ],
    ids=range(10),
)
def test_only_the_grade_changes(tmp_path, export, encoding):
    book = open_book(tmp_path, export, column="cart" if "Cart" in export else None, encoding=encoding)
    assert book.fill([graded()]) == spelled(export, 1).encode(encoding)


@pytest.mark.parametrize(
    "row",
    [graded(needs_review=True), graded(status="error", score=None), graded(status="missing", score=None)],
)
def test_a_grade_in_doubt_leaves_the_cell(tmp_path, row):
    assert open_book(tmp_path, CANVAS_SEMICOLONS).fill([row]).decode() == spelled(CANVAS_SEMICOLONS, 0)


def test_the_excused_stay_excused_and_changes_are_told(tmp_path):
    book = open_book(tmp_path, CANVAS.replace("«|17.5»", "EX"), ["101", "102"])
    assert b"A,EX," in book.fill([graded(), graded("102")])
    assert "101" in book.notices[0] and "102 (3.00 to 17.5)" in book.notices[1]


def test_the_gradebook_adds_names_and_the_absent(tmp_path):
    assert annotated(open_book(tmp_path, MOODLE, column=None), graded()).name == "Student One"
    assert open_book(tmp_path, CANVAS).absent == ["102"]
    assert open_book(tmp_path, "id,Cart\n101,\n102,\nTotal,\n").absent == ["102"]
    assert open_book(tmp_path, CANVAS, ["ONE"]).absent == ["two"]


def test_a_student_with_no_row_or_a_shared_one_is_reported(tmp_path):
    students = {"101": ("101",), "102~1": ("102",), "102~2": ("102",), "42": ("42",)}
    book = open_book(tmp_path, CANVAS, students)
    assert book.fill([graded(one) for one in students]).decode() == spelled(CANVAS, 1)
    assert [bool(annotated(book, graded(one)).reasons) for one in students] == [False, True, True, True]
    assert book.absent == []


@pytest.mark.parametrize("aliases", [("one", "one Student One"), ("Student", "Student One")])
def test_brightspace_falls_back_on_the_username_or_the_name(tmp_path, aliases):
    book = open_book(tmp_path, BRIGHTSPACE, {"2020": ("2020", *aliases)})
    assert book.fill([graded("2020")]).decode() == spelled(BRIGHTSPACE, 1)


def test_a_first_name_that_is_somebodys_username_is_no_match(tmp_path):
    students = {"20": ("20", "One", "One Other"), "21": ("21", "Three", "Three Other")}
    with pytest.raises(UsageError, match="No submission's id"):
        open_book(tmp_path, BRIGHTSPACE, students)


TWO_COLUMNS = "Student,ID,Section,Homework 1 (7),Homework 1 bonus (8),Homework 10 (9)\nOne,101,A,,,\n"


@pytest.mark.parametrize(
    ("column", "cells"), [("homework 1", "87.5,,"), ("bonus", ",87.5,"), ("Homework 10 (9)", ",,87.5")]
)
def test_column_picks_one(tmp_path, column, cells):
    assert open_book(tmp_path, TWO_COLUMNS, column=column).fill([graded()]).decode().endswith(f"A,{cells}\n")


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (TWO_COLUMNS, None, r"(?s)several columns.*--column.*Homework 1 \(7\).*Homework 10"),
        (TWO_COLUMNS, "Quiz", "no grade column called"),
        (TWO_COLUMNS.replace("101", "999"), "bonus", "No submission's id"),
        ("Student,ID,SIS Login ID\nOne,101,one\n", None, "no column that takes points"),
        (CANVAS, None, r"(?s)no column that is surely.*--column.*Cart \(77\)"),
        ("id,Quiz\n101,7\n", None, "(?s)no column that is surely.*Quiz.*a new title"),
        ("id,name\n101,One\n", "name", "no grade column|no column that takes"),
        (CANVAS.replace("20.00", "#REF!"), "cart", "maximum of .* is `#REF!`"),
        ("PK\x03\x04", None, "workbook"),
        ("", None, "not a gradebook"),
    ],
    ids=range(10),
)
def test_a_gradebook_that_cannot_be_filled_says_why(tmp_path, text, column, message):
    with pytest.raises(UsageError, match=message):
        open_book(tmp_path, text, column=column)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("9,5", 9.5),
        ("1,000.00", 1000),
        ("1.000,50", 1000.5),
        (".5", 0.5),
        ("4.0E+01", 40),
        ("８７．５", 87.5),
        ("1,234", None),
        ("", None),
    ],
)
def test_numbers(text, number):
    assert read_number(text) == number


@given(
    st.lists(st.lists(st.text('ab1 ,;"\n', max_size=6), min_size=3, max_size=3), max_size=5),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(",;\t"),
)
def test_a_sheet_reads_what_csv_wrote_and_gives_it_back(tmp_path, rows, quoting, separator):
    text = io.StringIO()
    csv.writer(text, quoting=quoting, delimiter=separator).writerows([["id", "name", "grade"], *rows])
    path = tmp_path / "sheet.csv"
    path.write_bytes(text.getvalue().encode())
    sheet = next(read_sheets(path))
    assert [sheet.cells(row) for row in sheet.rows[:-1]] == [[cell.strip() for cell in row] for row in rows]
    assert sheet.to_bytes() == path.read_bytes()


@pytest.mark.parametrize(("name", "encoding"), [("Ђ Иван", "cp1251"), ("表、あ", "cp932")])
def test_any_other_code_page_keeps_its_bytes(tmp_path, name, encoding):
    export = OWN.replace("Student One", name)
    assert open_book(tmp_path, export, column=None, encoding=encoding).fill([graded()]) == spelled(
        export, 1
    ).encode(encoding)


def test_a_half_rounds_up(tmp_path):
    assert b",18.13," in open_book(tmp_path, CANVAS.replace("20.00", "25")).fill([graded(score=72.5)])


QUIZ = "Student,ID,SIS Login ID,Section,Quiz (88),Deep Q\nPoints Possible,,,,10,\nOne,101,one,A,7,«|87.5»\n"


@pytest.mark.parametrize(
    ("export", "column", "filled_before"),
    [
        (QUIZ, None, None),
        (QUIZ, None, "Another course's"),
        ("Student,ID,Section,Quiz (8),Deep Q (9)\nOne,101,A,,«3|87.5»\n", None, "Deep Q (9)"),
        ("Student,ID,Section,Quiz (8),Deep Q (9)\nOne,101,A,,«3|87.5»\n", None, "Deep Q"),
        (MOODLE.replace("«|8.75»", "«3.00|8.75»"), None, None),
        ("id,name,major«|,qgrade»\r\n101,One,Physics«|,87.5»\r\n102,Two«|,,»\r\n\r\n", None, None),
        ("id,name«|,qgrade»\n101,One«|,87.5»", None, None),
        ("id;Quiz«|;Deep Q»\n'0101;7«|;87,5»\n", "Deep Q", None),
        ('id,grade\n="0101",«|"87.5"»\n', None, None),
    ],
    ids=range(9),
)
def test_the_column_is_surely_ours_or_new(tmp_path, export, column, filled_before):
    book = open_book(tmp_path, export, column=column, filled_before=filled_before)
    assert book.fill([graded()]).decode() == spelled(export, 1)


@pytest.mark.parametrize("cell", ["Incomplete", "90%", "EXC", "complete", "A-", "-", "=B2*2", "7/10"])
def test_a_cell_that_is_no_plain_number_stays(tmp_path, cell):
    export = f"id,Project\n101,{cell}\n"
    book = open_book(tmp_path, export, column="project")
    assert book.fill([graded()]).decode() == export and f"101 ({cell}; qgrade has 87.5)" in book.notices[-1]


@pytest.mark.parametrize(
    ("before", "comment", "after"),
    [
        ("", 'Say "why",\nbriefly', '"Say ""why"",\nbriefly"'),
        ("", "=1+1 →", " =1+1 &#8594;"),
        ("Ours", "New", "New"),
        ("Ours", "", ""),
        ("Theirs", "New", "Theirs"),
    ],
)
def test_a_comment_replaces_only_an_earlier_one_of_ours(tmp_path, before, comment, after):
    export = "Identifier,Full name,Grade,Maximum Grade,Feedback comments\nParticipant 101,Oné,«|10»,10.00,"
    book = open_book(tmp_path, f"{export}«{before}|{after}»", column=None, encoding="cp1252")
    filled = book.fill([graded(score=105, adjust=5, comment=comment)], lambda one: ["Ours"])
    assert filled.decode("cp1252") == spelled(export, 1) + after
    assert len(book.notices) == 1 + (after == "Theirs") and "no more than the maximum" in book.notices[0]
