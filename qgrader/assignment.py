"""The assignment file: its keys, their defaults, and clear errors when it is wrong."""

import re
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from qgrader.errors import UsageError
from qgrader.text import decode

Score = Annotated[float, Meta(ge=0, le=1e6)]
Amount = Annotated[float, Meta(gt=0, le=1e7)]
Count = Annotated[int, Meta(gt=0, le=10**7)]

# What doing nothing or pushing at random stays below. Balance credit starts here.
FLOOR_SECONDS = {"cartpole": 1.0, "course": 1.5}
PASS_FRACTION = 0.95
_MAX_FILE_BYTES = 1_000_000


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Points(_Table, frozen=True):
    build: Score = 10.0
    start: Score = 10.0
    model: Score = 10.0
    balance: Score = 40.0
    chain: Score = 30.0

    @property
    def total(self) -> float:
        return round(float(sum(msgspec.structs.astuple(self))), 2)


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
    activation: Literal["relu", "tanh", "sigmoid"] | None = None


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


def load_assignment(path: Path | str | None) -> Assignment:
    """Read an assignment file; with no path, the defaults."""
    if path is None:
        return Assignment()
    import tomllib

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
        return msgspec.convert(_tidy(tomllib.loads(text), Assignment, ""), Assignment, strict=False)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}.",
            'Write each setting as key = value, with "straight quotes" around text and a point in decimals.',
        ) from None
    except ValueError as error:
        cause = re.sub(r" - at `\$\.(.*)`", r" (in \1)", str(error))
        raise UsageError(f"{path}: {cause}.", "docs/assignment.md lists every key and its values.") from None


def _tidy(table: dict[str, Any], shape: type[_Table], prefix: str) -> dict[str, Any]:
    """Forgive letter case and hyphens in keys, and refuse a key that the table does not have."""
    defaults = msgspec.structs.asdict(shape())
    tidied: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key not in defaults:
            raise ValueError(f"unknown key `{prefix}{written}`; did you mean {_nearest_key(prefix, key)}")
        if key in tidied:
            raise ValueError(f"`{prefix}{key}` is set twice")
        if isinstance(defaults[key], _Table) and isinstance(value, dict):
            value = _tidy(value, type(defaults[key]), f"{key}.")
        elif key in ("game", "activation") and isinstance(value, str):
            value = value.strip().lower()
        elif type(value) is date:
            value = datetime.combine(value, time(23, 59, 59))
        tidied[key] = value
    return tidied


def assignment_keys() -> list[str]:
    """Every key, as `seed` or `points.build`."""
    keys = []
    for name, default in msgspec.structs.asdict(Assignment()).items():
        is_table = isinstance(default, _Table)
        keys += [f"{name}.{key}" for key in default.__struct_fields__] if is_table else [name]
    return keys


def _nearest_key(prefix: str, key: str) -> str:
    from difflib import SequenceMatcher

    def likeness(known: str) -> tuple[float, bool]:
        return SequenceMatcher(None, key, known.rpartition(".")[2]).ratio(), known.startswith(prefix)

    table, _, name = max([*assignment_keys(), *Assignment.__struct_fields__], key=likeness).rpartition(".")
    if table:
        return f"`{name}` under [{table}]"
    is_table = isinstance(getattr(Assignment(), name), _Table)
    return f"[{name}]" if is_table else f"`{name}`, above the first table"
