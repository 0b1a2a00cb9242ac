"""The starter kits.

Each language's folder is a finished submission for cartpole. A kit is that folder without its model, and
with files from overlays/ in place of those of the same name: the learner to do, and any other game.
"""

from pathlib import Path
from string import Template
from typing import NamedTuple

_HERE = Path(__file__).parent
TEMPLATES = _HERE / "templates"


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
        given="game.py main.py network.py protocol.py",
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
        command="./bin/balance",
        learner="learner.cpp",
        given="game.hpp learner.hpp main.cpp model_file.hpp network.hpp numbers.hpp protocol.hpp",
    ),
}


def kit_files(language: str, game: str) -> dict[str, bytes]:
    """A kit, by file name."""
    kit = LANGUAGES[language]
    tour = (TEMPLATES / f"tour-{language}.md").read_text("utf-8").rstrip()
    readme = Template((TEMPLATES / "kit-readme.md").read_text("utf-8"))
    files = {
        "README.md": readme.substitute(kit._asdict(), game=game, tour=tour).encode(),
        kit.learner: (_HERE / "overlays" / "todo" / kit.learner).read_bytes(),
    }
    for name in (*kit.given.split(), "build.bash", ".gitignore"):
        variant = _HERE / "overlays" / game / name
        files[name] = (variant if variant.exists() else _HERE / language / name).read_bytes()
    return files
