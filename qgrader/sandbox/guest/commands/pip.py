"""Stands in for pip where there is no network: what was promised is there already, and nothing else is."""

from __future__ import annotations

import codecs
import os
import re
import shlex
import sys
from collections.abc import Iterator

GUEST = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# Options whose value is the next word, which is therefore not a package.
WITH_VALUE = re.compile(
    r"-[cCfit]|--(constraint|(extra-)?index-url|find-links|target|prefix|root|src|platform|python(-version)?"
    r"|implementation|abi|upgrade-strategy|(no|only)-binary|progress-bar|root-user-action|trusted-host|proxy"
    r"|retries|(default-)?timeout|cache-dir|log|cert|exists-action|config-settings|use-[\w-]+|report|hash)"
)


def canonical(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[\s<>=!~\[(@;]", requirement.strip())[0]).lower()


def installed() -> dict[str, str]:
    """The version of each distribution."""
    records = [
        re.fullmatch(r"([^-]+)-([^-]+).*\.(dist|egg)-info", name)
        for name in os.listdir(os.path.dirname(GUEST))
    ]
    return {canonical(record[1]): record[2] for record in records if record}


def requirements(words: list[str], folder: str) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        listed = re.fullmatch(r"(?:-[qUv]*r|--requirements?=?)(.*)", word)
        if listed:
            yield from read_requirements(os.path.join(folder, listed[1] or next(remaining, "")))
        elif WITH_VALUE.fullmatch(word):
            next(remaining, None)
        elif not word.startswith("-"):
            yield word


def read_requirements(path: str) -> Iterator[str]:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        sys.exit(f"ERROR: Could not open requirements file: {error}")
    # `pip freeze > requirements.txt` in PowerShell writes UTF-16.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", "replace")
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if line.startswith("-"):
            yield from requirements(shlex.split(line), os.path.dirname(path))
        elif line:
            yield line


def require(wanted: list[str]) -> None:
    with open(os.path.join(GUEST, "promised.txt"), encoding="utf-8") as file:
        available = {"pip", "setuptools", "wheel", *installed(), *map(canonical, file)}
    for requirement in wanted:
        if canonical(requirement) in available:
            print(f"Requirement already satisfied: {requirement}")
        elif ";" not in requirement:  # one with a marker may be meant for another platform
            name = re.split(r"[\s<>=!~\[(]", requirement)[0]
            sys.exit(f"ERROR: No matching distribution found for {name}")


def main(words: list[str]) -> None:
    command, *wanted = list(requirements(words, "")) or [""]
    if command in ("install", "download", "show"):
        require(wanted)
    elif command in ("list", "freeze"):
        for name, version in sorted(installed().items()):
            print(f"{name}=={version}")
    elif not command:
        print(f"pip 99.0 from qgrade (python {sys.version_info[0]}.{sys.version_info[1]})")


if __name__ == "__main__":
    main(sys.argv[1:])
