"""What staff decided. The log is the store: the last entry on a matter is the one that holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import PurePath

import msgspec

from qgrader.classroom.jobs import Options
from qgrader.classroom.overrides import Said, Seen, Value
from qgrader.classroom.roll import NO_SUBMISSION, Roll, Team
from qgrader.classroom.sheets import BadCells, spell_cell
from qgrader.classroom.works import UNKNOWN
from qgrader.text import listed, printable

DECISIONS_FILE = "decisions-2.json"
EARLIER_RELEASE = "(given to qgrade 0.1.0)"
# In a group, these hold for all, whoever's row they are on.
_SHARED = ("accept", "extension", *Options.__struct_fields__)
# These hold for one member, unless they are on the group's own row.
_PERSONAL = ("adjust", "comment", "note")


class Decision(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    column: str
    value: Value
    when: str
    file: str
    work: str = ""  # the fingerprint of the work that it was made for
    total: float = 0  # of the automatic checks then
    accepted: float | None = None  # the score, once there is one

    def is_for(self, team: Team) -> bool:
        return team.fingerprint in (self.work, UNKNOWN)


class Decisions:
    def __init__(self, log: list[Decision]) -> None:
        self.log: list[Decision] = []
        self.former: dict[str, str] = {}
        self._places: dict[str, dict[str, list[int]]] = defaultdict(dict)
        for decision in log:
            self.add(decision)

    def add(self, decision: Decision) -> None:
        self._places[decision.column].setdefault(decision.id, []).append(len(self.log))
        self.log.append(decision)

    def history(self, ids: Iterable[str], column: str) -> list[Decision]:
        if not (by_id := self._places.get(column)):
            return []
        places = [n for one in ids for name in (one, self.former.get(one, "")) for n in by_id.get(name, ())]
        return [self.log[place] for place in sorted(set(places))]

    def last(self, ids: Iterable[str], column: str) -> Decision | None:
        """None too if it was withdrawn."""
        history = self.history(ids, column)
        return history[-1] if history and history[-1].value is not None else None

    def holding(self, team: Team, member: str, column: str) -> Decision | None:
        """A member's own decision comes before the group's."""
        own = self.last(_sharers(team, member, column), column)
        return own or self.last(_sharers(team, team.id, column), column)

    def marks(self, team: Team, member: str, column: str) -> Decision | None:
        """The marks of any member also count for those who have none, unless members' differ."""
        if found := self.holding(team, member, column):
            return found
        others = [found for one in team.members if (found := self.last([one], column))]
        is_shared = len({found.value for found in others}) == 1
        return others[0] if is_shared and not self.history([team.id, team.submitter], column) else None

    def options(self, team: Team) -> Options:
        held = (self.holding(team, team.id, column) for column in Options.__struct_fields__)
        return msgspec.convert({found.column: found.value for found in held if found}, Options)

    def scored(self) -> list[str]:
        """Those who were given a score with nothing handed in."""
        held = (self.last([one], "score") for one in self._places.get("score", {}))
        return [found.id for found in held if found and found.work == NO_SUBMISSION]

    def rename(self, old: str, new: str, fingerprint: str) -> None:
        """Move what was decided about this work."""
        if moved := [one for one in self.log if (one.id, one.work) == (old, fingerprint)]:
            for decision in moved:
                decision.id = new
            Decisions.__init__(self, self.log)

    def take(
        self, cells: list[Said], roll: Roll, total: float, shown: Callable[[str], Seen | None]
    ) -> list[str]:
        """Log what is news, and return notices."""
        overtaken, scoreless = [], []
        before = {team.id: self.options(team) for team in (roll.team_of[cell.id] for cell in cells)}
        when = datetime.now().astimezone().isoformat(" ", "seconds")
        # `accept` comes last, as it must know whether the work will be graded again.
        for cell in sorted(cells, key=lambda cell: cell.column == "accept"):
            team = roll.team_of[cell.id]
            history = self.history(_sharers(team, cell.id, cell.column), cell.column)
            if _is_repeated(cell, history):
                if history[-1].value != cell.value:
                    overtaken.append(f"{cell.id}'s {cell.column} in {cell.file.name}")
                continue
            seen = cell.seen or Seen(team.fingerprint, total)
            new = Decision(
                id=cell.id,
                column=cell.column,
                value=cell.value,
                when=when,
                file=printable(str(cell.file)),
                work=seen.work,
                total=seen.total,
            )
            last = history[-1] if history and history[-1].value == cell.value else None
            # The same score in another file is not yet a decision about other work.
            if last and not _is_news(cell, last) and (cell.column == "score" or last.file == EARLIER_RELEASE):
                new.work, new.total, new.accepted = last.work, last.total, last.accepted
            elif cell.column == "accept" and cell.value and self.options(team) == before[team.id]:
                result = seen if seen.status else shown(cell.id)
                new.total = result.total if result else new.total
                if result and result.score is None:
                    scoreless.append(cell.id)
                    continue
                new.accepted = result.score if result else None
            self.add(new)
        return list(_notices(overtaken, scoreless))

    def bind_accepted(self, team: Team, score: float | None) -> None:
        """An `accept` that came before the work was graded belongs to the first score that follows."""
        found = self.holding(team, team.id, "accept")
        if found and found.accepted is None and found.is_for(team):
            found.accepted = score


def refuse_disagreements(cells: list[Said], roll: Roll, bad: BadCells) -> None:
    first: dict[tuple[str, str], Said] = {}
    for cell in cells:
        whose = _sharers(roll.team_of[cell.id], cell.id, cell.column)[0]
        other = first.setdefault((whose, cell.column), cell)
        if other.value != cell.value:
            with bad.at(cell.file, cell.row):
                raise ValueError(
                    f"{cell.column} is `{spell_value(cell.value)}` for {whose}, but another row says "
                    f"`{spell_value(other.value)}`: {other.file}, row {other.row + 1}; keep one"
                )


def spell_value(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "clear" if value is None else value if isinstance(value, str) else spell_cell(value)


def _sharers(team: Team, row_id: str, column: str) -> list[str]:
    """The ids whose rows speak of the same matter as this one's."""
    if column in _SHARED:
        return [team.id, *team.members]
    if column not in _PERSONAL and row_id in (team.id, team.submitter):
        return [team.id, team.submitter]
    return [row_id]


def _is_repeated(cell: Said, history: list[Decision]) -> bool:
    """A file that is given again must not undo what was decided since."""
    own = [found for found in history if PurePath(found.file).name == printable(cell.file.name)]
    return bool(own) and own[-1].value == cell.value and not _is_news(cell, own[-1])


def _is_news(cell: Said, earlier: Decision) -> bool:
    """Whether the cell was filled in with other work or another score in sight."""
    if cell.seen is None or cell.seen.work == UNKNOWN:
        return False
    other_score = cell.column == "accept" and cell.seen.status and cell.seen.score != earlier.accepted
    return bool(other_score) or (cell.seen.work, cell.seen.total) != (earlier.work, earlier.total)


def _notices(overtaken: list[str], scoreless: list[str]) -> Iterator[str]:
    if overtaken:
        yield (
            f"These were applied before and changed since, and the change stands: {listed(overtaken)}. "
            "To go back, give the old value in a file of another name."
        )
    if scoreless:
        yield f"There is no score to accept for {listed(scoreless)}. Give a `score`, or mend the error."
