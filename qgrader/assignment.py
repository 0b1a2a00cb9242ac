"""The assignment file: its keys, their defaults, and clear errors when it is wrong."""

import re
import sys
import tomllib
from datetime import date, datetime, time
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from qgrader.activations import Activation
from qgrader.errors import UsageError
from qgrader.rubric import CHECKS
from qgrader.text import decode, printable

Score = Annotated[float, Meta(ge=0, le=1e6)]
Amount = Annotated[float, Meta(gt=0, le=1e7)]
Return = Annotated[float, Meta(ge=-1e12, le=1e12)]
Percent = Annotated[float, Meta(ge=0, le=100)]
Count = Annotated[int, Meta(gt=0, le=10**7)]

# What doing nothing or pushing at random stays below. Balance credit starts here.
FLOOR_SECONDS = {"cartpole": 1.0, "course": 1.5}
PASS_FRACTION = 0.95
_MAX_FILE_BYTES = 1_000_000
# A [points] table that names no other check was written for 0.1.0, and keeps that release's defaults.
FIRST_RUBRIC = {"build": 10.0, "start": 10.0, "model": 10.0, "balance": 40.0, "chain": 30.0}


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class _Points(_Table, frozen=True):
    @property
    def total(self) -> float:
        """Of the automatic checks. Points for `play` replace those for `balance`."""
        worth = msgspec.structs.asdict(self)
        return round(float(sum(worth.values()) - (worth["balance"] if worth["play"] else 0)), 2)


if TYPE_CHECKING:

    class Points(_Points, frozen=True):
        def __init__(self, **points: float) -> None: ...
        def __getattr__(self, check_id: str) -> float: ...

else:
    _fields = [(check.id, Score, float(check.points)) for check in CHECKS]
    Points = msgspec.defstruct("Points", _fields, bases=(_Points,), frozen=True, module=__name__)


class ArchiveRules(_Table, frozen=True):
    forbidden_extensions: tuple[str, ...] = (
        ".exe", ".suo", ".sdf", ".ipch", ".ncb", ".pdb", ".o", ".obj", ".dll", ".so",
    )  # fmt: skip
    max_megabytes: Amount = 1000
    max_files: Count = 50_000

    def __post_init__(self) -> None:
        # People write exe, .EXE and *.exe.
        spelled = tuple("." + name.strip().lstrip("*.").lower() for name in self.forbidden_extensions)
        msgspec.structs.force_setattr(self, "forbidden_extensions", spelled)


class ModelRules(_Table, frozen=True):
    activation: Activation | None = None


class BalanceRules(_Table, frozen=True):
    game: Literal["cartpole", "course"] = "cartpole"
    target_seconds: Annotated[float, Meta(gt=0, le=600)] = 5.0
    episode_seconds: Annotated[float, Meta(gt=0, le=600)] = 10.0
    episodes: Annotated[int, Meta(gt=0, le=10_000)] = 100

    def __post_init__(self) -> None:
        if self.pass_seconds <= self.floor_seconds:
            raise ValueError(
                f"95% of target_seconds must be above {self.floor_seconds:g} s, where credit starts"
            )
        # An episode shorter than the target could never reach it.
        msgspec.structs.force_setattr(self, "episode_seconds", max(self.episode_seconds, self.target_seconds))

    @property
    def pass_seconds(self) -> float:
        return PASS_FRACTION * self.target_seconds

    @property
    def floor_seconds(self) -> float:
        return FLOOR_SECONDS[self.game]


class PlayRules(_Table, frozen=True):
    """What is left out is the game's own."""

    game: Annotated[str, Meta(pattern=r"^\S+$", max_length=200)]
    target: Return | None = None
    floor: Return | None = None
    episodes: Annotated[int, Meta(gt=0, le=10_000)] | None = None
    max_steps: Annotated[int, Meta(gt=0, le=100_000)] | None = None
    options: dict[str, Any] = {}


class LateRules(_Table, frozen=True):
    percent_per_day: Percent = 10
    grace_minutes: Annotated[float, Meta(ge=0, le=1e6)] = 0
    max_percent: Percent = 100


class ChainRules(_Table, frozen=True):
    tolerance: Annotated[float, Meta(gt=0, le=0.25)] = 0.1
    hidden: Annotated[int, Meta(ge=0, le=50)] = 3
    transitions: Annotated[int, Meta(ge=100, le=10**7)] = 100_000


class Limits(_Table, frozen=True):
    build_seconds: Amount = 120
    start_seconds: Amount = 10
    run_seconds: Amount = 60
    memory_megabytes: Count = 2048
    disk_megabytes: Count = 1000
    processes: Count = 256


class Environment(_Table, frozen=True):
    packages: tuple[str, ...] = ("numpy",)
    python: str | None = None
    system_packages: tuple[Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9+.-]*\Z")], ...] = ()


class Assignment(_Table, frozen=True):
    seed: Annotated[int, Meta(ge=0)] = 0
    deadline: datetime | None = None
    points: Points = Points()
    archive: ArchiveRules = ArchiveRules()
    model: ModelRules = ModelRules()
    balance: BalanceRules = BalanceRules()
    chain: ChainRules = ChainRules()
    limits: Limits = Limits()
    environment: Environment = Environment()
    play: PlayRules | None = None
    manual: dict[str, Annotated[float, Meta(gt=0, le=1e6)]] = {}
    late: LateRules | None = None

    @property
    def game(self) -> str:
        return self.play.game if self.play else self.balance.game

    @property
    def play_check(self) -> str:
        """The id of the check that plays the game."""
        return "play" if self.play else "balance"

    @property
    def rubric(self) -> dict[str, float]:
        """The checks that count, in order, with their points."""
        worth = msgspec.structs.asdict(self.points)
        worth |= {"balance": 0, "play": 0} | {self.play_check: worth["play"] or worth["balance"]}
        return {check_id: float(points) for check_id, points in worth.items() if points}

    @property
    def runs_code(self) -> bool:
        return any(check.runs_code for check in CHECKS if check.id in self.rubric)


# [manual] is not among them, because its keys are the course's own.
_SECTIONS: dict[str, type[_Table]] = {
    "points": Points, "archive": ArchiveRules, "model": ModelRules, "balance": BalanceRules,
    "play": PlayRules, "chain": ChainRules, "limits": Limits, "environment": Environment, "late": LateRules,
}  # fmt: skip


def load_assignment(path: Path | str | None) -> Assignment:
    """Read an assignment file; with no path, the defaults."""
    if path is None:
        return Assignment()
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"Cannot read the assignment file {path}: {error.strerror}.", "Check the path after -a."
        ) from None
    if len(data) > _MAX_FILE_BYTES:
        raise UsageError(f"{path} is too large for an assignment file.", "`qgrade init` writes one.")
    # Text pasted from a web page brings no-break spaces, which nobody can see.
    text = decode(data).replace("\xa0", " ")
    try:
        settings = _tidy(tomllib.loads(text))
        if "play" in settings and "balance" in settings:
            raise ValueError("[play] and [balance] both choose the game; keep one of them")
        if isinstance(settings.get("points"), dict):
            settings["points"] = _all_points(settings["points"], path)
        return msgspec.convert(settings, Assignment, strict=False)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}.",
            'Write each setting as key = value, with "straight quotes" around text and a point in decimals.',
        ) from None
    except ValueError as error:
        cause = re.sub(r" - at `\$\.(.*)`", r" (in \1)", str(error))
        raise UsageError(f"{path}: {cause}.", "docs/assignment.md lists every key and its values.") from None


def _all_points(named: dict[str, Any], path: Path | str) -> dict[str, Any]:
    """A [points] table, with the defaults that its author meant."""
    if named.get("play") and named.get("balance"):
        raise ValueError("[points] names both `play` and `balance`, but only one of them is graded; keep one")
    if not named.keys() <= FIRST_RUBRIC.keys():
        return {"balance": 0} | named if "play" in named else named
    later = [check for check in CHECKS if check.id not in FIRST_RUBRIC and check.points]
    notice = (
        f"qgrade: the checks {', '.join(check.id for check in later)} are off in {path}. To turn them on, "
        "give them points under [points]; giving each 0 there ends this notice."
    )
    print(printable(notice), file=sys.stderr)
    return {check.id: 0 for check in later} | FIRST_RUBRIC | named


def _tidy(table: dict[str, Any], section: str = "") -> dict[str, Any]:
    """Forgive letter case and hyphens in keys, and refuse a key that the section does not have."""
    known, prefix = _SECTIONS.get(section, Assignment).__struct_fields__, section and f"{section}."
    tidied: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key not in known:
            raise ValueError(f"unknown key `{prefix}{written}`; did you mean {_nearest_key(prefix, key)}")
        if key in tidied:
            raise ValueError(f"`{prefix}{key}` is set twice")
        if not section and key in _SECTIONS and isinstance(value, dict):
            value = _tidy(value, key)
        elif key in ("game", "activation") and isinstance(value, str):
            # Gymnasium's ids keep their letter case.
            is_id = section == "play" and value.strip().lower() not in FLOOR_SECONDS
            value = value.strip() if is_id else value.strip().lower()
        elif type(value) is date:
            value = datetime.combine(value, time(23, 59, 59))
        tidied[key] = value
    return tidied


def assignment_keys() -> list[str]:
    """Every key, as `seed` or `points.build`. `manual` stands for all the keys of that section."""
    keys = []
    for name in Assignment.__struct_fields__:
        keys += (
            [f"{name}.{key}" for key in _SECTIONS[name].__struct_fields__] if name in _SECTIONS else [name]
        )
    return keys


def _nearest_key(prefix: str, key: str) -> str:
    def likeness(known: str) -> tuple[float, bool]:
        return SequenceMatcher(None, key, known.rpartition(".")[2]).ratio(), known.startswith(prefix)

    section, _, name = max([*_SECTIONS, *assignment_keys()], key=likeness).rpartition(".")
    if section:
        return f"`{name}` under [{section}]"
    return f"[{name}]" if name in (*_SECTIONS, "manual") else f"`{name}`, above the first table"
