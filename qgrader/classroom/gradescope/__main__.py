"""What run_autograder runs: python -m qgrader.classroom.gradescope ASSIGNMENT SUBMISSION RESULTS METADATA."""

import shutil
import sys
from pathlib import Path

from qgrader.assignment import load_assignment
from qgrader.classroom.gradescope.lateness import lateness
from qgrader.classroom.names import SB3_MARK
from qgrader.classroom.staging import stage
from qgrader.grading import grade_submission
from qgrader.reports.gradescope import Remark, render_results
from qgrader.reports.terminal import print_report
from qgrader.sandbox import scratch_folder
from qgrader.text import listed


def main(assignment: Path, submission: Path, results: Path, metadata: Path) -> None:
    rules = load_assignment(assignment)
    with scratch_folder() as scratch:
        if not rules.runs_code and (submission / SB3_MARK).exists():
            # Gradescope unpacks any zip, and a Stable-Baselines3 model is one.
            submission = Path(shutil.make_archive(str(scratch / "model"), "zip", submission))
        source, doubt = stage({submission.name: submission}, scratch, rules)
        report = grade_submission(source, rules)
    remarks = [Remark(doubt, review=True)] if doubt and report.score != report.max_score else []
    if rules.late and report.score is not None and (late := lateness(metadata, rules.late, report.score)):
        remarks.append(late)
    if rules.manual:
        items = listed([f"{name} ({marks:g})" for name, marks in rules.manual.items()], len(rules.manual))
        remarks.append(Remark(f"Staff mark these by hand, and they are not in this score: {items}."))
    # The provisional result stands until this one is whole.
    partial = results.with_suffix(".partial")
    partial.write_bytes(render_results(report, remarks))
    partial.replace(results)
    print_report(report)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
