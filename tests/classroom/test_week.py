"""A week of runs in any order, with slips: no settled grade changes, and no foreign cell is touched."""

import os
import shutil
import tempfile
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from msgspec.structs import replace

from qgrader.assignment import LateRules
from qgrader.errors import UsageError
from tests.classroom.helpers import QUICK, Course, table, use_stand_in, work

DUE = datetime(2027, 3, 1)
RULES = replace(QUICK, deadline=DUE, late=LateRules(percent_per_day=10), manual={"report": 20})
TEAMS = {"a": "ab", "c": "c", "d": "d", "e": "e"}  # by who hands in
BOOK = "id;Quiz;Deep Q;Major\r\na;7;{a};Art\r\nb;;{b};=1\r\nc;3,5;{c};\r\nd;1;{d};\r\ne;2;EX;\r\nf;9;;Law\r\n"
students = st.sampled_from(sorted(TEAMS))


class Killed(BaseException):
    pass


class Week(RuleBasedStateMachine):
    """The model knows only what was handed in and what was decided, and nothing of runs."""

    def __init__(self):
        super().__init__()
        self.patch, self.course = pytest.MonkeyPatch(), Course(Path(tempfile.mkdtemp()))
        use_stand_in(self.patch)
        self.patch.setattr(os, "fsync", lambda _: None)
        self.course.assignment = RULES
        self.book = self.course.file("book.csv", BOOK.format(**dict.fromkeys("abcd", "")))
        self.groups = self.course.file("groups.csv", "id,group\na,Red\nb,Red\n")
        self.downloads, self.files, self.work, self.decided = [], [], {}, {}

    def teardown(self):
        self.patch.undo()
        shutil.rmtree(self.course.folder)

    @initialize()
    def first_download(self):
        files = self.hand_in("a", 5, True) | self.hand_in("c", 8, False) | self.hand_in("e", 3, False)
        self.downloads.append("first")
        self.run(files=files, source="first", gradebook=self.book, column="deep q", groups=self.groups)
        self.decide_all({"a": "10", "c": "20", "e": "5"})

    def decide_all(self, marks):
        self.decided |= {(one, "report"): (float(text), None) for one, text in marks.items()}
        self.run(
            decide="id,report\n" + "".join(f"{one},{text}\n" for one, text in marks.items()), source="first"
        )

    def hand_in(self, student, tenths, doubtful):
        days = len(self.downloads)
        self.work[student] = (tenths * 10, doubtful, days)
        when = DUE + timedelta(days=days)
        return {f"HW_{student}_attempt_{when:%Y-%m-%d-%H-%M-%S}_hw{days}.zip": work(tenths / 10, doubtful)}

    @rule(
        student=students,
        tenths=st.integers(0, 10),
        doubtful=st.booleans(),
        kill=st.none() | st.integers(0, 15),
    )
    def late_batch(self, student, tenths, doubtful, kill):
        files = self.hand_in(student, tenths, doubtful)
        self.downloads.append(f"late{len(self.downloads)}")
        self.run(kill, files=files, source=self.downloads[-1])

    @rule(
        student=students,
        column=st.sampled_from(["score", "accept", "report", "adjust"]),
        value=st.none() | st.integers(1, 20),
        kill=st.none() | st.integers(0, 8),
        data=st.data(),
    )
    def decide(self, student, column, value, kill, data):
        if student not in self.work:
            return
        earlier = self.decided.pop((student, column), (None, None))
        if value:
            # The same score, with no `submission` beside it, stays with the work that it was first given for.
            is_repeated = column == "score" and earlier[0] == value
            self.decided[student, column] = earlier if is_repeated else (value, self.work[student])
        text = "clear" if value is None else "yes" if column == "accept" else value
        self.files.append(self.course.file(f"o{len(self.files)}.csv", f"id,{column}\n{student},{text}\n"))
        self.run(kill, source=data.draw(st.sampled_from(self.downloads)), overrides=self.files[-1])

    @rule(
        data=st.data(), with_book=st.booleans(), with_groups=st.booleans(), kill=st.none() | st.integers(0, 8)
    )
    def repeat_an_old_command(self, data, with_book, with_groups, kill):
        self.run(
            kill,
            source=data.draw(st.sampled_from(self.downloads)),
            overrides=data.draw(st.sampled_from([None, *self.files])),
            gradebook=self.book if with_book else None,
            groups=self.groups if with_groups else None,
        )

    @rule()
    def upload_and_export_again(self):
        self.book = self.course.file("book.csv", self.filled.read_bytes())
        self.run(source="first", gradebook=self.book)

    @precondition(lambda self: len(self.downloads) % 2)
    @rule(slip=st.sampled_from([None, replace(RULES, seed=0)]))
    def forget_the_assignment(self, slip):
        before = self.course.snapshot()
        with pytest.raises(UsageError, match="Nothing was changed"):
            self.course.grade(source="first", assignment=slip)
        assert self.course.snapshot() == before

    def run(self, kill=None, **options):
        """Killed after that many files are written, and then run again."""
        if kill is not None:
            move, left = os.replace, iter(range(kill))

            def dying(old, new):
                if str(new).startswith(str(self.course.out)) and next(left, None) is None:
                    raise Killed
                move(old, new)

            with pytest.MonkeyPatch.context() as patch, suppress(Killed):
                patch.setattr(os, "replace", dying)
                self.course.grade(**options)
        result = self.course.grade(**options)
        expected = {
            member: self.grade_of(one, member) for one, members in TEAMS.items() for member in members
        }
        ready = {one: grade for one, grade in expected.items() if grade is not None}
        assert {row.id: row.score for row in result.students if row.state == "ready"} == ready
        assert sorted(self.course.feedback()) == [f"{one}.html" for one in sorted(ready)]
        for one, page in self.course.feedback().items():
            assert f"<b>{ready[one[0]]:g}</b>" in page
        cells = {row["id"]: row["Deep Q"] for row in table(self.book)}
        cells |= {one: f"{grade:g}".replace(".", ",") for one, grade in ready.items()}
        self.filled = self.course.out / result.files["gradebook.csv"]
        assert self.filled.read_bytes().decode() == BOOK.format(**cells)

    def grade_of(self, student, member):
        if student not in self.work or (student, "report") not in self.decided:
            return None
        score, is_held, days = self.work[student]
        given = {column: self.decided.get((student, column)) for column in ("score", "accept")}
        holding = {column for column, found in given.items() if found and found[1] == self.work[student]}
        if "score" in holding:
            score = given["score"][0]
        elif not holding and (is_held or any(given.values())):
            return None
        earned = score + self.decided[student, "report"][0]
        return round(earned * max(1 - days / 10, 0) + self.decided.get((member, "adjust"), [0])[0], 2)


TestWeek = Week.TestCase
TestWeek.settings = settings(
    max_examples=6, stateful_step_count=12, deadline=None, derandomize=True, database=None
)
