"""Time and memory of similarity and its pages, on made-up classes of growing size.

    python -m benchmarks.similarity [--students 300 3000] [--functions 20]

One student in 50 hands in a disguised copy of another's code, and one in 5 has one same file.
All of them must be found, and nobody else.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from qgrader.archives import unpack
from qgrader.assignment import ArchiveRules
from qgrader.classroom.profiles import Profile, make_profile
from qgrader.classroom.rows import Row
from qgrader.classroom.similarity import find_similar
from qgrader.classroom.similarity_pages import render_similarity
from qgrader.starters import kit_files
from tests.similarity.programs import disguised_program, program
from tests.support import write_tree

COPIER_EVERY = 50
RING_EVERY = 5


def store_profile(student: int, functions: int, store: Path) -> float:
    """Returns the CPU seconds that making the profile took."""
    own = disguised_program(student - 1) if student % COPIER_EVERY == 1 else program(student, count=functions)
    if student % RING_EVERY == 2:
        own |= {"ring.py": program("ring", count=functions)["agent.py"]}
    with tempfile.TemporaryDirectory() as scratch:
        source = write_tree(Path(scratch, "in"), kit_files("python", "cartpole") | own)
        submission = unpack(source, Path(scratch, "out"), ArchiveRules())
        start = time.process_time()
        (store / str(student)).write_bytes(msgspec.msgpack.encode(make_profile(submission)))
        return time.process_time() - start


def measure(students: int, functions: int, store: Path) -> bool:
    profiling = sum(store_profile(student, functions, store) for student in range(students))
    ids = [str(student) for student in range(students)]
    start = time.process_time()
    groups = find_similar(ids, lambda id: msgspec.msgpack.decode((store / id).read_bytes(), type=Profile))
    compared = time.process_time()
    list(render_similarity(groups, [Row(id=id, status="graded", max_score=100) for id in ids]))
    rendered = time.process_time()

    copies = {(str(student - 1), str(student)) for student in range(1, students, COPIER_EVERY)}
    found = {(pair.a, pair.b) for group in groups if not group.widespread for pair in group.pairs}
    rings = [set(group.members) for group in groups if group.widespread]
    ring = {str(student) for student in range(2, students, RING_EVERY)}
    print(
        f"{students:5} students: {1000 * profiling / students:.1f} ms a profile, "
        f"comparing {compared - start:.2f} s, pages {rendered - compared:.2f} s, "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB; "
        f"{len(found & copies)} of {len(copies)} copies found, {len(found - copies)} other pairs; "
        f"widespread groups of {[len(one) for one in rings]} for a ring of {len(ring)}"
    )
    return found == copies and rings == [ring]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--students", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--functions", type=int, default=20, help="of a student's own, 6 to 11 lines each")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        right = [measure(students, options.functions, Path(store)) for students in options.students]
    sys.exit(not all(right))


if __name__ == "__main__":
    main()
