"""Who is in the class, and whose work counts for whom."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

import msgspec

from qgrader.classroom.gradebook import Gradebook
from qgrader.classroom.names import folder_name, loose_id
from qgrader.classroom.platforms import MOODLE, PLAIN
from qgrader.classroom.sheets import BadCells, open_table
from qgrader.classroom.works import Work
from qgrader.errors import UsageError
from qgrader.text import listed, printable

NO_SUBMISSION = "none"
HOW_TO_DROP = "To drop one, remove it from the input and delete its folder in students/."
_MOST_SUGGESTIONS = 10


class Team(msgspec.Struct, kw_only=True, gc=False):
    """Those who get one grade: a group, or a student alone."""

    id: str  # as an overrides file names it
    group: str = ""
    members: list[str]
    work: Work | None = None
    others: tuple[str, ...] = ()  # members who handed in something else
    doubts: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return self.work.fingerprint if self.work else NO_SUBMISSION

    @property
    def submitter(self) -> str:
        return self.work.id if self.work and not self.work.group else self.id


class Directory:
    """Finds a student by an id as staff write it."""

    def __init__(self, ids: Iterable[str], aliases: dict[str, list[str]]) -> None:
        self._ids, self._slips = set(ids), 0
        self._by_key: dict[str, list[str]] = defaultdict(list)
        for one in sorted(self._ids):
            self._by_key[loose_id(one)].append(one)
        self._by_key = {key: found for key, found in aliases.items() if len(found) == 1} | self._by_key

    def find(self, written: str) -> str:
        if written in self._ids:
            return written
        if not written:
            raise ValueError("it has no id")
        found = self._by_key.get(loose_id(written), [])
        if len(found) == 1:
            return found[0]
        near = found or self._nearest(loose_id(written))
        hint = f"; the nearest is {' or '.join(near)}" if near else ""
        raise ValueError(f"no student has the id `{written}`{hint}")

    def _nearest(self, key: str) -> list[str]:
        """Only for the first few slips: the search is slow, and a file for another class has thousands."""
        self._slips += 1
        keys = get_close_matches(key, self._by_key, 2) if self._slips <= _MOST_SUGGESTIONS else []
        return [self._by_key[near][0] for near in keys]

    def find_or_add(self, written: str) -> str:
        found = self._by_key.setdefault(loose_id(written), [written])
        return found[0] if len(found) == 1 else written


class Roll:
    def __init__(
        self,
        works: dict[str, Work],
        book: Gradebook | None,
        groups: Path | dict[str, str],
        scored: Iterable[str],
        bad: BadCells,
    ) -> None:
        """`groups` is a file or what the last one said. `scored` have a grade with no work."""
        written = _read_groups(groups, bad) if isinstance(groups, Path) else {}
        names = [group for _, group in written.values()] if isinstance(groups, Path) else groups.values()
        member_ids = [one for one, _ in written.values()] if isinstance(groups, Path) else list(groups)
        from_worksheet = _name_groups(works, book, names, member_ids)
        self.by_worksheet = bool(from_worksheet)
        self.people = {one: work for one, work in works.items() if not work.group}
        ids = list(self.people)
        if book:
            book.match(self.people)
            ids += book.absent
        aliases = book.aliases() if book else {}
        directory = Directory(ids, aliases)
        self.groups = (
            _members(groups, written, directory, bool(book), bad) if isinstance(groups, Path) else groups
        )
        in_groups = self.groups | (book.members(from_worksheet) if book else {})
        ids = list(dict.fromkeys([*ids, *in_groups]))
        # An id that the gradebook gave a student while they had handed in nothing.
        self.former = book.former_ids() if book else {}
        self.teams = _teams(ids, works, in_groups)
        known = {*ids, *self.former.values(), *(team.id for team in self.teams)}
        self.teams += [Team(id=one, members=[one]) for one in scored if one not in known]
        self.team_of = {one: team for team in self.teams for one in (team.id, *team.members)}
        self.directory = Directory(self.team_of, aliases)
        self._lookalikes = Counter(map(loose_id, self.team_of))

    def folder(self, student_id: str) -> str:
        if work := self.people.get(student_id):
            return work.folder
        return folder_name(student_id, has_lookalike=self._lookalikes[loose_id(student_id)] > 1)


def _read_groups(path: Path, bad: BadCells) -> dict[int, tuple[str, str]]:
    """Each row's id and group."""
    sheet = open_table(path)
    column = sheet.find("group", "group name", "team") if sheet else None
    if sheet is None or column is None:
        raise UsageError(f"{path} is not a groups file.", "Its header needs `id` and `group`.")
    ids = sheet.column(sheet.find("id"))
    return {
        row: (printable(ids[row]), printable(" ".join(group.split())))
        for row, group in sheet.column(column).items()
        if group and bad.fits_header(path, sheet, row)
    }


def _members(
    path: Path, written: dict[int, tuple[str, str]], directory: Directory, all_known: bool, bad: BadCells
) -> dict[str, str]:
    """Without a gradebook, the file is all that names those who handed in nothing themselves."""
    groups: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row, (student, group) in written.items():
        with bad.at(path, row):
            student_id = (
                directory.find(student) if all_known or not student else directory.find_or_add(student)
            )
            group = spellings.setdefault(loose_id(group), group)
            if groups.setdefault(student_id, group) != group:
                raise ValueError(f"{student_id} is in the group `{groups[student_id]}` already")
    return groups


def _name_groups(
    works: dict[str, Work], book: Gradebook | None, names: Iterable[str], members: list[str]
) -> dict[str, list[int]]:
    """Mark the work that is named for a group. Returns the groups of a worksheet, with their rows."""
    on_worksheet = book.rows_of_groups(works) if book else {}
    by_key, people = {loose_id(name): name for name in names}, set(map(loose_id, members))
    numbered = any(one.isdecimal() for one in people)
    for work in works.values():
        key = loose_id(work.name if work.platform == MOODLE.name else work.id)
        if work.id in on_worksheet:
            work.group = work.name or work.id
        elif key in people or (key.isdecimal() and (numbered or work.platform != PLAIN.name)):
            work.group = ""  # the number may be a student's
        else:
            work.group = by_key.get(key, "")
    return {works[one].group: rows for one, rows in on_worksheet.items()}


def _teams(ids: list[str], works: dict[str, Work], groups: dict[str, str]) -> list[Team]:
    members: dict[str, list[str]] = defaultdict(list)
    handed_in: dict[str, list[Work]] = defaultdict(list)
    for one, group in groups.items():
        members[group].append(one)
    for work in works.values():
        handed_in[work.group or groups.get(work.id, "")].append(work)
    alone = {work.id: work for work in handed_in.pop("", [])}
    teams = [Team(id=one, members=[one], work=alone.get(one)) for one in ids if one not in groups]
    taken = set(map(loose_id, ids))
    for group in dict.fromkeys([*members, *handed_in]):
        label = f"group {group}" if loose_id(group) in taken or group.isdecimal() else group
        team = Team(id=label, group=group, members=members[group] or [label])
        if handed_in[group]:
            _take_latest(team, handed_in[group])
        if not members[group]:
            team.doubts += ("The worksheet has no single group of this name, so enter the grades by hand.",)
        teams.append(team)
    return teams


def _take_latest(team: Team, works: list[Work]) -> None:
    def when(work: Work) -> tuple[datetime, int]:
        return work.time or datetime.min, work.order

    team.work = latest = max(works, key=when)
    others = [work for work in works if work.contents != latest.contents]
    team.others = tuple(work.id for work in others)
    if rivals := [work.id for work in others if when(work) in (when(latest), (datetime.min, 0))]:
        team.doubts = (
            f"{latest.id}'s work was graded, but {listed(rivals)} of this group handed in other work, and "
            f"no time tells which is the latest. {HOW_TO_DROP}",
        )
