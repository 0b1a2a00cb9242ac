"""Time and memory of `qgrade grade` on a class of different Python submissions, similarity included.

    python benchmarks/classes.py [--students 300,3000] [--jobs 2]

Each class is graded from nothing and then resumed. Exits 1 if a score is under 100 or a target is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import FIVE_CHECKS
from submissions import make_submission

SECONDS_FOR_300 = 60
GROWTH_TARGET = 1.2  # of the time a student, from the first class to each larger one
MEMORY_TARGET_MB = 500
# The real command, which on leaving gives its own peak memory apart from its workers'.
COMMAND = """
import atexit, resource, sys
from qgrader.cli.app import main
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, file=sys.stderr))
main()
"""


def grade(folder, jobs):
    """The result, the wall seconds and the coordinator's peak megabytes of one whole run."""
    arguments = ["grade", folder / "class", "-o", folder / "results", "--jobs", str(jobs), "--json"]
    arguments += ["-a", folder / "assignment.toml"]
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", COMMAND, *arguments], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout), seconds, float(done.stderr.split()[-1])


def measure(students, jobs):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "class").mkdir()
        (folder / "assignment.toml").write_text("seed = 7431962\n" + FIVE_CHECKS)
        for number in range(students):
            make_submission(folder / "class" / f"student{number:04}.zip", number)
        result, seconds, megabytes = grade(folder, jobs)
        again, resumed_seconds, resumed_megabytes = grade(folder, jobs)
    perfect = sum(row["score"] == 100 and not row["needs_review"] for row in result["students"])
    print(
        f"{students:8,} {perfect:8,} {result['similar_pairs']:6,} {seconds:8.1f}"
        f" {1000 * seconds / students:10.0f} {megabytes:8.0f}"
        f" {resumed_seconds:10.1f} {resumed_megabytes:8.0f}"
    )
    sound = perfect == students and again["students"] == result["students"] and not again["graded_now"]
    return sound, seconds / students, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", default="300,3000")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    sizes = [int(size) for size in options.students.split(",")]
    print("students  perfect  pairs   wall s  ms a head  peak MB  resumed s  peak MB")
    sound, each, megabytes = zip(*(measure(size, options.jobs) for size in sizes), strict=True)
    targets = {
        "everybody scores 100, and a resumed run grades nobody": all(sound),
        f"300 students in {SECONDS_FOR_300} s, at the first class's pace": 300 * each[0] < SECONDS_FOR_300,
        f"time a student grows by under {GROWTH_TARGET - 1:.0%}": max(each) <= GROWTH_TARGET * each[0],
        f"the coordinator stays under {MEMORY_TARGET_MB} MB": max(megabytes) < MEMORY_TARGET_MB,
    }
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
