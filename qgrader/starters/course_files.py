"""Fills in the templates that show an assignment: its file, its handout and a kit's README."""

import json
import re
from collections.abc import Iterable
from datetime import date, time
from pathlib import Path
from typing import Any

from qgrader.rubric import CHECKS


def render(template: str, **values: Any) -> bytes:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=_plain,
    )
    environment.filters |= {"plain": _plain, "toml": _toml, "toml_key": _toml_key}
    return environment.get_template(f"{template}.jinja").render(values, checks=CHECKS).encode()


def promises(packages: Iterable[str], name: str) -> bool:
    """Whether a package is among these, with or without a version."""
    return any(re.split(r"[^\w.-]", package.strip().lower())[0] == name for package in packages)


def _plain(value: object) -> object:
    """10, not 10.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _toml(value: object) -> str:
    """A value on one line, so that a comment can follow it."""
    match value:
        case dict():
            return "{ " + ", ".join(f"{_toml_key(key)} = {_toml(item)}" for key, item in value.items()) + " }"
        case list() | tuple():
            return "[" + ", ".join(map(_toml, value)) + "]"
        case date() | time():
            return value.isoformat()
        case float():
            return repr(value)
    # TOML writes the rest as JSON does, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _toml_key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _toml(key)
