"""The hygiene gate: no forbidden file, a build script, and warnings about what will not travel."""

import posixpath
import re
from collections import Counter

from qgrader.archives import Submission
from qgrader.archives.submission import build_scripts, forbidden_files
from qgrader.assignment import Assignment
from qgrader.checks.outcome import Outcome
from qgrader.checks.portability import portability_warnings
from qgrader.results import Finding
from qgrader.text import listed, plural, shown

_MOST_LISTED = 20
_NEARLY_A_SCRIPT = re.compile(
    r"(?i)\s*build(?:[ _(-][^.]*)?\.(?:sh|bash|bat|zsh|cmd|ps1|command|txt)\b.*|build|.*\.bash"
)
_INNER_ARCHIVE = re.compile(r"(?i).*\.(?:zip|tar|t?gz|bz2|xz|zst|7z|rar)")


def check_hygiene(submission: Submission, assignment: Assignment) -> Outcome:
    forbidden = forbidden_files(submission.files, assignment.archive)
    scripts = build_scripts(submission.files)
    findings, faults = [], []
    if forbidden:
        findings.append(_forbidden(forbidden))
        faults.append(plural(len(forbidden), "forbidden file"))
    if assignment.runs_code:
        if not scripts:
            findings.append(_no_build_script(submission.files))
            faults.append("no build script")
        findings += _rival_scripts(scripts)
        findings += portability_warnings(submission, assignment, set(forbidden))
    if faults:
        return Outcome("failed", " and ".join(faults).capitalize(), findings)
    script = f"{shown(scripts[0])} and " if assignment.runs_code else ""
    return Outcome("passed", f"Found {script}no forbidden files", findings)


def _forbidden(names: list[str]) -> Finding:
    listing = listed(names, _MOST_LISTED) if len(names) <= _MOST_LISTED else _by_folder(names)
    return Finding(
        "forbidden-extension",
        "error",
        f"{plural(len(names), 'file')} with a forbidden extension: {listing}.",
        "Leave them out and let your build script make what it needs. Some may be hidden files. "
        "`qgrade pack FOLDER -o submission.zip` leaves them all out.",
        names[0] if len(names) == 1 else None,
    )


def _by_folder(names: list[str]) -> str:
    """Counts for each folder, merging the deepest into their parents until the list is short."""
    counts = Counter(posixpath.dirname(name) for name in names)
    for depth in range(max(folder.count("/") for folder in counts), 0, -1):
        if len(counts) <= _MOST_LISTED:
            break
        deeper, counts = counts, Counter()
        for folder, count in deeper.items():
            counts["/".join(folder.split("/")[:depth])] += count
    groups = [
        f"{count:,} in {folder + '/' if folder else 'the top folder'}"
        for folder, count in counts.most_common()
    ]
    return f"{listed(groups, _MOST_LISTED)} (such as {shown(names[0])})"


def _no_build_script(files: list[str]) -> Finding:
    def shallowest(pattern: re.Pattern[str]) -> str | None:
        matches = (name for name in files if pattern.fullmatch(posixpath.basename(name)))
        return min(matches, key=lambda name: (name.count("/"), "build" not in name.lower()), default=None)

    message = "There is no build.bash or build.bat." if files else "The submission holds no files."
    hint = (
        "Add a file named build.bash that builds your program and prints the command that runs it, "
        'such as: echo "To run: python3 main.py"'
    )
    if path := shallowest(_NEARLY_A_SCRIPT):
        hint = f"If {shown(path)} is your build script, rename it to exactly build.bash."
        if path.lower().endswith((".txt", ".rtf")):
            hint += " Your editor added the last extension, and your file manager may be hiding it."
    elif inner := shallowest(_INNER_ARCHIVE):
        hint += f" (If it is inside {shown(inner)}, hand in that archive alone.)"
    return Finding("no-build-script", "error", message, hint, path)


def _rival_scripts(scripts: list[str]) -> list[Finding]:
    """Scripts as shallow as the chosen one but in other folders, where only the alphabet decided."""
    rivals = [
        name
        for name in scripts[1:]
        if name.count("/") == scripts[0].count("/")
        and posixpath.dirname(name) != posixpath.dirname(scripts[0])
    ]
    if not rivals:
        return []
    message = f"{shown(scripts[0])} is the build script that counts, not {listed(rivals)}."
    hint = "If that is the wrong one, hand in only the folder that should be graded."
    return [Finding("several-build-scripts", "warning", message, hint, scripts[0])]
