"""The templates' environment: one layout and one style for every page, and students' text kept as text."""

import re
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
        plural=plural, number=_number, code_spans=_code_spans, script_hash=_script_hash
    )
    return environment


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


def _number(value: float) -> str:
    """At most two decimals, and an exponent for the values of a learner that blew up."""
    return f"{round(value, 2) + 0:.10g}" if abs(value) < 1e8 else f"{value:.1e}"


def _code_spans(text: str) -> Markup:
    """Messages put `commands` in backticks. The text is escaped before any tag goes in."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _script_hash(script: Markup) -> str:
    """What lets the page's own script, and no other, through its content security policy."""
    return b64encode(sha256(script.encode()).digest()).decode()
