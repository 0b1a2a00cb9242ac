"""The templates' environment: one layout and one style for every page, and students' text kept as text."""

import re
import tomllib
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from qgrader.text import plural, printable

SHARED_TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, **values: object) -> str:
    return _environment(template.parent).get_template(template.name).render(values)


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, SHARED_TEMPLATES]),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        plural=plural,
        number=_number,
        brief=_brief,
        in_words=_in_words,
        code_spans=_code_spans,
        script_hash=_script_hash,
    )
    environment.globals["zip"] = zip
    return environment


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str and not value.isprintable() else value


def _number(value: float) -> str:
    """At most two decimals, and an exponent for the values of a learner that blew up."""
    return f"{round(value, 2) + 0:.10g}" if abs(value) < 1e8 else f"{value:.1e}"


def _brief(value: float) -> str:
    """For a tick, whose step is round and whose room is small."""
    size, letter = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
    return f"{round(value / size, 9) + 0:.{3 if letter else 6}g}{letter}".replace("-", "−")


def _in_words(code: str) -> str:
    """What a finding's code means. A stored report may have one that is no longer given."""
    return _finding_titles().get(code) or code.replace("-", " ").capitalize()


@cache
def _finding_titles() -> dict[str, str]:
    return tomllib.loads((SHARED_TEMPLATES / "findings.toml").read_text(encoding="utf-8"))


def _code_spans(text: str) -> Markup:
    """Messages put `commands` in backticks. The text is escaped before any tag goes in."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


@cache
def _script_hash(script: Markup) -> str:
    """What lets the page's own script, and no other, through its content security policy."""
    return b64encode(sha256(script.encode()).digest()).decode()
