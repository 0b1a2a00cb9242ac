"""What a platform tells us: whose each file is, and where its gradebook keeps ids and grades."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from qgrader.classroom.sheets import Sheet


class Upload(NamedTuple):
    """One file or folder at the top of a download."""

    path: Path
    id: str
    name: str = ""
    # The student's name for the file. Empty for a folder of their files; None for a receipt or a comment.
    original: str | None = ""
    time: datetime | None = None  # of the attempt, if it is given and can be read
    late: bool = False
    aliases: tuple[str, ...] = ()  # what a gradebook without this id may know the student by
    attempt: str = ""  # its time as written, the same for all of one attempt's files
    feedback: str = ""  # the name under which the platform's bulk upload gives this student a file
    order: int = 0  # where there is no time, a later upload may have a larger number


class Layout(NamedTuple):
    """How a gradebook is laid out. Texts are by row."""

    ids: dict[str, dict[int, str]]  # each way that it identifies students, the usual one first
    names: dict[int, str]
    maxima: dict[int, str]  # the columns that can take a grade, and what each is out of, if that is written
    late: frozenset[int] = frozenset()
    times: Mapping[int, datetime] = {}  # of the submissions, where they can be read
    comments: int | None = None  # the column that takes feedback
    groups: tuple[dict[int, str], ...] = ()  # the columns that may name each student's group
    has_groups: bool = False  # whether a title says that one does
    worksheet: bool = False  # its one grade column is surely this assignment's
    extensions: Mapping[int, datetime] = {}  # deadlines that the platform has granted


class Platform(NamedTuple):
    name: str
    read_uploads: Callable[[list[Path]], list[Upload]]  # leaves out what it does not recognise
    read_layout: Callable[[Sheet], Layout | None]
    own_files: tuple[str, ...] = ()  # what it adds to every download
    other_ids: tuple[str, ...] = ()  # gradebook columns whose numbers equal a file's id only by chance
    export: str = "the gradebook of this course with its id columns"  # what holds the files' ids


def id_columns(sheet: Sheet, *titles: str) -> dict[str, dict[int, str]]:
    return {title: sheet.column(column) for title in titles if (column := sheet.find(title)) is not None}


def full_names(sheet: Sheet) -> dict[int, str]:
    whole = sheet.find("Student", "Full name", "Name", "Student name")
    parts = sheet.find("First name"), sheet.find("Last name", "Surname")
    return sheet.column(*parts) if whole is None else sheet.column(whole)
