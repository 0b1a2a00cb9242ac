"""The CPU time to write a large class's pages, and that of Chromium to open, sort and filter them.

    python benchmarks/pages.py [--students 3000]

Everybody is still to be marked, and one in ten is a case to review.
"""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from qgrader.assignment import Assignment
from qgrader.classroom.pages import render_index
from qgrader.classroom.rows import Choice, Overview, Row


def make_row(number):
    chance = random.Random(number)
    points = {check: chance.choice([0, most / 2, most, most]) for check, most in Assignment().rubric.items()}
    score = sum(points.values())
    row = Row(id=str(10_000 + number), name=f"Student {number}", status="graded", score=score, max_score=125)
    row.points, row.graded_as, row.marks = points, score, {"report": None}
    row.codes = chance.sample(["falls-early", "mean-not-max", "never-explores"], chance.randrange(3))
    row.page, row.work = f"students/{row.id}/report.html", f"students/{row.id}/work"
    row.files = ["report.pdf", "build.bash", "main.py", "learner.py", "network.py"]
    if number % 10 == 0:
        row.needs_review, row.reasons = True, ["The interval straddles the pass mark."]
        row.choices = [Choice("Keep this score", {"accept": "yes"}, score)]
    return row


def browse(folder):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy():
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        def find(text):
            return f"search.value = '{text}', search.oninput()"

        for name, actions in {
            "index.html": {
                "sort by score": "document.querySelector('[data-sort=score] button').click()",
                "type a first letter": find("s"),
                "find one student": find("student 77"),
            },
            "review.html": {},
            "marks.html": {},
        }.items():
            page.goto((folder / name).as_uri())  # which starts the count again
            print(f"{busy():6.2f} s to open {name}, {(folder / name).stat().st_size / 1e6:.1f} MB")
            for action, script in actions.items():
                before = busy()
                page.evaluate(script)
                print(f"{busy() - before:6.2f} s to {action}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=3000)
    rows = [make_row(number) for number in range(parser.parse_args().students)]
    overview = Overview(cases=[row for row in rows if row.reasons], unmarked=rows, manual={"report": 25})
    began = time.process_time()
    pages = render_index(rows, [], [], overview)
    print(f"{time.process_time() - began:6.2f} s to write the pages of {len(rows):,} students")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in pages.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        browse(Path(folder))


if __name__ == "__main__":
    main()
