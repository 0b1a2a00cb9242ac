"""What the output folder remembers of earlier runs, so that a forgotten option changes no grade."""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from qgrader.assignment import Assignment, Points, load_assignment
from qgrader.classroom.output import mark_of
from qgrader.classroom.works import Work
from qgrader.errors import UsageError
from qgrader.text import decode, listed

MEMORY_FILE = "memory-1.json"
Rules = dict[str, Any]  # an assignment by dotted key, with only a mark of its seed
NO_SEED = (
    "The assignment has no secret seed, so students can see every episode and hidden game that grades them. "
    "Give -a the staff's assignment.toml, which `qgrade init` writes, and not the students' copy."
)


class Memory(msgspec.Struct, kw_only=True):
    rules: dict[str, Rules] = {}  # every assignment that has graded here, by its mark
    latest: str = ""  # of those
    assignment_file: str | None = None  # None for the defaults, and empty if there was no file
    default_points: bool = False
    platforms: dict[str, str] = {}  # what --platform said, by input
    column: str | None = None  # of the gradebook
    groups: dict[str, str] = {}  # by student
    works: dict[str, Work] = {}

    def learn(self, assignment: Assignment) -> str:
        """Returns the assignment's mark."""
        rules = rules_of(assignment)
        self.rules[mark := mark_of(rules)] = rules
        return mark


def read_assignment(given: Assignment | Path | None, memory: Memory) -> tuple[Assignment, bool]:
    """The assignment, and whether it leaves the points to the defaults. Those stay as the folder has them."""
    if isinstance(given, Assignment):
        return given, False
    assignment = load_assignment(given)
    defaults = not (given and re.search(r"""(?im)^\s*\[?\s*["']?points\b""", decode(given.read_bytes())))
    if defaults and memory.default_points:
        rules = memory.rules[memory.latest]
        points = {name: rules.get(f"points.{name}", 0.0) for name in Points.__struct_fields__}
        assignment = replace(assignment, points=Points(**points))
    return assignment, defaults


def refuse_a_slip(assignment: Assignment, is_given: bool, memory: Memory, command: str) -> None:
    """Leaving out -a, or giving the students' copy, would grade everybody again by other rules."""
    if memory.assignment_file is None:
        return
    lost_seed = not assignment.seed and memory.rules[memory.latest]["seed"] != mark_of(0)
    if lost_seed or not is_given:
        lack = (
            "a secret seed, and this assignment has none" if is_given else "an assignment, and -a is missing"
        )
        raise UsageError(f"This folder was graded with {lack}.", f"Nothing was changed. Run: {command}")


def rules_of(assignment: Assignment) -> Rules:
    rules: Rules = {}
    # Through JSON, so that it compares equal to what is read back.
    for key, value in msgspec.json.decode(msgspec.json.encode(assignment)).items():
        rules |= (
            {f"{key}.{name}": one for name, one in value.items()} if isinstance(value, dict) else {key: value}
        )
    return rules | {"seed": mark_of(assignment.seed)}


def changes(before: Rules, now: Rules) -> dict[str, tuple[Any, Any]]:
    """A key that came with a later qgrade is no change while it has its default, or no points."""
    defaults = {key: 0 if key.startswith("points.") else one for key, one in rules_of(Assignment()).items()}
    pairs = {
        key: (before.get(key, defaults.get(key)), now.get(key, defaults.get(key))) for key in now | before
    }
    return {key: (old, new) for key, (old, new) in pairs.items() if old != new and (old or new or key in now)}


def describe(changed: dict[str, tuple[Any, Any]]) -> str:
    def spelled(value: Any) -> str:
        return "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)

    told = [
        "the seed" if key == "seed" else f"{key} from {spelled(old)} to {spelled(new)}"
        for key, (old, new) in changed.items()
    ]
    return f"The assignment changed since the last run: {listed(told, 12)}."
