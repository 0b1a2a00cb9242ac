"""Writing entries under one folder. It makes no links, so no write can be led outside."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from qgrader.archives.budget import Budget
from qgrader.archives.links import copies_for_links
from qgrader.archives.members import Member, read_chunks
from qgrader.archives.names import MAX_NAME_BYTES, fits, is_junk, split_name, tidy_name
from qgrader.archives.problems import MAKE_A_ZIP, damaged, outside
from qgrader.archives.submission import Submission
from qgrader.results import Finding
from qgrader.text import listed, plural, shown

_LINK = "link", "leading nowhere inside the submission", "If your program needs one, put the real file there."
_SPECIAL = "special file", "(device, pipe or socket)", "Only ordinary files and folders can be handed in."
_LONG = "name", "too long, too deep or too odd to save here", "If your program needs one, rename it."


def write_tree(members: Iterable[Member], root: Path, budget: Budget) -> Submission:
    tree = _Tree(root, budget)
    for member in members:
        tree.add(member)
    tree.copy_links()
    return Submission(root, sorted(tree.files), tree.warnings())


class _Tree:
    def __init__(self, root: Path, budget: Budget) -> None:
        self._prefix = os.path.join(root, "")
        self._budget = budget
        self._anchor: str | None = None
        self._first_name = ""
        self._folders = {""}
        self._links: dict[str, str] = {}
        self._skipped: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        self.files: dict[str, int] = {}

    def add(self, member: Member) -> None:
        self._budget.spend_entries(1)
        anchor, name = split_name(member.name)
        if not name or (is_junk(name) and not anchor):
            return
        self._check_anchor(anchor, name)
        if is_junk(name):
            return
        if member.kind == "special":
            self._skipped[_SPECIAL].append(shown(name))
        elif member.kind in ("link", "hard link") and fits(name):
            self._add_link(name, member)
        else:
            self._place(member._replace(name=name))

    def _check_anchor(self, anchor: str, name: str) -> None:
        """`zip -r x.zip ../project` starts all names alike, which is harmless. A mix fits no one folder."""
        if self._anchor is None:
            self._anchor, self._first_name = anchor, anchor + name
        elif anchor != self._anchor:
            raise outside(anchor + name if anchor else self._first_name)

    def _add_link(self, name: str, member: Member) -> None:
        target = tidy_name(member.target[: MAX_NAME_BYTES + 1])
        if member.kind == "hard link":
            anchor, target = split_name(target)
            if target == name:  # tar stores a file that is named twice as a link to itself
                return
            target = "../" * name.count("/") + target if anchor == self._anchor else "/"
        self._budget.spend_file(0)
        self._links[name] = target

    def _place(self, member: Member) -> None:
        if not fits(member.name):
            self._skipped[_LONG].append(shown(member.name))
        elif member.kind == "folder":
            self._make_folder(member.name)
        elif member.name not in self._folders:
            self._write(member)
        elif member.size:
            raise damaged(f"{shown(member.name)} is both a file and a folder")

    def _make_folder(self, name: str) -> None:
        if name in self._folders:
            return
        self._make_folder(name.rpartition("/")[0])
        self._budget.spend_folder()
        if self.files.get(name):
            raise damaged(f"{shown(name)} is both a file and a folder")
        if name in self.files:  # Some zip libraries record a folder as an empty file.
            del self.files[name]
            os.remove(self._prefix + name)
        os.makedirs(self._prefix + name, exist_ok=True)
        self._folders.add(name)

    def _write(self, member: Member) -> None:
        self._budget.spend_file(member.size)
        self._make_folder(member.name.rpartition("/")[0])
        path = self._prefix + member.name
        if member.name in self.files:  # The later entry wins, as after `tar --update`.
            os.remove(path)
        mode = 0o755 if member.executable else 0o644
        unpaid = -member.size
        with open(path, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            for chunk in member.chunks:
                unpaid += len(chunk)
                if unpaid > 0:  # A header may understate a size, or give none.
                    self._budget.spend_bytes(unpaid)
                    unpaid = 0
                file.write(chunk)
        self.files[member.name] = member.size

    def copy_links(self) -> None:
        if not self._links:
            return
        self._budget.files += len(self._links)  # Each was counted while it waited; now its copy is.
        for name, original in copies_for_links(self._links, set(self.files), set(self._folders)):
            self._budget.spend_entries(1)
            if original is None:
                self._skipped[_LINK].append(shown(name))
            elif original in self._folders:
                self._place(Member(name, "folder"))
            else:
                with open(self._prefix + original, "rb") as file:
                    executable = bool(os.fstat(file.fileno()).st_mode & 0o100)
                    self._place(Member(name, "file", self.files[original], executable, read_chunks(file)))

    def warnings(self) -> list[Finding]:
        found = []
        if self._anchor:
            message = f"Every name in the archive starts with {shown(self._anchor)}, which was dropped."
            found.append(Finding("unsafe-path", "warning", message, MAKE_A_ZIP))
        for (noun, why, hint), names in self._skipped.items():
            message = f"Skipped {plural(len(names), noun)} {why}: {listed(sorted(names))}."
            found.append(Finding("unsafe-path", "warning", message, hint, min(names)))
        return found
