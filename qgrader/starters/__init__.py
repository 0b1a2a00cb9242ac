"""The starter kits, and the other files that `qgrade new` and `qgrade init` write.

Each language's folder is a finished submission for cartpole. A kit is that folder less its model, with
files from overlays/ laid over those of the same name: the learner to do, and another game if one is asked for.
"""

from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).parent


class Language(NamedTuple):
    title: str
    needs: str
    command: str
    learner: str
    sources: tuple[str, ...]


LANGUAGES = {
    "python": Language(
        "Python",
        "Python 3.10 or later and numpy",
        "python3 main.py",
        "learner.py",
        ("game.py", "network.py", "protocol.py", "main.py"),
    ),
}


def kit_files(language: str, game: str) -> dict[str, bytes]:
    """A kit, by file name."""
    kit = LANGUAGES[language]
    files = {kit.learner: (_HERE / "overlays" / "todo" / kit.learner).read_bytes()}
    for name in (*kit.sources, "build.bash", ".gitignore"):
        variant = _HERE / "overlays" / game / name
        files[name] = (variant if variant.exists() else _HERE / language / name).read_bytes()
    return files
