"""A date and time as a platform writes it for a person, in that person's language."""

import re
import unicodedata
from collections import defaultdict
from datetime import datetime
from functools import cache

_WORD = r"[^\s\d.,]+"
_YEAR = r"(?P<year>20\d\d)"
# None has both day and month as numbers before the year, which can be read two ways.
_DATES = [
    re.compile(rf"(?<!\d){date}(?!\d)")
    for date in (
        rf"(?P<day>\d\d?)(?:\.|er|º)? (?:de |d['’])?(?P<month>{_WORD})\.?,? (?:del? )?{_YEAR}",
        rf"(?P<month>{_WORD})\.? (?P<day>\d\d?),? {_YEAR}",
        rf"{_YEAR}[-/.年년] ?(?P<month>\d\d?|{_WORD})[-/.月월]? ?(?P<day>\d\d?)[.日일]?",
    )
]
_CLOCK = re.compile(r"(?P<before>\D*)(?P<hour>\d\d?) ?[:_.h]? ?(?P<minute>\d\d)(?:[:_]\d\d)?(?P<after>\D*)")
_ENGLISH = ("january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
            "november", "december")  # fmt: skip
# Arrow lacks the Chinese, Japanese and Korean ones.
_HALVES = {
    word: {start}
    for start, words in ((0, "am 上午 午前 오전"), (12, "pm 下午 午後 오후"))
    for word in words.split()
}
_FILLERS = ("à", "às", "at", "h", "kl", "klo", "om", "u", "uhr", "um", "uur", "г")


def read_time(text: str) -> datetime | None:
    """None unless there is just one way to read it."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    date = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    clock = date and _CLOCK.fullmatch(text, date.end())
    if not date or not clock:
        return None
    month = int(date["month"]) if date["month"].isdecimal() else _month(date["month"])
    hour = _hour(int(clock["hour"]), f"{clock['before']} {clock['after']}")
    if month is None or hour is None:
        return None
    try:
        return datetime(int(date["year"]), month, int(date["day"]), hour, int(clock["minute"]))
    except ValueError:
        return None


@cache
def _month(word: str) -> int | None:
    for number, name in enumerate(_ENGLISH, 1):
        if word in (name, name[:3]):
            return number
    names = _translations()[0]
    # `listopad` is October in Croatian and November in Polish.
    numbers = names.get(word) or {
        n for name in names if len(word) > 2 and name.startswith(word) for n in names[name]
    }
    return min(numbers) if len(numbers) == 1 else None


def _hour(hour: int, words: str) -> int | None:
    """An unknown word beside the clock may mean the afternoon."""
    half = "".join(word for word in re.findall(_WORD, words) if word not in _FILLERS)
    if not half or hour > 12:
        return hour
    starts = _HALVES.get(half) or _translations()[1].get(half, set())
    return hour % 12 + min(starts) if len(starts) == 1 else None


@cache
def _translations() -> tuple[dict[str, set[int]], dict[str, set[int]]]:
    """What each word can mean: a month's number, and the hour at which a half of the day starts."""
    from arrow import locales

    months, halves = defaultdict(set), defaultdict(set)
    for locale in vars(locales).values():
        if isinstance(locale, type) and issubclass(locale, locales.Locale):
            for names in (locale.month_names, locale.month_abbreviations):
                for number, name in enumerate(names[1:], 1):
                    months[_bare(name)].add(number)
            for half, name in locale.meridians.items():
                halves[_bare(name)].add(12 if half.lower() == "pm" else 0)
    return dict(months), dict(halves)


def _bare(name: str) -> str:
    return "".join(re.findall(_WORD, unicodedata.normalize("NFKC", name).casefold()))
