"""The starter kits.

The passing examples are the kits, finished, for cartpole. A kit is that folder without its model, and with
files from overlays/ in place of those of the same name: the learner to do, and any other game.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from qgrader.starters.course_files import render

_HERE = Path(__file__).parent
_OVERLAYS = _HERE / "overlays"
# An installed qgrade has the files that students are given here. In a checkout they exist once, as examples.
_EXAMPLES = _HERE / "given" if (_HERE / "given").is_dir() else _HERE.parents[1] / "submissions_example"


class Language(NamedTuple):
    title: str
    needs: str
    command: str
    learner: str
    given: str  # the other source files, separated by spaces


LANGUAGES = {
    "python": Language(
        title="Python",
        needs="Python 3.10 or later, with numpy",
        command="python3 main.py",
        learner="learner.py",
        given="game.py main.py memory.py network.py play.py protocol.py",
    ),
    "java": Language(
        title="Java",
        needs="a JDK, version 11 or later",
        command="java -cp bin Main",
        learner="Learner.java",
        given="Game.java Main.java ModelFile.java Network.java Protocol.java Transition.java",
    ),
    "cpp": Language(
        title="C++",
        needs="a g++ that knows C++17",
        command="./bin/balance.out",
        learner="learner.cpp",
        given="game.hpp learner.hpp main.cpp model_file.hpp network.hpp numbers.hpp protocol.hpp",
    ),
}
ADAPTER = "qgrade_adapter.py"


def kit_files(
    language: str, game: str, *, torch: bool = False, gymnasium: Mapping[str, object] | None = None
) -> dict[str, bytes]:
    """A kit, by file name. For a Gymnasium game, `gymnasium` has the constants of its game.py."""
    kit = LANGUAGES[language]
    paths = {path.name: path for path in _given(language)}
    for overlay in ["todo", "gymnasium" if gymnasium else game] + ["torch"] * torch:
        names = (*paths, kit.learner)
        paths |= {name: path for name in names if (path := _OVERLAYS / overlay / name).is_file()}
    files = {name: path.read_bytes() for name, path in paths.items()}
    if gymnasium:
        files["game.py"] = _with_constants(files["game.py"], gymnasium)
    facts = {
        "language": language,
        "game": game,
        "torch": torch,
        "gymnasium": gymnasium,
        "cart": not gymnasium,
    }
    return files | {"README.md": render("kit-readme.md", kit=kit, **facts)}


def adapter_files(constants: Mapping[str, object]) -> dict[str, bytes]:
    return {
        ADAPTER: _with_constants((_OVERLAYS / "adapter" / ADAPTER).read_bytes(), constants),
        "build.bash": (_OVERLAYS / "adapter" / "build.bash").read_bytes(),
    }


def starter_sources() -> Iterator[tuple[str, bytes]]:
    """The name and content of each file that students may be given. Nothing finished is among them."""
    for path in (*given_files().values(), *_OVERLAYS.glob("*/*.*")):
        yield path.name, path.read_bytes()


def given_files() -> dict[str, Path]:
    """What the kits take from the examples, by its place in an installed qgrade."""
    paths = [path for language in LANGUAGES for path in _given(language)]
    return {f"qgrader/starters/given/{path.relative_to(_EXAMPLES).as_posix()}": path for path in paths}


def _given(language: str) -> list[Path]:
    names = (*LANGUAGES[language].given.split(), "build.bash", ".gitignore")
    return [_EXAMPLES / f"passes-{language}" / name for name in names]


def _with_constants(source: bytes, constants: Mapping[str, object]) -> bytes:
    """Python source, with other values in its lines of the form `NAME = value  # comment`."""
    line = rf"(?m)^({'|'.join(constants)}) = .*?(?=  #|\r?$)"
    return re.sub(line, lambda found: f"{found[1]} = {constants[found[1]]!r}", source.decode()).encode()
