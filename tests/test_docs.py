"""The manual names every finding code, assignment key and command, and its links lead somewhere."""

import ast
import re

import pytest

from qgrader.assignment import assignment_keys
from qgrader.cli.app import COMMANDS
from tests.support import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
# The source's other hyphenated words.
NOT_CODES = {
    "act-values", "last-gradebook",
    "course-lib", "opencv-python-headless", "scikit-image", "scikit-learn",
    "conda-meta", "crypto-policies", "cut-short", "dpkg-query",
    "ld-musl", "off-track", "os-release", "qgrade-janitor",
    "qgrade-watchdog", "site-packages", "state-action",
}  # fmt: skip


def hyphenated_words():
    """A code is a string of hyphenated words, wherever it is passed from, or what a Finding is given."""
    for path in ROOT.glob("qgrader/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and re.fullmatch(r"[a-z]+(-[a-z]+)+", str(node.value)):
                yield node.value
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Finding" and node.args:
                yield from [node.args[0].value] if isinstance(node.args[0], ast.Constant) else []


def first_column(*pages):
    text = "".join(PAGES[ROOT / "docs" / page] for page in pages)
    return set(re.findall(r"^\| `([\w.-]+)`", text, re.MULTILINE))


def test_every_finding_code_is_documented():
    documented = first_column("findings.md", "chain.md", "learning.md") - {"error", "warning", "review"}
    assert set(hyphenated_words()) - NOT_CODES == documented


def test_every_assignment_key_is_documented():
    assert first_column("assignment.md") == set(assignment_keys())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_in_the_readme(command):
    assert f"qgrade {command}" in PAGES[ROOT / "README.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []
