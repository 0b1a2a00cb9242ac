"""What run_autograder runs: python -m qgrader.classroom.gradescope ASSIGNMENT SUBMISSION RESULTS."""

import sys
from pathlib import Path

from qgrader.assignment import load_assignment
from qgrader.classroom.staging import stage
from qgrader.grading import grade_submission
from qgrader.reports.gradescope import render_results
from qgrader.reports.terminal import print_report
from qgrader.sandbox import scratch_folder


def main(assignment: Path, submission: Path, results: Path) -> None:
    rules = load_assignment(assignment)
    with scratch_folder() as scratch:
        source, _ = stage({submission.name: submission}, scratch, rules)
        report = grade_submission(source, rules)
    # The provisional result stands until this one is whole.
    partial = results.with_suffix(".partial")
    partial.write_bytes(render_results(report))
    partial.replace(results)
    print_report(report)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
