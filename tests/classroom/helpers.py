"""Classes that grade in milliseconds: the submissions are shell scripts, and only two checks are on."""

import csv
import io
import zipfile

from qgrader.assignment import Assignment
from tests.support import only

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
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def scores(result):
    return {row.id: row.score for row in result.students}


def row_of(result, student_id):
    return next(row for row in result.students if row.id == student_id)
