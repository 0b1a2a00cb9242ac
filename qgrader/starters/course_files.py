"""Fills in the templates that show an assignment: its file, and its handout."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any


def render(template: str, **values: Any) -> bytes:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=_plain,
    )
    environment.filters["toml"] = _toml
    return environment.get_template(f"{template}.jinja").render(values).encode()


def _plain(value: object) -> object:
    """10, not 10.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _toml(value: object) -> str:
    # TOML writes numbers, strings and lists as JSON does.
    return value.isoformat() if isinstance(value, datetime) else json.dumps(_plain(value), ensure_ascii=False)
