"""The late penalty, from the times that Gradescope gives with a submission."""

import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import msgspec

from qgrader.assignment import LateRules
from qgrader.reports.gradescope import Remark
from qgrader.text import plural

_Time = Annotated[datetime, msgspec.Meta(tz=True)]


class _Dates(msgspec.Struct):
    due_date: _Time


class _User(msgspec.Struct):
    assignment: _Dates | None = None  # with any extension


class _Metadata(msgspec.Struct):
    created_at: _Time  # of the submission, so that running the autograder again changes nothing
    assignment: _Dates
    users: list[_User] = []


def lateness(metadata: Path, rules: LateRules, score: float) -> Remark | None:
    """A penalty is taken only where the student's own due date is known, since they may have an extension."""
    try:
        known = msgspec.json.decode(metadata.read_bytes(), type=_Metadata)
    except (OSError, msgspec.DecodeError):
        return Remark(
            "Gradescope gave no time or no due date, so no late penalty was taken off.", review=True
        )
    own = [user.assignment.due_date for user in known.users if user.assignment]
    due = max(own, default=known.assignment.due_date)
    days = math.ceil((known.created_at - due - timedelta(minutes=rules.grace_minutes)) / timedelta(days=1))
    if days <= 0:
        return None
    percent = min(rules.percent_per_day * days, rules.max_percent)
    penalty = round(score * percent / 100, 2)
    times = f"due {due:%Y-%m-%d %H:%M %z}, handed in {known.created_at.astimezone(due.tzinfo):%Y-%m-%d %H:%M}"
    sums = f"{plural(days, 'day')} late ({times}): {percent:g}% of {score:g} is {penalty:g}"
    if own:
        return Remark(f"{sums}, which was taken off.", -penalty)
    return Remark(
        f"{sums}. It was not taken off, since Gradescope did not say who has an extension.", review=True
    )
