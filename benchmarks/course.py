"""The staff's whole job on a generated Moodle class, from the download to the gradebook and the feedback.

    python benchmarks/course.py [FOLDER] [--students 300] [--jobs 2] [--first-run-only]

The class has groups, late work, a report that two assistants mark, cases to review and a regrade request.
Exits 1 if a grade is not the one worked out here, or applying the decisions takes over 2 s or runs code.
"""

import argparse
import csv
import io
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from submissions import make_submission
from timing import QGRADE

SECONDS_FOR_DECISIONS = 2
DEADLINE = datetime(2027, 3, 1, 23, 59)
ASSIGNMENT = f"""seed = 7431962
deadline = {DEADLINE.isoformat()}
[points]
build = 10
start = 10
model = 10
balance = 40
chain = 30
network = 0
replay = 0
explore = 0
[manual]
report = 25
[late]
percent_per_day = 10
"""
HEADER = ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", "Last modified (submission)",
          "Feedback comments"]  # fmt: skip


def submission(number, scratch):
    """Most are right. A few have a stray program, a bug, or only a model that names no activation."""
    make_submission(scratch, number)
    with zipfile.ZipFile(scratch) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    if number % 20 == 4:
        files["agent.exe"] = b"MZ"
    elif number % 20 == 7:
        first, _, last = json.loads(files["model.json"])
        arrays = {"w0": first["weights"], "b0": first["bias"], "w1": last["weights"], "b1": last["bias"]}
        np.savez(saved := io.BytesIO(), **arrays)
        files = {
            "build.bash": b"echo Built\n",
            "model.npz": saved.getvalue(),
            "train.py": files["analysis.py"],
        }
    elif number % 10 == 1:
        files["main.py"] = b"import torch\n" * (number % 20 == 1) + b"print(weights)\n" + files["main.py"]
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return packed.getvalue()


def make_class(folder, students):
    """Returns each student's days late, or None if they have no work, and who is in a group with whom."""
    chance, days, partner = random.Random(0), {}, {}
    worksheet, groups = [HEADER], [["id", "group"]]
    with zipfile.ZipFile(folder / "submissions.zip", "w") as download:
        for number in range(students):
            one, name = str(1001 + number), f"Student {number + 1}"
            when = DEADLINE + timedelta(
                hours=chance.uniform(1, 60) if number % 8 == 5 else -chance.uniform(1, 99)
            )
            days[one] = max(math.ceil((when - DEADLINE) / timedelta(days=1)), 0)
            if number % 10 == 9:
                partner[one] = str(1000 + number)
                groups += [[member, f"Team {number // 10 + 1}"] for member in (partner[one], one)]
                days[one] = days[partner[one]]
            elif number % 25 == 12:
                days[one] = None
            if one in partner or days[one] is None:
                worksheet.append([f"Participant {one}", name, "No submission", "", "125.00", "-", ""])
                continue
            place = f"{name}_{one}_assignsubmission_file"
            download.writestr(f"{place}/deep-q.zip", submission(number, folder / "scratch.zip"))
            download.writestr(f"{place}/report.pdf", b"%PDF-1.4\n")
            submitted = f"{when:%A, %d %B %Y, %I:%M %p}"
            worksheet.append(
                [f"Participant {one}", name, "Submitted for grading", "", "125.00", submitted, ""]
            )
    (folder / "scratch.zip").unlink()
    (folder / "assignment.toml").write_text(ASSIGNMENT)
    write(folder / "worksheet.csv", worksheet)
    write(folder / "groups.csv", groups)
    return days, partner


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def grade(folder, what, *options):
    """The result, and the wall seconds."""
    command = [QGRADE, "grade", "submissions.zip", "-o", "results", "-a", "assignment.toml", "--json"]
    before = os.times()
    done = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)
    *_, user, system, seconds = (now - then for now, then in zip(os.times(), before, strict=True))
    if done.returncode:
        sys.exit(done.stderr)
    print(f"{seconds:6.1f} s ({user + system:.1f} s of CPU) to {what}")
    return json.loads(done.stdout), seconds


def decide(folder):
    """Each assistant marks half, and every case in review is accepted. Returns the marks by id or group."""
    chance, rows = random.Random(1), read(folder / "results/marks.csv")
    marks = {row["id"]: chance.randrange(20, 51) / 2 for row in rows}
    for name, part in (("first.csv", rows[::2]), ("second.csv", rows[1::2])):
        filled = [row | {"report": marks[row["id"]], "comment": "Label your axes."} for row in part]
        write(folder / name, [list(rows[0]), *(row.values() for row in filled)])
    cases = read(folder / "results/review.csv")
    write(folder / "settled.csv", [list(cases[0]), *((row | {"accept": "yes"}).values() for row in cases)])
    return marks


def whole_job(folder, options):
    days, partner = make_class(folder, options.students)
    given = ["--gradebook", "worksheet.csv", "--groups", "groups.csv", "--jobs", str(options.jobs)]
    first, seconds = grade(folder, f"grade {options.students} students", *given)
    if options.first_run_only:
        return True
    marks = decide(folder)
    files = [word for name in ("first.csv", "second.csv", "settled.csv") for word in ("--overrides", name)]
    decided, deciding = grade(folder, "apply everybody's marks and the reviews", *given, *files)
    write(
        folder / "regrade.csv", [["id", "score", "extension"], ["1002", "88", ""], ["1006", "", "2027-03-09"]]
    )
    regraded, seconds = grade(folder, "apply a regrade", *given, "--overrides", "regrade.csv")

    automatic = {row["id"]: row["graded_as"] for row in first["students"]} | {"1002": 88}
    teams = {row["id"]: row["group"] for row in read(folder / "groups.csv")}
    expected = {
        one: (automatic[partner.get(one, one)] + marks[teams.get(one, one)]) * (1 - late / 10)
        for one, late in (days | {"1006": 0}).items()
        if late is not None
    }
    filled = {row["Identifier"].split()[1]: row["Grade"] for row in read(folder / "results/gradebook.csv")}
    with zipfile.ZipFile(folder / "results/feedback.zip") as feedback:
        with_page = {name.split("_")[1] for name in feedback.namelist()}
    targets = {
        "every grade is the one worked out here": {one for one in filled if filled[one]} == set(expected)
        and all(abs(float(filled[one]) - grade) < 0.011 for one, grade in expected.items()),
        "everybody with a grade has a page": with_page == set(expected),
        "decisions run no code": not decided["graded_now"] and not regraded["graded_now"],
        f"decisions take under {SECONDS_FOR_DECISIONS} s": max(deciding, seconds) < SECONDS_FOR_DECISIONS,
    }
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return all(targets.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path, help="A new folder in which to keep the class.")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--first-run-only", action="store_true", help="Leave the marks and reviews open.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(not whole_job(folder, options))


if __name__ == "__main__":
    main()
