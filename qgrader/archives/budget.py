"""The limits on unpacking. One budget covers a submission and any archive wrapped inside it."""

from collections.abc import Iterable
from copy import copy

from qgrader.archives.members import Member
from qgrader.archives.names import is_junk, tidy_name
from qgrader.archives.problems import too_large
from qgrader.assignment import ArchiveRules
from qgrader.text import plural

MEGABYTE = 1 << 20


class Budget:
    def __init__(self, rules: ArchiveRules) -> None:
        self._rules = rules
        self.files = rules.max_files
        self.bytes = int(rules.max_megabytes * MEGABYTE)
        # Folders and ignored entries are not the student's files, but they cost time too.
        self.folders = rules.max_files + 1_000
        self.entries = 3 * rules.max_files + 10_000
        self.skipped_bytes = self.bytes + 1_000 * MEGABYTE

    def spend_file(self, size: int) -> None:
        self.files -= 1
        if self.files < 0:
            raise too_large(f"holds more than the limit of {plural(self._rules.max_files, 'file')}")
        self.spend_bytes(size)

    def spend_bytes(self, size: int) -> None:
        self.bytes -= size
        if self.bytes < 0:
            raise too_large(f"unpacks to more than the limit of {self._rules.max_megabytes:,.10g} MB")

    def spend_folder(self) -> None:
        self.folders -= 1
        if self.folders < 0:
            raise too_large("holds too many folders")

    def spend_entries(self, count: int) -> None:
        self.entries -= count
        if self.entries < 0:
            raise too_large(
                f"holds far more entries than the limit of {plural(self._rules.max_files, 'file')}"
            )

    def spend_skipped(self, size: int) -> None:
        self.skipped_bytes -= size
        if self.skipped_bytes < 0:
            raise too_large("holds too much in ignored folders such as .git")

    def foresee(self, members: Iterable[Member]) -> None:
        """Refuse before anything is written, where a format lists its entries cheaply."""
        trial = copy(self)
        for member in members:
            trial.spend_entries(1)
            if member.kind == "file" and not is_junk(tidy_name(member.name)):
                trial.spend_file(member.size)
