"""Classes that grade in milliseconds: the submissions are shell scripts, and only two checks are on."""

import csv
import io
import json
import time
import zipfile

from qgrader.assignment import Assignment
from qgrader.classroom import grade_class
from qgrader.classroom.jobs import run_job
from qgrader.classroom.profiles import Profile
from qgrader.results import CheckResult, Finding, Report
from tests.support import only, write_tree

QUICK = Assignment(seed=918273645, points=only(build=40, start=60))
QUICK_FILE = "seed = 918273645\n[points]\nbuild = 40\nstart = 60\nmodel = 0\nbalance = 0\nchain = 0\n"

BUILD = 'echo "To run: bash run.sh"\n'
FULL = {"build.bash": BUILD, "run.sh": 'while read -r line; do echo "@qgrade ready"; done\n'}  # 100
CRASHES = {"build.bash": BUILD, "run.sh": "exit 1\n"}  # 40
FORBIDDEN = FULL | {"agent.exe": "x"}  # rejected


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def table(path):
    text = path.read_text("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text), delimiter=";" if text.startswith("id;") else ","))


def scores(result):
    return {row.id: row.score for row in result.students}


def row_of(result, student_id):
    return next(row for row in result.students if row.id == student_id)


def work(credit, review=False, seed_matters=False):
    """For `stand_in`: an archive that earns this share of every check."""
    told = json.dumps([credit, review, seed_matters])
    return zipped({"build.bash": "", "earns.txt": told, "report.pdf": "%PDF"})


def stand_in(path, assignment, **options):
    """In the place of `grade_submission`, where a test is about what is done with a score."""
    with zipfile.ZipFile(path) as archive:
        credit, review, seed_matters = json.loads(archive.read("earns.txt"))
    credit /= 2 if seed_matters and assignment.seed != QUICK.seed else 1
    doubt = [Finding("borderline", "review", "It is close.", "Look.")] if review else []
    checks = [
        CheckResult(check, "failed", round(worth * credit, 2), worth, "", findings=doubt, credit=credit)
        for check, worth in assignment.rubric.items()
    ]
    return Report(
        submission=path.name,
        sha256="",
        status="graded",
        score=round(sum(check.points for check in checks), 2),
        max_score=assignment.points.total,
        needs_review=review,
        isolation="full",
        checks=checks,
    )


def in_process(tasks, jobs):
    for position, task in enumerate(tasks):
        yield position, run_job(*task)


def use_stand_in(monkeypatch):
    monkeypatch.setattr("qgrader.classroom.jobs.grade_submission", stand_in)
    monkeypatch.setattr("qgrader.classroom.jobs.make_profile", lambda _: Profile())
    monkeypatch.setattr("qgrader.classroom.batch.run_locally", in_process)


class Course:
    """A folder in which staff keep their downloads and files, and grade into `out`."""

    def __init__(self, folder):
        self.folder, self.out, self.assignment = folder, folder / "out", QUICK

    def file(self, name, text):
        return write_tree(self.folder, {name: text}) / name

    def grade(self, files=(), decide=None, *, source="in", **options):
        """`decide` is the text of an overrides file, whose name is new each time."""
        write_tree(self.folder / source, dict(files))
        if decide:
            options["overrides"] = self.file(f"decided{len(list(self.folder.iterdir()))}.csv", decide)
        return grade_class(
            self.folder / source, self.out, options.pop("assignment", self.assignment), **options
        )

    def fill_in(self, name, student_id, **cells):
        """Edit one of qgrade's tables as staff would."""
        rows = [row | cells if row["id"] == student_id else row for row in table(self.out / name)]
        lines = [list(rows[0]), *([f'"{cell}"' for cell in row.values()] for row in rows)]
        (self.out / name).write_text("".join(";".join(line) + "\n" for line in lines), "utf-8-sig")
        return self.out / name

    def feedback(self):
        with zipfile.ZipFile(self.out / "feedback.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    def snapshot(self):
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


def states(result):
    return {row.id: (row.score, row.state) for row in result.students}


SLOW = FULL | {"build.bash": f"sleep 0.4\n{BUILD}"}


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
